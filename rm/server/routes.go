package server

import (
	"net"
	"net/http"
	"strings"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/metrics"
	"github.com/heddle-rm/heddle/rm/rest"
	"github.com/heddle-rm/heddle/rm/yarnrest"
)

// Router has every HTTP endpoint.
func (s *Server) Router() *mux.Router {
	router := mux.NewRouter()
	rest.Mount(router, s.Manager, logs.New(s.Manager, auth.NewNodeClient(s.certificates), s.settings.SharedLogDir))
	rest.MountAgents(router, s.Manager, s.nodes.Addr().(*net.TCPAddr).Port)
	yarnrest.Mount(router, s.Manager)
	router.Handle("/metrics", metrics.Handler(s.Manager)).Methods(http.MethodGet)
	if s.options.Pages != nil {
		s.options.Pages(router, s.Manager)
	}
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, api.Errorf(api.CodeNotFound, "there is nothing at %s", r.URL.Path))
	})
	router.MethodNotAllowedHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, api.Errorf(api.CodeWrongMethod, "%s does not take %s", r.URL.Path, r.Method))
	})
	return router
}

func (s *Server) httpServer() *http.Server {
	return auth.Guard{
		Groups: s.settings.Groups, Patience: s.settings.RM.ClientTimeout, Admit: s.admit,
		Identify: func(r *http.Request) (auth.Caller, error) { return s.tokens.Identify(r.Header.Get("Authorization")) },
		Refuse: func(w http.ResponseWriter, r *http.Request, err error) {
			s.trail.Record(auth.From(r.Context()), "request", r.Method+" "+r.URL.Path, err)
			refuse(w, r, err)
		},
	}.Server(s.Router())
}

// admit is the least that any endpoint asks. The operations behind them ask for the rest.
func (s *Server) admit(caller auth.Caller, r *http.Request) error {
	switch {
	case s.options.AdminsOnly:
		return caller.Require(auth.Administer, "use this development cluster")
	case strings.HasPrefix(r.URL.Path, api.NodePrefix+"/"):
		return nil
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		return caller.Require(auth.Look, "look at the cluster")
	default:
		return caller.Require(auth.Use, "change anything")
	}
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	if strings.HasPrefix(r.URL.Path, "/ws/") {
		yarnrest.WriteError(w, err)
	} else {
		api.WriteError(w, err)
	}
}
