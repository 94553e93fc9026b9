// Package rest serves /api/v1, Heddle's own REST API.
package rest

import (
	"encoding/json"
	"math"
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/machine"
)

// Prefix starts every path of the API.
const Prefix = "/api/v1"

const (
	defaultPage = 100
	longestWait = time.Minute
)

type handlers struct {
	manager *rm.Manager
	logs    *logs.Service
}

// Mount adds the API's routes.
func Mount(router *mux.Router, manager *rm.Manager) {
	h := &handlers{manager: manager, logs: logs.New(manager)}
	route := func(method, path string, handler http.HandlerFunc) {
		router.Handle(Prefix+path, handler).Methods(method)
	}
	route(http.MethodPost, "/jobs", h.submit)
	route(http.MethodGet, "/apps", answer(h.apps))
	route(http.MethodGet, "/apps/{id}", answer(h.app))
	route(http.MethodGet, "/apps/{id}/runs", answer(h.runs))
	route(http.MethodGet, "/apps/{id}/logs", h.streamLogs)
	route(http.MethodPost, "/apps/{id}/kill", answer(h.kill))
	route(http.MethodGet, "/cluster", answer(h.cluster))
	route(http.MethodGet, "/queues", answer(h.queues))
	route(http.MethodPost, "/queues/refresh", answer(h.refresh))
	route(http.MethodGet, "/nodes", answer(h.nodes))
}

func answer[T any](operation func(*http.Request, *Params) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := operation(r, ParamsOf(r))
		if err != nil {
			api.WriteError(w, err)
			return
		}
		api.WriteJSON(w, http.StatusOK, body)
	}
}

func (h *handlers) submit(w http.ResponseWriter, r *http.Request) {
	var id api.AppID
	job, err := api.ReadJSON[api.Job](w, r, api.RefuseUnknown)
	if err == nil {
		id, err = h.manager.Submit(r.Context(), machine.Submission{Caller: auth.From(r.Context()), Job: job, Key: r.Header.Get("Idempotency-Key")})
	}
	if err != nil {
		api.WriteError(w, err)
		return
	}
	w.Header().Set("Location", Prefix+"/apps/"+id.String())
	api.WriteJSON(w, http.StatusCreated, api.Submitted{ID: id})
}

func (h *handlers) apps(r *http.Request, p *Params) (api.AppPage, error) {
	filter := api.AppFilter{
		States: p.States("state"), User: p.Text("user"), Queue: p.Text("queue"), Types: p.List("type"),
		Before: uint32(p.Int("before", 0, 1, math.MaxUint32)), Limit: int(p.Int("limit", defaultPage, 1, api.MaxPage)),
	}
	if p.Err != nil {
		return api.AppPage{}, p.Err
	}
	return h.manager.Apps(r.Context(), filter)
}

func (h *handlers) app(r *http.Request, p *Params) (api.App, error) {
	id, patience := p.AppID(), p.duration("wait", longestWait)
	if p.Err != nil {
		return api.App{}, p.Err
	}
	return h.manager.Await(r.Context(), id, patience)
}

func (h *handlers) runs(r *http.Request, p *Params) (api.RunPage, error) {
	id := p.AppID()
	filter := rm.RunFilter{State: api.RunState(p.Choice("state", api.RunStates...)), Task: p.task(), Limit: int(p.Int("limit", defaultPage, 1, api.MaxPage))}
	if p.Err != nil {
		return api.RunPage{}, p.Err
	}
	return h.manager.Runs(r.Context(), id, filter)
}

func (h *handlers) kill(r *http.Request, p *Params) (api.App, error) {
	id := p.AppID()
	if p.Err != nil {
		return api.App{}, p.Err
	}
	return h.manager.Kill(r.Context(), auth.From(r.Context()), id)
}

func (h *handlers) cluster(r *http.Request, _ *Params) (api.Cluster, error) {
	return h.manager.Cluster(r.Context())
}

func (h *handlers) queues(r *http.Request, _ *Params) (api.QueueList, error) {
	return h.manager.Queues(r.Context())
}

func (h *handlers) refresh(r *http.Request, _ *Params) (api.Refresh, error) {
	return h.manager.RefreshQueues(r.Context(), auth.From(r.Context()))
}

func (h *handlers) nodes(r *http.Request, _ *Params) (api.NodeList, error) {
	nodes, err := h.manager.Nodes(r.Context())
	return api.NodeList{Nodes: nodes}, err
}

func (h *handlers) streamLogs(w http.ResponseWriter, r *http.Request) {
	p := ParamsOf(r)
	id := p.AppID()
	filter := api.LogFilter{Follow: p.Bool("follow"), Task: p.task(), Stream: api.Stream(p.Choice("stream", string(api.Stdout), string(api.Stderr)))}
	var reader *logs.Reader
	if p.Err == nil {
		reader, p.Err = h.logs.Open(r.Context(), auth.From(r.Context()), id, filter)
	}
	if p.Err != nil {
		api.WriteError(w, p.Err)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	if err := reader.Copy(r.Context(), lineSink{json.NewEncoder(w), http.NewResponseController(w)}); err != nil {
		// The status has gone out, so only a broken response can tell the client that this is not the end.
		panic(http.ErrAbortHandler)
	}
}

// lineSink writes one JSON object a line.
type lineSink struct {
	encoder *json.Encoder
	*http.ResponseController
}

func (s lineSink) Write(chunk api.LogChunk) error { return s.encoder.Encode(chunk) }
