// Package server assembles a ResourceManager from its settings: store, loop and listeners.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gorilla/mux"
	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/blobs"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/metrics"
	"github.com/heddle-rm/heddle/rm/rest"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/tracker"
	"github.com/heddle-rm/heddle/rm/yarnrest"
	"github.com/heddle-rm/heddle/schedulers"
)

// Options is what the settings do not say.
type Options struct {
	// Pages adds the web pages.
	Pages func(*mux.Router, *rm.Manager)
	// AdminsOnly refuses every other account.
	AdminsOnly bool
}

// Server is a ResourceManager that has recovered and bound its ports.
type Server struct {
	Manager    *rm.Manager
	options    Options
	settings   *conf.Settings
	store      *store.Store
	web, nodes net.Listener
}

// Open does all that can fail at the start. The caller must then call Serve.
func Open(settings *conf.Settings, options Options) (_ *Server, err error) {
	s := &Server{options: options, settings: settings}
	defer func() {
		if err != nil {
			_ = s.close()
		}
	}()
	engineOptions := schedulers.NewOptions(settings.Scheduler)
	queues, err := rm.OpenQueueFile(engineOptions)
	if err != nil {
		return nil, err
	}
	if s.web, err = auth.Listen(netip.AddrPortFrom(settings.RM.Bind, settings.RM.Port)); err != nil {
		return nil, fmt.Errorf("%w (see --port and rm.bind)", err)
	}
	if s.nodes, err = auth.Listen(netip.AddrPortFrom(settings.RM.Bind, settings.RM.NodePort)); err != nil {
		return nil, fmt.Errorf("%w (see rm.node-port)", err)
	}
	// Containers of other accounts may have to pass through the data directory.
	if err := os.MkdirAll(settings.DataDir, 0o755); err != nil {
		return nil, err
	}
	if s.store, err = store.Open(filepath.Join(settings.DataDir, "rm"), time.Now()); err != nil {
		return nil, err
	}
	files, err := blobs.Open(filepath.Join(settings.DataDir, "rm", "files"), settings.RM.UserQuota)
	if err != nil {
		return nil, err
	}
	s.Manager, err = rm.New(s.store, rm.Config{
		Machine: machine.Config{Options: engineOptions, NodeExpiry: settings.RM.NodeExpiry},
		Queues:  queues, NodeAddress: s.nodes.Addr().String(),
		IncludeFile: settings.RM.IncludeFile, ExcludeFile: settings.RM.ExcludeFile, Blobs: files, FileRetention: settings.RM.Retention,
	})
	return s, err
}

func (s *Server) close() error {
	for _, listener := range []net.Listener{s.web, s.nodes} {
		if listener != nil {
			_ = listener.Close() // serving may have closed it
		}
	}
	if s.store == nil {
		return nil
	}
	return s.store.Close()
}

// URL is where clients and nodes reach the server.
func (s *Server) URL() string { return "http://" + s.web.Addr().String() }

// Serve runs until ctx ends or something fails, and then closes everything.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	streams, web := tracker.NewServer(s.Manager), s.httpServer()
	web.BaseContext = func(net.Listener) context.Context { return ctx }
	untilStopped := func(err error) error {
		if ctx.Err() == nil {
			return err
		}
		return nil
	}
	group.Go(func() error { return s.Manager.Run(ctx) })
	group.Go(func() error { return untilStopped(streams.Serve(s.nodes)) })
	group.Go(func() error { return untilStopped(web.Serve(s.web)) })
	group.Go(func() error {
		<-ctx.Done()
		streams.Stop()
		return untilStopped(web.Close())
	})
	slog.Info("the ResourceManager is listening", "url", s.URL(), "version", api.Version())
	return errors.Join(group.Wait(), s.close())
}

func (s *Server) httpServer() *http.Server {
	router := mux.NewRouter()
	rest.Mount(router, s.Manager, logs.New(s.Manager, s.settings.SharedLogDir))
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
	guard := auth.Guard{Refuse: refuse, Groups: s.settings.Groups}
	if s.options.AdminsOnly {
		guard.Admit = func(peer *auth.Peer) error { return peer.Caller().RequireAdmin("use this development cluster") }
	}
	return guard.Server(router)
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	if strings.HasPrefix(r.URL.Path, "/ws/") {
		yarnrest.WriteError(w, err)
	} else {
		api.WriteError(w, err)
	}
}
