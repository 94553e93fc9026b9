package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/heddle-rm/heddle/api"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
	"github.com/heddle-rm/heddle/rm/rest"
)

// described makes requests, and holds them and their answers against docs/openapi.yaml.
type described struct {
	t      *testing.T
	router routers.Router
	// untried has the operations, their parameters and their forms of answer that no successful request has shown yet.
	untried map[string]bool
	url     string
	client  *http.Client
}

func newDescribed(t *testing.T) *described {
	doc, err := openapi3.NewLoader().LoadFromFile("../docs/openapi.yaml")
	check(t, err)
	// The file leaves its objects open, so that clients outlive new fields.
	for _, schema := range doc.Components.Schemas {
		if schema.Value.Properties != nil {
			schema.Value.WithoutAdditionalProperties()
		}
	}
	doc.Servers = openapi3.Servers{{URL: rest.Prefix}}
	d := &described{t: t, untried: map[string]bool{}}
	d.router, err = gorillamux.NewRouter(doc)
	check(t, err)
	for _, item := range doc.Paths.Map() {
		for _, operation := range item.Operations() {
			for _, parameter := range operation.Parameters {
				d.untried[operation.OperationID+" with "+parameter.Value.Name] = true
			}
			for status, response := range operation.Responses.Map() {
				for form := range response.Value.Content {
					d.untried[fmt.Sprint(operation.OperationID, " ", status, " ", form)] = true
				}
			}
			delete(d.untried, operation.OperationID+" default application/json")
		}
	}
	return d
}

// call takes a method and a path, and then headers in pairs. The file must allow the request, unless it is to be refused as invalid.
func (d *described) call(status int, line, body string, headers ...string) reply {
	d.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+rest.Prefix+path, strings.NewReader(body))
	check(d.t, err)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	route, variables, err := d.router.FindRoute(request)
	check(d.t, err)
	input := &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: variables,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}}
	if err := openapi3filter.ValidateRequest(d.t.Context(), input); (err != nil) != (status == http.StatusBadRequest) {
		d.t.Errorf("%s is to get %d, and the file's verdict is: %v", line, status, err)
	} else if body != "" && route.Operation.RequestBody == nil {
		d.t.Errorf("%s has no body in the file", line)
	}
	for name := range request.URL.Query() {
		if slices.Concat(route.PathItem.Parameters, route.Operation.Parameters).GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			d.t.Errorf("%s has no parameter %s in the file", line, name)
		}
	}

	response, err := d.client.Do(request)
	check(d.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(d.t, err)
	got := reply{response.StatusCode, response.Header, string(text)}.expect(d.t, status)
	if err := d.checkAnswer(input, got); err != nil {
		d.t.Errorf("the answer to %s: %v", line, err)
	}
	for _, ref := range route.Operation.Parameters {
		if name := ref.Value.Name; status < 300 && (request.URL.Query().Has(name) || request.Header.Get(name) != "") {
			delete(d.untried, route.Operation.OperationID+" with "+name)
		}
	}
	return got
}

// checkAnswer reads JSON, also line by line. Of any other form it checks that the file has it.
func (d *described) checkAnswer(request *openapi3filter.RequestValidationInput, got reply) error {
	operation := request.Route.Operation
	form, _, _ := strings.Cut(got.header.Get("Content-Type"), ";")
	delete(d.untried, fmt.Sprint(operation.OperationID, " ", got.status, " ", form))
	content := cmp.Or(operation.Responses.Status(got.status), operation.Responses.Default()).Value.Content[form]
	if content == nil || got.body == "" {
		return fmt.Errorf("the file has no status %d with %d bytes of %s", got.status, len(got.body), form)
	}
	err := openapi3filter.ValidateResponse(d.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: got.status, Header: got.header, Options: &openapi3filter.Options{ExcludeResponseBody: true}})
	if strings.HasSuffix(form, "json") {
		for line := range strings.Lines(got.body) {
			var value any // the validator takes nothing else
			err = errors.Join(err, json.Unmarshal([]byte(line), &value), content.Schema.Value.VisitJSON(value, openapi3.EnableFormatValidation()))
		}
	}
	return err
}

func (d *described) get(path string, wanted ...string) {
	d.t.Helper()
	contains(d.t, d.call(200, "GET "+path, "").body, wanted...)
}

func (d *described) post(path, body string, wanted ...string) {
	d.t.Helper()
	contains(d.t, d.call(200, "POST "+path, body).body, wanted...)
}

func decoded[T any](t testing.TB, r reply) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

func TestTheOpenAPIFileDescribesRealTraffic(t *testing.T) {
	t.Parallel()
	d := newDescribed(t)
	c := prepareCluster(t, describedQueues, "scheduler.preemption=true", "scheduler.preemption-grace=100ms", "scheduler.reload-interval=1h")
	c.touch("excluded")
	c.settings = append(c.settings, "rm.exclude-file="+c.path("excluded"))
	c.begin()
	d.url, d.client = c.url, c.trust.HTTPClient()
	d.emptyCluster()
	n := c.addNode()
	d.endedJob(c)
	d.busyCluster(c, n)
	d.upkeep(c, n)
	d.refusals()
	d.severalHosts()
	equal(t, "what the file has and no request tried", d.untried, map[string]bool{})
}

const describedQueues = `<allocations><queue name="batch"><maxRunningApps>5</maxRunningApps></queue><queue name="urgent">
  <minResources>2048 mb, 1 vcores</minResources><minSharePreemptionTimeout>0</minSharePreemptionTimeout>
</queue></allocations>`

var asBytes = []string{"Content-Type", "application/octet-stream"}

// emptyCluster shows that a list with nothing in it is not null.
func (d *described) emptyCluster() {
	for path := range strings.FieldsSeq(`/apps /apps?sort=name /cluster /queues /queues/root /queues/batch /queues/batch/trend
		/nodes /preemptions /usage /export /config /config/preview /members /audit`) {
		d.get(path)
	}
	d.get("/problems", "no_nodes")
	d.post("/queues/refresh", "")
	d.post("/nodes/refresh", "")
	d.call(201, "POST /jobs", `{"queue": "batch", "stages": [{"command": "true"}]}`)
	d.get("/apps/1/why", "no_nodes")
	d.get("/apps/1/runs")
	d.get("/apps/1/timeline")
	d.post("/apps/1/kill", "", "KILLED")
}

func (d *described) endedJob(c *cluster) {
	hash := decoded[api.Uploaded](d.t, d.call(201, "POST /files", "warp\nweft\n", asBytes...)).Hash
	d.get("/files/"+hash, "warp")
	equal(d.t, "a part", d.call(206, "GET /files/"+hash, "", "Range", "bytes=5-").body, "weft\n")
	d.call(416, "GET /files/"+hash, "", "Range", "bytes=50-")
	job := fmt.Sprintf(`{"name": "weave", "queue": "batch", "priority": "HIGH", "files": ["file://%s", {"upload": %q, "name": "in", "unpack": false, "executable": true}], "stages": [
		{"name": "spin", "command": "echo $MODE; cp in out", "tasks": 2, "parallel": 2, "tolerate": 1, "outputs": "out", "env": {"MODE": "fast", "N": 3, "ON": true},
		 "resources": {"memory": "256MiB", "vcores": 1}, "time": "1m", "prefer": {"hosts": ["127.0.0.1"]}, "exclude": "elsewhere"},
		{"name": "dye", "after": ["spin"], "command": ["ls", "{}"], "each": {"upload": %[2]q}, "tasks": 2, "retries": 1, "backoff": "1ms", "resources": {"memory": 512}}]}`, c.queueFile(), hash)
	id := decoded[api.Submitted](d.t, d.call(201, "POST /jobs", job, "Idempotency-Key", "once")).ID
	d.call(409, "POST /jobs", `{"stages": [{"command": "true"}]}`, "Idempotency-Key", "once")
	app := "/apps/" + id.String()
	d.get(app+"?wait=1m", "failed_task", "diagnostics")
	d.get(app+"/why", "stderr_tail")
	d.get(app+"/timeline", `"bad":true`)
	d.get(app+"/runs?state=FAILED&state=KILLED&stage=dye&task=0&kept=false&remarked=false&limit=5", `"try":1`)
	d.get(app+"/logs?follow=true&stage=spin&task=1&stream=stdout", `"data":"ZmFzdAo="`)
	d.get(app+"/logs?format=raw", `"follows":5`)
	d.get(app+"/logs?format=text&file=stdout", "fast")
	d.get(app+"/outputs?stage=spin&succeeded=true", "weft")
	d.get("/containers/"+c.runs(id)[0].Container+"/logs", "stdout")
	again := d.call(201, "POST "+app+"/rerun", `{"failed": true, "queue": "batch", "memory": "1GiB", "time": "30s"}`, "Idempotency-Key", "again")
	d.get(strings.TrimPrefix(again.header.Get("Location"), rest.Prefix)+"?wait=1m", "rerun_of")
	d.get("/apps?state=FAILED&state=KILLED&queue=batch&type=job&name=wea&since=1h&until=0s&limit=1&before=9&user="+c.app(id).User, `"next":3`)
	d.get("/apps?sort=usage&order=asc&offset=1", `"total":3}`)
	d.get("/usage?since=1h&until=0s&by=queue&queue=batch&user="+c.app(id).User, "root.batch")
	d.get("/usage?format=csv", "root.batch")
}

func (d *described) busyCluster(c *cluster, n *node) {
	p := c.newPuppet(nil)
	p.register("")
	d.get("/apps/"+p.id.String(), `"attempt":`)
	p.finish(pb.FinalStatus_APP_SUCCEEDED, "done")
	p.exit()
	c.awaitEnd(p.id, api.StateFinished)

	batch := c.start(c.until("go"), "-q", "batch", "-n", "5")
	c.awaitRunning(batch, 4)
	urgent := c.start(c.until("go"), "-q", "urgent")
	c.awaitRunning(urgent, 1)
	d.get("/preemptions", "root.urgent")
	d.get("/apps/"+batch.String()+"/why", "waiting_helps", `"cause"`, "steady_share", "PREEMPTED")
	d.get("/cluster", `"RUNNING":2`)
	d.get("/queues", "max_running_apps")
	d.get("/queues/root.batch?limit=1", `"users"`, batch.String())
	d.get("/queues/root/trend?span=24h", "used_mb")
	d.get("/nodes", n.id)
	d.get("/nodes/"+n.id, urgent.String())
	d.get("/export?since=1d&until=0s", "durations_s", `"am"`)
	d.post("/apps/"+urgent.String()+"/priority", `{"priority": 7}`, `"priority":7`)
	d.post("/apps/"+urgent.String()+"/move", `{"queue": "batch"}`, `"changes"`)
}

func (d *described) upkeep(c *cluster, n *node) {
	changed := `<allocations><queue name="batch"><maxResources>2048 mb, 1 vcores</maxResources><maxRunningApps>1</maxRunningApps><colour/></queue></allocations>`
	contains(d.t, d.call(200, "POST /queues/try?name=next.xml", changed, asBytes...).body, `"shares"`, `"effect"`, `"line"`)
	writeFile(d.t, c.queueFile(), "<allocations>")
	d.get("/config/preview", `"error"`)
	writeFile(d.t, c.queueFile(), changed)
	d.get("/config/preview", `"dry_run"`)
	d.post("/queues/refresh?dry_run=false", "", "root.urgent")
	d.get("/config", "is_default", "colour", `"line"`)
	d.get("/problems", "queue_file_warning")
	d.post("/settings/refresh", "")
	d.get("/audit", `"apps":2`)
	d.get("/backup")
	contains(d.t, d.call(200, "PATCH /nodes/"+n.id, `{"label": "ssd", "rack": "/r2", "memory": "16GiB", "vcores": 4}`).body, "ssd")
	d.call(200, "PATCH /nodes/"+n.id, `{"drain": true, "timeout": "1h"}`)
	d.call(200, "PATCH /nodes/"+n.id, `{"drain": false, "reset": true}`)
	writeFile(d.t, c.path("excluded"), n.id)
	d.post("/nodes/refresh?timeout=1h", "", "DRAINING")
}

func (d *described) refusals() {
	contains(d.t, d.call(400, "POST /jobs", `{"stages": [{"command": "true", "taks": 2}]}`).body, `"field"`)
	d.call(400, "POST /jobs", `{"stages": [{"tasks": 2}]}`)
	d.call(400, "GET /apps?limit=1001", "")
	d.call(400, "GET /apps/first", "")
	d.call(403, "GET /audit?user.name=nobody", "")
	d.call(404, "GET /apps/99", "")
	d.call(409, "GET /tokens", "")
	d.call(413, "POST /apps/1/move", fmt.Sprintf(`{"queue": %q}`, strings.Repeat("q", api.MaxBodyBytes)))
}

func (d *described) severalHosts() {
	g := newGroup(d.t, "", steady)
	first, second := g.members[0], g.newMember()
	d.url, d.client = first.url, g.trust.HTTPClient()
	d.get("/config/preview")
	token := decoded[api.NewToken](d.t, d.call(200, "POST /tokens", `{"user": "ana", "groups": ["ml"], "role": "user", "expires": "30d", "hadoop": true}`))
	ana := *d
	ana.client = g.trustOf(token.Secret).HTTPClient()
	ana.get("/whoami", "ana", "ml")
	d.get("/tokens", token.ID)
	d.call(200, "DELETE /tokens/ana", "")
	ana.call(401, "GET /whoami", "")

	second.initialise(&struct{}{}, "--join", first.url)
	g.leader()
	d.client = g.trust.HTTPClient() // a connection from the last term would be sent on
	member := fmt.Sprintf(`{"member": %q}`, second.address)
	d.post("/members/enrol", member, `"secrets"`)
	second.start()
	d.post("/members/add", member, second.url)
	d.get("/members", "LEADER", second.url)
	d.post("/members/failover", member)
	eventually(d.t, "the second member leads", func() bool { return g.leader() == second })
	d.url = second.url
	d.post("/members/remove", fmt.Sprintf(`{"member": %q}`, first.address), second.url)
}
