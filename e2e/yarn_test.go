package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/heddle-rm/heddle/api"
)

// exchange is a request and the response that Apache YARN gave it.
type exchange struct {
	Request  struct{ Method, Path, Body string }
	Response struct {
		Status int
		Body   string
	}
}

// differences lists where Heddle answers with another status than YARN, on purpose.
var differences = map[string]int{"098-error-wrong-method.json": http.StatusMethodNotAllowed}

// TestYARNRecordings replays exchanges recorded from YARN, and wants the same
// statuses, and every field that YARN sent with the same type.
func TestYARNRecordings(t *testing.T) {
	t.Parallel()
	c := newCluster(t, `<allocations><queue name="eng"><queue name="batch"/><queue name="adhoc"/></queue></allocations>`)
	n := c.addNode("--vcores", "8", "--set", "node.shared-account=nobody")
	for range 9 {
		c.send(http.MethodPost, "/ws/v1/cluster/apps/new-application", "").expect(t, http.StatusOK)
	}
	cluster, err := c.client.Cluster(t.Context())
	check(t, err)
	// The recorded masters are Java programs: one that ends at once, and one that waits.
	rewrite := func(text string) string {
		text = regexp.MustCompile(`application_179\d+`).ReplaceAllString(text, fmt.Sprint("application_", cluster.ID))
		text = regexp.MustCompile(`\$JAVA_HOME.* TinyAM`).ReplaceAllString(text, "sleep")
		return strings.ReplaceAll(text, "nm1.example:8041", n.id)
	}
	settle := map[string]func(){
		"010": func() { c.awaitEnd(api.AppID{Seq: 1}, api.StateFinished) },
		"011": func() { c.awaitEnd(api.AppID{Seq: 3}, api.StateFailed) },
		"013": func() { c.awaitEnd(api.AppID{Seq: 4}, api.StateKilled) },
	}
	files, _ := filepath.Glob("testdata/yarn/*.json")
	for _, file := range files {
		var recorded exchange
		check(t, json.Unmarshal([]byte(readFile(file)), &recorded))
		name := filepath.Base(file)
		got := c.send(recorded.Request.Method, rewrite(recorded.Request.Path), rewrite(recorded.Request.Body))
		if status, differs := differences[name]; differs {
			recorded.Response.Status = status
		}
		if got.status != recorded.Response.Status {
			t.Errorf("%s: status %d, want %d: %s", name, got.status, recorded.Response.Status, got.body)
		}
		ours := shapeOf(t, got.body)
		for field := range shapeOf(t, recorded.Response.Body) {
			// YARN had not yet started this app when it was asked, and Heddle has.
			if !ours[field] && (name[:3] != "111" || !strings.Contains(field, "resourceRequests")) {
				t.Errorf("%s: %s is missing from %s", name, field, got.body)
			}
		}
		if strings.Contains(name, "filter") && strings.Count(got.body, `"id"`) != strings.Count(recorded.Response.Body, `"id"`) {
			t.Errorf("%s: got %s", name, got.body)
		}
		if wait := settle[name[:3]]; wait != nil {
			wait()
		}
	}
	if len(files) == 0 {
		t.Fatal("there are no recordings")
	}
}

// shapeOf lists each path in a JSON text with its type. Whole and decimal numbers differ.
func shapeOf(t *testing.T, text string) map[string]bool {
	shape := map[string]bool{}
	var visit func(path string, value json.RawMessage)
	visit = func(path string, value json.RawMessage) {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		kind := "whole number"
		switch first := value[0]; {
		case first == '{':
			kind = "object"
			check(t, json.Unmarshal(value, &object))
		case first == '[':
			kind = "list"
			check(t, json.Unmarshal(value, &list))
		case first == '"':
			kind = "string"
		case first == 't' || first == 'f':
			kind = "boolean"
		case strings.Contains(string(value), "."):
			kind = "decimal"
		}
		shape[path+" ("+kind+")"] = true
		for key, item := range object {
			visit(path+"."+key, item)
		}
		for _, item := range list {
			visit(path+"[]", item)
		}
	}
	if text != "" {
		visit("", json.RawMessage(text))
	}
	return shape
}

func TestAPlainCommandAsAnApplicationMaster(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	c.addNode()
	submit := func(spec string) api.AppID {
		var issued struct {
			ID api.AppID `json:"application-id"`
		}
		check(t, json.Unmarshal([]byte(c.send(http.MethodPost, "/ws/v1/cluster/apps/new-application", "").body), &issued))
		c.send(http.MethodPost, "/ws/v1/cluster/apps", fmt.Sprintf(`{"application-id": %q, "resource": {"memory": "512", "vCores": 1},
			"am-container-spec": %s}`, issued.ID, spec)).expect(t, http.StatusAccepted)
		return issued.ID
	}
	id := submit(`{"commands": {"command": "echo {{A}} 1><LOG_DIR>/stdout"},
		"environment": {"entry": [{"key": "A", "value": "{{B}}<CPS>a"}, {"key": "B", "value": "b"}]}}`)
	c.awaitEnd(id, api.StateFinished)
	if output := c.heddle("logs", id.String()).stdout; output != "b:a\n" {
		t.Errorf("the master printed %q", output)
	}

	failing := submit(`{"commands": {"command": ["exit", "4"]}}`)
	contains(t, c.awaitEnd(failing, api.StateFailed).Diagnostics, "application master failed with status 4", "after 2 tries")
	c.send(http.MethodPost, "/ws/v1/cluster/apps", `{"application-id": "application_1_1", "am-container-spec": {"commands": {"command": "true"}}}`).
		expect(t, http.StatusBadRequest, "new-application")
	c.send(http.MethodPost, "/ws/v1/cluster/apps", `{"application-id": "application_1_1", "resource": {"memory": -1}}`).
		expect(t, http.StatusBadRequest, "resource.memory")
}
