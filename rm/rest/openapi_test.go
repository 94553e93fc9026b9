package rest

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
	"github.com/gorilla/mux"
	"gopkg.in/yaml.v3"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/workload"
)

var update = flag.Bool("update", false, "rewrite the schemas in docs/openapi.yaml")

const (
	openAPIFile = "../../docs/openapi.yaml"
	// derivedMark ends the part of the file that is edited directly.
	derivedMark = "  # The rest comes from the Go types and their comments: go test ./rm/rest -update\n"
)

// bodies lists the types that the file's paths refer to.
var bodies = []reflect.Type{
	reflect.TypeFor[api.App](), reflect.TypeFor[api.AppPage](), reflect.TypeFor[api.Audit](), reflect.TypeFor[api.Cluster](),
	reflect.TypeFor[api.Config](), reflect.TypeFor[api.Enrolment](), reflect.TypeFor[api.ErrorBody](), reflect.TypeFor[api.Identity](),
	reflect.TypeFor[api.Job](), reflect.TypeFor[api.LogChunk](), reflect.TypeFor[api.LogFileList](), reflect.TypeFor[api.MemberList](),
	reflect.TypeFor[api.MemberRequest](), reflect.TypeFor[api.Move](), reflect.TypeFor[api.NewToken](), reflect.TypeFor[api.NodeChange](),
	reflect.TypeFor[api.NodeList](), reflect.TypeFor[api.NodeView](), reflect.TypeFor[api.PreemptionList](), reflect.TypeFor[api.Preview](),
	reflect.TypeFor[api.PriorityChange](), reflect.TypeFor[api.ProblemList](), reflect.TypeFor[api.QueueList](), reflect.TypeFor[api.QueueView](),
	reflect.TypeFor[api.Refresh](), reflect.TypeFor[api.Rerun](), reflect.TypeFor[api.RunPage](), reflect.TypeFor[api.Submitted](),
	reflect.TypeFor[api.Timeline](), reflect.TypeFor[api.TokenList](), reflect.TypeFor[api.TokenRequest](), reflect.TypeFor[api.Trend](),
	reflect.TypeFor[api.Uploaded](), reflect.TypeFor[api.Usage](), reflect.TypeFor[api.Why](), reflect.TypeFor[workload.Heading](),
	reflect.TypeFor[workload.App](),
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheOpenAPISchemasAreThoseOfTheGoTypes(t *testing.T) {
	d := newDeriver(t, "../../api", "../../api/workload")
	for _, body := range bodies {
		d.of(body)
	}
	var derived bytes.Buffer
	encoder := yaml.NewEncoder(&derived)
	encoder.SetIndent(2)
	check(t, encoder.Encode(map[string]map[string]map[string]schema{"components": {"schemas": d.schemas}}))
	got, err := os.ReadFile(openAPIFile)
	check(t, err)
	head, _, _ := strings.Cut(string(got), derivedMark)
	want := head + derivedMark + strings.TrimPrefix(derived.String(), "components:\n")
	if *update {
		check(t, os.WriteFile(openAPIFile, []byte(want), 0o644))
	} else if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("the file is stale; run go test ./rm/rest -update (-want +got):\n%s", diff)
	}
}

func loadOpenAPI(t *testing.T) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile(openAPIFile)
	check(t, err)
	check(t, doc.Validate(t.Context()))
	return doc
}

// Generators of clients put all components in one namespace.
func TestTheOpenAPIComponentsHaveNamesOfTheirOwn(t *testing.T) {
	components := loadOpenAPI(t).Components
	for name := range components.Schemas {
		if components.Parameters[name] != nil || components.Responses[name] != nil {
			t.Errorf("%s is a schema, and also a parameter or a response", name)
		}
	}
}

func TestTheOpenAPIFileHasTheRoutersRoutes(t *testing.T) {
	served, described := map[string]bool{}, map[string]bool{}
	router := mux.NewRouter()
	Mount(router, nil, nil)
	check(t, router.Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		path, _ := route.GetPathTemplate() // one that lacks it differs from the file
		methods, err := route.GetMethods()
		for _, method := range methods {
			served[method+" "+regexp.MustCompile(`:[^}]*`).ReplaceAllString(path, "")] = true
		}
		return err
	}))
	for path, item := range loadOpenAPI(t).Paths.Map() {
		for method := range item.Operations() {
			described[method+" "+Prefix+path] = true
		}
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("routes (-router +file):\n%s", diff)
	}
}

func TestTheOpenAPIFileHasTheParametersThatHandlersRead(t *testing.T) {
	read, described := map[string]bool{}, map[string]bool{}
	sources, err := filepath.Glob("*.go")
	check(t, err)
	for _, name := range slices.DeleteFunc(sources, func(name string) bool { return name == "agents.go" }) { // users do not call those
		source, err := os.ReadFile(name)
		check(t, err)
		for _, call := range regexp.MustCompile(`\bp\.(?:Text|List|Choice|Bool|Int|States|duration)\("(\w+)"`).FindAllSubmatch(source, -1) {
			read[string(call[1])] = true
		}
	}
	choices := map[string][]string{"sort": api.AppSorts, "by": api.UsageGroups}
	for _, item := range loadOpenAPI(t).Paths.Map() {
		for _, operation := range item.Operations() {
			for _, ref := range operation.Parameters {
				p := ref.Value
				if p.In == openapi3.ParameterInQuery {
					described[p.Name] = true
				}
				if want := choices[p.Name]; want != nil && fmt.Sprint(p.Schema.Value.Enum) != fmt.Sprint(want) {
					t.Errorf("%s takes %v, and the file says %v", p.Name, want, p.Schema.Value.Enum)
				}
			}
		}
	}
	if diff := cmp.Diff(read, described); diff != "" {
		t.Errorf("query parameters (-handlers +file):\n%s", diff)
	}
}
