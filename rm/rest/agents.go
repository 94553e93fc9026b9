package rest

import (
	"cmp"
	"io"
	"math"
	"net/http"
	"os"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
)

// MountAgents adds the routes that agents call beside their streams.
func MountAgents(router *mux.Router, manager *rm.Manager, hello func() api.Hello) {
	h := &handlers{manager: manager}
	route := func(method, path string, handler http.HandlerFunc) {
		router.Handle(api.NodePrefix+path, handler).Methods(method)
	}
	route(http.MethodPost, "/join", change(h.join))
	route(http.MethodGet, "/nodes/{node}/hello", answer(func(r *http.Request, p *Params) (api.Hello, error) {
		spoken := api.Protocols{Oldest: p.Int("oldest", 0, 0, math.MaxInt32), Newest: p.Int("newest", 0, 0, math.MaxInt32)}
		return hello(), cmp.Or(manager.RequireNode(auth.From(r.Context()), p.vars["node"], "register a node"), p.Err, api.CheckProtocols(spoken, api.OwnProtocols()))
	}))
	route(http.MethodGet, "/nodes/{node}/apps/{id}/files/{hash}", sendFile(h.guestFile))
	route(http.MethodGet, "/nodes/{node}/apps/{id}/outputs", h.guestInputs)
	route(http.MethodPost, "/nodes/{node}/apps/{id}/outputs", answer(h.guestOutputs))
}

func (h *handlers) join(r *http.Request, _ *Params, request *api.JoinRequest) (api.Joined, error) {
	return h.manager.Join(r.Context(), auth.From(r.Context()), *request)
}

func onGuest[T any](h *handlers, r *http.Request, p *Params, operation func(*rm.Guest) (T, error)) (T, error) {
	return onApp(p, func(id api.AppID) (none T, err error) {
		guest, err := h.manager.Guest(r.Context(), auth.From(r.Context()), p.vars["node"], id)
		if err != nil {
			return none, err
		}
		return operation(guest)
	})
}

func (h *handlers) guestFile(r *http.Request, p *Params) (*os.File, error) {
	return onGuest(h, r, p, func(g *rm.Guest) (*os.File, error) { return g.Download(p.vars["hash"]) })
}

func (h *handlers) guestInputs(w http.ResponseWriter, r *http.Request) {
	p := ParamsOf(r)
	inputs, err := onGuest(h, r, p, func(g *rm.Guest) (*rm.Outputs, error) { return g.Inputs(r.Context(), p.List("stage")) })
	stream(w, err, "application/x-tar", func() error { return inputs.Archive(w) })
}

func (h *handlers) guestOutputs(r *http.Request, p *Params) (api.Uploaded, error) {
	hash, err := onGuest(h, r, p, func(g *rm.Guest) (string, error) { return g.PutOutputs(r.Body) })
	if err != nil && api.AsError(err).Code != api.CodeForbidden {
		_, _ = io.Copy(io.Discard, r.Body) // an agent that is cut off would take the refusal for an outage
	}
	return api.Uploaded{Hash: hash}, err
}
