// Package server assembles a ResourceManager from its settings: store, loop and listeners.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"sync"
	"time"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/blobs"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/replica"
	"github.com/heddle-rm/heddle/rm/trail"
	"github.com/heddle-rm/heddle/schedulers"
)

// Options is what the settings do not say.
type Options struct {
	// Pages makes the web pages.
	Pages func(*rm.Manager, *logs.Service) Pages
	// AdminsOnly refuses every other account.
	AdminsOnly bool
	// Reread reads the settings again from where they came.
	Reread func() (*conf.Settings, error)
}

// Pages is what browsers see.
type Pages interface {
	Mount(*mux.Router)
	// IsPublic selects what a browser needs before it has signed in, and Refuse shows a refusal as a page.
	IsPublic(*http.Request) bool
	Refuse(http.ResponseWriter, *http.Request, error)
}

// Server is a ResourceManager that has bound its ports.
type Server struct {
	options Options
	// settings never changes. refreshed is as the last term left them, and only the goroutine that serves uses it.
	settings, refreshed *conf.Settings
	// own is the settings' with the ports that were bound.
	own     conf.RM
	started time.Time
	group   *replica.Group
	trail   *trail.Log

	web, nodes, proxy, clients, admins, masters *port

	// authority and certificates are nil on one host.
	authority    *auth.Authority
	certificates *auth.Certificates
	// First is set for a single ResourceManager, which leads from the start.
	First *Leader
	// draining counts the HTTP servers of past roles that still answer.
	draining sync.WaitGroup
}

// Open does all that can fail at the start. The caller must then call Serve.
func Open(settings *conf.Settings, options Options) (_ *Server, err error) {
	s := &Server{options: options, settings: settings, refreshed: settings, own: settings.RM, started: time.Now()}
	defer func() {
		if err != nil {
			_ = s.close()
		}
	}()
	disk, err := openStore(settings.DataDir)
	if err != nil {
		return nil, err
	}
	files, filesErr := blobs.Open(s.path("files"), s.own.UserQuota)
	s.group, err = replica.New(s.path(""), disk, files)
	setup, setupErr := disk.Setup()
	if err = errors.Join(filesErr, err, setupErr); err != nil {
		return nil, err
	}
	s.trail = trail.Open(s.path("audit.log"))
	config, err := s.secure(setup)
	if err == nil {
		err = s.listen(config)
	}
	if err == nil {
		err = s.group.Start(replica.Config{Bind: s.own.Bind, TLS: s.certificates.MemberConfig(), Expiry: s.own.LeaderExpiry, Listen: s.listenForMembers})
	}
	if err == nil && setup.Group == "" {
		s.First, err = s.newLeader(s.group.AwaitLead(context.Background()))
	} else if err == nil {
		_, err = schedulers.Lookup(settings.Scheduler.Class)
	}
	if err == nil {
		err = s.writeSite()
	}
	return s, err
}

func (s *Server) path(name string) string { return filepath.Join(storeDir(s.settings.DataDir), name) }

func (s *Server) limits() auth.Limits {
	return auth.Limits{Connections: int(s.own.MaxConnections), PerClient: int(s.own.MaxClientConnections), Patience: s.own.ClientTimeout}
}

// bind keeps, of a port that is free to choose, the one of the last start, which running applications and other members know.
func (s *Server) bind(number *uint16, key string, config *tls.Config, limits auth.Limits) (net.Listener, error) {
	listener, err := auth.KeepPort(s.path(key), netip.AddrPortFrom(s.own.Bind, *number), func(address netip.AddrPort) (net.Listener, error) {
		if config == nil {
			return auth.ListenBare(address, s.authority != nil, limits)
		}
		return auth.Listen(address, config, limits)
	})
	if err != nil {
		return nil, fmt.Errorf("%w; choose another with --port or --set rm.%s=PORT, or see rm.bind", err, key)
	}
	*number = auth.PortOf(listener)
	return listener, nil
}

func (s *Server) listen(config *tls.Config) (err error) {
	const mostNodes = 50_000
	open := func(number *uint16, key string, config *tls.Config, limits auth.Limits) *port {
		var listener net.Listener
		if err == nil {
			listener, err = s.bind(number, key, config, limits)
		}
		if err != nil {
			return nil
		}
		return newPort(listener)
	}
	own, limits := &s.own, s.limits()
	s.web, s.proxy = open(&own.Port, "port", config, limits), open(&own.ProxyPort, "proxy-port", config, limits)
	s.clients, s.admins, s.masters = open(&own.ClientPort, "client-port", nil, limits), open(&own.AdminPort, "admin-port", nil, limits), open(&own.MasterPort, "master-port", nil, limits)
	limits.Connections = mostNodes
	if s.nodes = open(&own.NodePort, "node-port", config, limits); config == nil {
		own.Hosts = nil // on one host, only loopback answers
	}
	return err
}

func (s *Server) listenForMembers() (net.Listener, replica.Card, error) {
	own := s.own
	listener, err := s.bind(&own.MemberPort, "member-port", nil, s.limits())
	return listener, replica.Card{Address: own.MemberAddress(), HadoopAddresses: own.HadoopSite().HadoopAddresses}, err
}

func (s *Server) close() (err error) {
	for _, p := range []*port{s.web, s.nodes, s.proxy, s.clients, s.admins, s.masters} {
		if p != nil {
			_ = p.Close()
		}
	}
	if s.First != nil {
		s.First.term.End()
	}
	if s.draining.Wait(); s.group != nil {
		err = s.group.Close()
	}
	if s.trail != nil {
		_ = s.trail.Close()
	}
	return err
}

// URL is where clients and nodes reach the server.
func (s *Server) URL() string { return s.links().Pages }

// Serve leads and stands by in turn until ctx ends or something fails, and then closes everything.
func (s *Server) Serve(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	chores.Go(func() { s.pruneHistory(ctx) })
	chores.Go(func() { s.keepSiteCurrent(ctx) })
	slog.Info("the ResourceManager is listening", "url", s.URL(), "version", api.Version())
	for leader := s.First; ctx.Err() == nil && err == nil; leader = nil {
		if leader == nil {
			leader = s.standBy(ctx)
		}
		if leader != nil {
			err = leader.serve(ctx)
		}
	}
	stop()
	chores.Wait()
	return errors.Join(err, s.close())
}

// serveHTTP keeps its connections open for a while after ctx ends. Requests that are under way are answered, such as the one that
// asked for a failover, and those that come late are told to try again: of a closed connection, a client cannot know what was done.
func (s *Server) serveHTTP(ctx context.Context, web *http.Server, p *port) {
	const grace = 3 * time.Second
	inRole := web.Handler
	web.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() == nil || !s.group.Position().Member {
			// As the server's base context, ctx would also cut handshakes short.
			request, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			inRole.ServeHTTP(w, r.WithContext(request))
			return
		}
		w.Header().Set("Connection", "close")
		s.redirect(w, r)
	})
	s.draining.Go(func() {
		_ = web.Serve(p.until(ctx)) // it ends with ctx
		select {
		case <-time.After(grace):
		case <-p.closed.Done():
		}
		_ = web.Close()
	})
}

// pruneHistory is each member's own chore, since nothing depends on when it is done.
func (s *Server) pruneHistory(ctx context.Context) {
	every(ctx, min(time.Minute, s.own.HistoryRetention), func() {
		if err := s.group.Store().Prune(time.Now().Add(-s.own.HistoryRetention), int(s.own.HistoryLimit)); err != nil {
			slog.Error("cannot remove old history", "cause", err)
		}
	})
}

func every(ctx context.Context, interval time.Duration, chore func()) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ticks:
			chore()
		case <-ctx.Done():
			return
		}
	}
}
