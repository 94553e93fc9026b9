package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/server"
	_ "github.com/heddle-rm/heddle/schedulers/builtin"
	"github.com/heddle-rm/heddle/web"
)

// Who gets past an endpoint's checks. Callers that no line names, such as "none" and "expired", get past none.
const (
	admins   = "admin"
	managers = admins + " owner queue-admin"
	users    = managers + " other"
	lookers  = users + " read-only"
	thatNode = admins + " node"
	// anyone is for what needs no token.
	anyone = "anyone"
)

var access = map[string]struct{ allowed, body string }{
	"GET /": {allowed: lookers}, "HEAD /": {allowed: lookers}, "GET /metrics": {allowed: lookers},
	"GET /static/": {allowed: anyone}, "GET /healthz": {allowed: anyone}, "GET /readyz": {allowed: anyone}, "GET /login": {allowed: anyone}, "POST /logout": {allowed: anyone},
	"POST /login": {body: "token=wrong"},
	"GET /queues": {allowed: lookers}, "GET /queues/{queue}": {allowed: lookers}, "GET /apps": {allowed: lookers}, "GET /apps/{id}": {allowed: lookers},
	"GET /nodes": {allowed: lookers}, "GET /nodes/{node}": {allowed: lookers}, "GET /usage": {allowed: lookers}, "GET /config": {allowed: lookers},
	"GET /cluster": {allowed: lookers}, "GET /cluster/app/{id}": {allowed: lookers}, "GET /cluster/apps/{state}": {allowed: lookers}, "GET /cluster/apps": {allowed: lookers}, "GET /cluster/nodes": {allowed: lookers},
	"GET /cluster/scheduler": {allowed: lookers}, "GET /apps/{id}/logs": {allowed: managers},

	"GET /api/v1/nodes/{node}":         {allowed: lookers},
	"GET /api/v1/queues/{queue}":       {allowed: lookers},
	"GET /api/v1/queues/{queue}/trend": {allowed: lookers},
	"GET /api/v1/apps/{id}/timeline":   {allowed: lookers},
	"GET /api/v1/problems":             {allowed: lookers},
	"GET /api/v1/preemptions":          {allowed: lookers},
	"GET /api/v1/export":               {allowed: lookers},
	"GET /api/v1/members":              {allowed: lookers},
	"POST /api/v1/members/enrol":       {admins, `{"member": ""}`},
	"POST /api/v1/members/add":         {admins, `{"member": ""}`},
	"POST /api/v1/members/remove":      {admins, `{"member": ""}`},
	"POST /api/v1/members/failover":    {admins, `{"member": ""}`},
	"GET /api/v1/usage":                {allowed: lookers},
	"GET /api/v1/config":               {allowed: lookers},
	"GET /api/v1/config/preview":       {allowed: admins},

	"GET /api/v1/whoami":                      {allowed: lookers},
	"GET /api/v1/cluster":                     {allowed: lookers},
	"GET /api/v1/queues":                      {allowed: lookers},
	"GET /api/v1/nodes":                       {allowed: lookers},
	"GET /api/v1/apps":                        {allowed: lookers},
	"GET /api/v1/apps/{id}":                   {allowed: lookers},
	"GET /api/v1/apps/{id}/runs":              {allowed: lookers},
	"GET /api/v1/apps/{id}/why":               {allowed: lookers},
	"POST /api/v1/jobs":                       {users, `{"stages": [{"command": "true"}]}`},
	"POST /api/v1/files":                      {allowed: users},
	"GET /api/v1/files/{hash}":                {allowed: users},
	"GET /api/v1/apps/{id}/logs":              {allowed: managers},
	"GET /api/v1/apps/{id}/outputs":           {allowed: managers},
	"POST /api/v1/apps/{id}/kill":             {allowed: managers},
	"POST /api/v1/apps/{id}/move":             {managers, `{"queue": "elsewhere"}`},
	"POST /api/v1/apps/{id}/priority":         {managers, `{"priority": 1}`},
	"POST /api/v1/apps/{id}/rerun":            {"owner", `{}`},
	"POST /api/v1/queues/refresh":             {allowed: admins},
	"POST /api/v1/queues/try":                 {allowed: admins},
	"POST /api/v1/nodes/refresh":              {allowed: admins},
	"PATCH /api/v1/nodes/{node}":              {admins, `{"drain": false}`},
	"GET /api/v1/tokens":                      {allowed: admins},
	"POST /api/v1/tokens":                     {admins, `{"user": "new"}`},
	"DELETE /api/v1/tokens/{token}":           {allowed: admins},
	"GET /api/v1/backup":                      {allowed: admins},
	"POST /api/v1/settings/refresh":           {allowed: admins},
	"GET /api/v1/containers/{container}/logs": {allowed: managers},
	"GET /api/v1/audit":                       {allowed: admins},

	"POST /node/v1/join":                               {admins + " join", `{}`},
	"GET /node/v1/nodes/{node}/hello":                  {allowed: thatNode},
	"GET /node/v1/nodes/{node}/apps/{id}/files/{hash}": {allowed: thatNode},
	"GET /node/v1/nodes/{node}/apps/{id}/outputs":      {allowed: thatNode},
	"POST /node/v1/nodes/{node}/apps/{id}/outputs":     {allowed: thatNode},

	"GET /ws/v1/cluster":                                                        {allowed: lookers},
	"GET /ws/v1/cluster/info":                                                   {allowed: lookers},
	"GET /ws/v1/cluster/metrics":                                                {allowed: lookers},
	"GET /ws/v1/cluster/nodes":                                                  {allowed: lookers},
	"GET /ws/v1/cluster/nodes/{node}":                                           {allowed: lookers},
	"GET /ws/v1/cluster/apps":                                                   {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}":                                              {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/state":                                        {allowed: lookers},
	"GET /ws/v1/cluster/userinfo":                                               {allowed: lookers},
	"GET /ws/v1/cluster/scheduler":                                              {allowed: lookers},
	"GET /ws/v1/cluster/appstatistics":                                          {allowed: lookers},
	"GET /ws/v1/cluster/scheduler-conf":                                         {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/queue":                                        {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/priority":                                     {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/timeouts":                                     {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/timeouts/{type}":                              {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/appattempts":                                  {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/appattempts/{attempt}":                        {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/appattempts/{attempt}/containers":             {allowed: lookers},
	"GET /ws/v1/cluster/apps/{id}/appattempts/{attempt}/containers/{container}": {allowed: lookers},
	"PUT /ws/v1/cluster/scheduler-conf":                                         {allowed: users},
	"PUT /ws/v1/cluster/apps/{id}/queue":                                        {managers, `{"queue": "elsewhere"}`},
	"PUT /ws/v1/cluster/apps/{id}/priority":                                     {managers, `{"priority": 1}`},
	"PUT /ws/v1/cluster/apps/{id}/timeout":                                      {managers, `{"timeout": {"type": "LIFETIME", "expiryTime": "2100-01-01T00:00:00.000+0000"}}`},
	"POST /ws/v1/cluster/containers/{container}/signal/{command}":               {allowed: managers},
	"POST /ws/v1/cluster/nodes/{node}/resource":                                 {admins, `{"resource": {"vCores": 4}}`},

	"GET /jmx":    {allowed: lookers},
	"GET /proxy/": {allowed: lookers},
	"GET /node/containerlogs/{container}/{user}":         {allowed: managers},
	"GET /node/containerlogs/{container}/{user}/{file}":  {allowed: managers},
	"GET /ws/v1/node/containerlogs/{container}/{file}":   {allowed: managers},
	"GET /ws/v1/node/containers/{container}/logs":        {allowed: managers},
	"GET /ws/v1/node/containers/{container}/logs/{file}": {allowed: managers},

	"POST /ws/v1/cluster/apps/new-application": {allowed: users},
	"POST /ws/v1/cluster/apps":                 {users, `{}`},
	"PUT /ws/v1/cluster/apps/{id}/state":       {managers, `{"state": "KILLED"}`},
}

func TestTheAccessTableHasEveryEndpoint(t *testing.T) {
	t.Parallel()
	settings, _, err := conf.Load(conf.Sources{Defaults: conf.FreePorts, Set: []string{"data-dir=" + t.TempDir(), "rm.port=0"}})
	check(t, err)
	daemon, err := server.Open(settings, server.Options{Pages: func(manager *rm.Manager, logs *logs.Service) server.Pages { return web.New(manager, logs) }})
	check(t, err)
	served := map[string]bool{}
	check(t, daemon.First.Router().Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		path, pathErr := route.GetPathTemplate()
		methods, methodsErr := route.GetMethods()
		if strings.HasPrefix(path, "/ws/") || strings.HasPrefix(path, api.LogsPath) {
			path = strings.TrimSuffix(path, "/")
		}
		path = strings.ReplaceAll(path, ":.+}", "}")
		for _, method := range methods {
			served[method+" "+path] = true
		}
		return errors.Join(pathErr, methodsErr)
	}))
	equal(t, "endpoints", slices.Sorted(maps.Keys(served)), slices.Sorted(maps.Keys(access)))
	stopped, stop := context.WithCancel(t.Context())
	stop()
	check(t, daemon.Serve(stopped))
}

const guardedQueues = `<allocations><userMaxAppsDefault>0</userMaxAppsDefault><queue name="team"><aclAdministerApps>daemon</aclAdministerApps></queue></allocations>`

// requester returns the status of the answer.
type requester func(method, url, body string) string

// tryEndpoints has each caller try each endpoint, on a new application of the owner's.
func tryEndpoints(t *testing.T, c *cluster, owner *client.Client, nodeID string, callers map[string]requester) {
	for endpoint, rule := range access {
		method, template, _ := strings.Cut(endpoint, " ")
		for name, request := range callers {
			var id api.AppID
			if strings.Contains(template, "{id}") || strings.Contains(template, "{container}") {
				var err error
				id, err = owner.Submit(t.Context(), &api.Job{Queue: "team", Stages: []api.Stage{{Command: api.Command{"true"}}}}, "")
				check(t, err)
			}
			container := api.ContainerID{App: id, Attempt: 1, Seq: 1}.String()
			path := strings.NewReplacer("{id}", id.String(), "{queue}", "root.team", "{node}", nodeID, "{hash}", strings.Repeat("0", 64), "{token}", "unknown",
				"{container}", container, "{attempt}", api.AttemptID{App: id, Number: 1}.String(),
				"{type}", "LIFETIME", "{state}", "RUNNING", "{command}", "OUTPUT_THREAD_DUMP", "{user}", "ana", "{file}", "stdout").Replace(template)
			status := request(method, c.url+path+"?container="+container, rule.body)
			refused, allowed := status == "401" || status == "403" || template == "/login" && status == "409", rule.allowed == anyone || slices.Contains(strings.Fields(rule.allowed), name)
			if refused == allowed || status >= "500" {
				t.Errorf("%s by %s: %s, and it is allowed to %s", endpoint, name, status, cmp.Or(rule.allowed, "nobody"))
			}
		}
	}
}

func TestEveryEndpointAgainstEveryToken(t *testing.T) {
	t.Parallel()
	s := newSecured(t, guardedQueues)
	n := s.join()
	tokens := map[string]string{
		"none": "", "expired": s.token("ana", "--admin", "--expires", "1ms"), "revoked": s.token("gone", "--admin"), "forged": strings.Replace(s.adminToken, strings.Split(s.adminToken, "_")[2], strings.Repeat("a", 32), 1),
		"owner": s.token("ana"), "other": s.token("bo"), "queue-admin": s.token("daemon"), "admin": s.adminToken,
		"read-only": s.token("ana", "--read-only"), "join": s.joinToken, "node": nodeToken(t, n), "other-node": nodeToken(t, s.join()),
	}
	s.rmadmin("token", "revoke", "gone").expect(t, 0)
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM([]byte(readFile(s.path("ca.pem"))))
	callers := map[string]requester{}
	for name, token := range tokens {
		transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}
		t.Cleanup(transport.CloseIdleConnections)
		callers[name] = func(method, url, body string) string {
			request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
			check(t, err)
			request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
			response, err := transport.RoundTrip(request)
			check(t, err)
			_, err = io.Copy(io.Discard, response.Body)
			check(t, errors.Join(err, response.Body.Close()))
			return strconv.Itoa(response.StatusCode)
		}
	}
	tryEndpoints(t, s.cluster, s.client.As("ana"), n.id, callers)
}

func TestEveryEndpointAgainstEveryLocalAccount(t *testing.T) {
	t.Parallel()
	c := newCluster(t, guardedQueues)
	callers := map[string]requester{}
	for name, account := range map[string]string{"admin": "root", "owner": "bin", "queue-admin": "daemon", "other": "nobody"} {
		callers[name] = func(method, url, body string) string {
			how := []string{"-X", method, "-d", body}
			if method == http.MethodHead {
				how = []string{"--head"}
			}
			command := exec.Command("curl", append(how, "-sS", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", url)...)
			command.SysProcAttr = &syscall.SysProcAttr{}
			return run(t, as(t, account, command)).expect(t, 0).stdout
		}
	}
	tryEndpoints(t, c, c.client.As("bin"), c.addNode().id, callers)
}
