// Package yarnrest translates YARN's /ws/v1/cluster API onto the ResourceManager's operations.
package yarnrest

import (
	"net/http"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/rest"
)

// Prefix starts every path of the API.
const Prefix = "/ws/v1/cluster"

type handlers struct{ manager *rm.Manager }

// Mount adds the API's routes.
func Mount(router *mux.Router, manager *rm.Manager) {
	h := &handlers{manager: manager}
	route := func(method, path string, handler http.HandlerFunc) {
		// YARN's server ignores a final slash, and clients rely on that.
		router.Handle(Prefix+path, handler).Methods(method)
		router.Handle(Prefix+path+"/", handler).Methods(method)
	}
	route(http.MethodGet, "", answer(h.info))
	route(http.MethodGet, "/info", answer(h.info))
	route(http.MethodGet, "/metrics", answer(h.metrics))
	route(http.MethodGet, "/nodes", answer(h.nodes))
	route(http.MethodGet, "/nodes/{id}", answer(h.node))
	route(http.MethodPost, "/apps/new-application", answer(h.newApplication))
	route(http.MethodPost, "/apps", h.submit)
	route(http.MethodGet, "/apps", answer(h.apps))
	route(http.MethodGet, "/apps/{id}", answer(h.app))
	route(http.MethodGet, "/apps/{id}/state", answer(h.state))
	route(http.MethodPut, "/apps/{id}/state", h.kill)
}

func answer[T any](operation func(*http.Request, *rest.Params) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := operation(r, rest.ParamsOf(r))
		if err != nil {
			WriteError(w, err)
			return
		}
		api.WriteJSON(w, http.StatusOK, body)
	}
}

type remoteException struct {
	Exception     string `json:"exception"`
	Message       string `json:"message"`
	JavaClassName string `json:"javaClassName"`
}

// WriteError sends a refusal in YARN's form.
func WriteError(w http.ResponseWriter, err error) {
	refusal := api.AsError(err)
	name, javaPackage := "WebApplicationException", "javax.ws.rs."
	if own, ok := map[api.ErrorCode]string{
		api.CodeInvalid: "BadRequestException", api.CodeForbidden: "ForbiddenException",
		api.CodeNotFound: "NotFoundException", api.CodeConflict: "ConflictException",
	}[refusal.Code]; ok {
		name, javaPackage = own, "org.apache.hadoop.yarn.webapp."
	}
	api.WriteJSON(w, refusal.Status(), struct{ RemoteException remoteException }{remoteException{name, refusal.Error(), javaPackage + name}})
}

// absolute is a URL on this server, as the caller reached it.
func absolute(r *http.Request, path string) string {
	if r.TLS != nil {
		return "https://" + r.Host + path
	}
	return "http://" + r.Host + path
}
