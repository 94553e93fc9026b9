// Package web serves the pages. They show the same views as /api/v1.
package web

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm"
)

const appsShown = 100

//go:embed overview.html static
var files embed.FS

var overviewPage = template.Must(template.New("overview.html").Funcs(template.FuncMap{
	"memory": func(mb int64) api.Memory { return api.Memory(mb) },
	"percent": func(part, whole int64) string {
		return fmt.Sprintf("%.1f%%", min(100, 100*float64(part)/float64(max(whole, 1))))
	},
	"elapsed": func(app api.App) time.Duration { return app.Elapsed(time.Now()).Round(time.Second) },
	"int64":   func(n int) int64 { return int64(n) },
	"gauge":   func(used, share, whole int64) gauge { return gauge{used, share, whole} },
}).ParseFS(files, "overview.html"))

// gauge is one resource of one queue, against the cluster.
type gauge struct{ Used, Share, Whole int64 }

type overview struct {
	Cluster     api.Cluster
	Queues      []api.Queue
	Live, Ended api.AppPage
}

// Mount adds the pages.
func Mount(router *mux.Router, manager *rm.Manager) {
	router.PathPrefix("/static/").Handler(http.FileServerFS(files)).Methods(http.MethodGet)
	router.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var page bytes.Buffer
		data, err := readOverview(r, manager)
		if err == nil {
			err = overviewPage.Execute(&page, data)
		}
		if err != nil {
			http.Error(w, err.Error(), api.AsError(err).Status())
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'")
		_, _ = page.WriteTo(w) // it fails only when the browser has gone
	}).Methods(http.MethodGet, http.MethodHead)
}

func readOverview(r *http.Request, manager *rm.Manager) (*overview, error) {
	apps := func(states ...api.AppState) (api.AppPage, error) {
		return manager.Apps(r.Context(), api.AppFilter{States: states, Limit: appsShown})
	}
	cluster, clusterErr := manager.Cluster(r.Context())
	queues, queuesErr := manager.Queues(r.Context())
	live, liveErr := apps(api.StateAccepted, api.StateRunning)
	ended, endedErr := apps(api.StateFinished, api.StateFailed, api.StateKilled)
	return &overview{cluster, queues.Queues, live, ended}, errors.Join(clusterErr, queuesErr, liveErr, endedErr)
}

// NodeCount is the number of nodes that take work.
func (o *overview) NodeCount() string { return api.Count(o.Cluster.Nodes[api.NodeRunning], "node") }
