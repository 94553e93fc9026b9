package server

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/yarnweb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/metrics"
	"github.com/heddle-rm/heddle/rm/proxy"
	"github.com/heddle-rm/heddle/rm/rest"
	"github.com/heddle-rm/heddle/rm/tracker"
	"github.com/heddle-rm/heddle/rm/yarnrest"
)

// Router has every HTTP endpoint but the proxy's.
func (l *Leader) Router() *mux.Router {
	router := yarnweb.NewRouter()
	rest.Mount(router, l.Manager, l.logs)
	rest.MountAgents(router, l.Manager, func() api.Hello {
		return api.Hello{StreamPort: int(l.own.NodePort), Protocols: api.OwnProtocols(), Hadoop: l.site()}
	})
	yarnrest.Mount(router, l.Manager, l.logs, auth.PortOf(l.proxy))
	router.Handle("/metrics", metrics.Handler(l.Manager, l.group)).Methods(http.MethodGet)
	auth.RouteProbes(router, l.Manager.Ready)
	l.pages.Mount(router)
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.refuse(w, r, api.Errorf(api.CodeNotFound, "there is nothing at %s", r.URL.Path))
	})
	return router
}

func wantsPage(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/ws/")
}

func (l *Leader) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if wantsPage(r) {
		l.pages.Refuse(w, r, err)
	} else {
		yarnweb.Refuse(w, r, err)
	}
}

func (l *Leader) guard(refuse func(http.ResponseWriter, *http.Request, error)) auth.Guard {
	return auth.Guard{
		Patience: l.own.ClientTimeout, Admit: l.admit,
		Groups:   func() map[string][]string { return l.Manager.Settings().Groups },
		Identify: func(r *http.Request) (auth.Caller, error) { return l.tokens.IdentifyRequest(r) },
		Refuse: func(w http.ResponseWriter, r *http.Request, err error) {
			l.trail.Record(auth.From(r.Context()), "request", r.Method+" "+r.URL.Path, err)
			refuse(w, r, err)
		},
	}
}

func (l *Leader) pagesServer() *http.Server {
	guard := l.guard(l.refuse)
	guard.Public = func(r *http.Request) bool { return auth.IsProbe(r) || l.pages.IsPublic(r) }
	return guard.Server(l.Router())
}

// streamServer's streams last until ctx ends.
func (l *Leader) streamServer(ctx context.Context) *http.Server {
	guard := l.guard(yarnweb.Refuse)
	guard.Admit = tracker.Admit
	return guard.Server(tracker.Handler(ctx, l.Manager))
}

// proxyServer never asks for a token itself, since applications' own code runs in its origin.
func (l *Leader) proxyServer() *http.Server {
	return l.guard(func(w http.ResponseWriter, r *http.Request, err error) {
		if wantsPage(r) && api.AsError(err).Code == api.CodeUnauthenticated {
			http.Redirect(w, r, api.OriginBeside(r, auth.PortOf(l.web))+"/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusFound)
		} else {
			http.Error(w, err.Error(), api.AsError(err).Status())
		}
	}).Server(proxy.New(l.Manager, l.own.Bind, auth.PortOf(l.web)))
}

// admit is the least that any endpoint asks. The operations behind them ask for the rest.
func (l *Leader) admit(caller auth.Caller, r *http.Request) error {
	switch {
	case !l.options.AdminsOnly && strings.HasPrefix(r.URL.Path, api.NodePrefix+"/"):
		return nil
	case l.options.AdminsOnly || r.Method == http.MethodGet || r.Method == http.MethodHead:
		return l.admitAnyone(caller)
	default:
		return caller.Require(auth.Use, "change anything")
	}
}

func (l *Leader) admitAnyone(caller auth.Caller) error {
	if l.options.AdminsOnly {
		return caller.Require(auth.Administer, "use this development cluster")
	}
	return caller.Require(auth.Look, "look at the cluster")
}
