// Package nodemanager is the agent on each worker. It relays between the
// ResourceManager and the node's keeper, and serves logs and metrics.
package nodemanager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/nodemanager/files"
	"github.com/heddle-rm/heddle/nodemanager/isolation"
	"github.com/heddle-rm/heddle/nodemanager/keeper"
)

// Options is what the settings do not say.
type Options struct {
	// Development runs every container as the agent's own account, and stops them all with the agent.
	Development bool
	// Registered, if set, is called each time the ResourceManager accepts the node.
	Registered func()
}

// Agent is a NodeManager that has its directory and its port.
type Agent struct {
	settings conf.Node
	options  Options
	layout   keeper.Layout
	lock     *os.File
	// listener serves HTTP, rpc masters, and shuffle reducers.
	listener, rpc, shuffle net.Listener
	tenants                *tenants
	started                time.Time
	current                atomic.Pointer[session]
	registration           *nodepb.Registration
	trust                  auth.Trust
	rm                     *client.Client
	accounts               *accounts
	metrics                *metrics
	limits                 isolation.Method
	gpus                   []string
	files                  *files.Service
	janitor                *files.Janitor
	sharedLogs             string
	leaders                leaders
	// tls is set before the listener is served, in a cluster of several hosts.
	tls *tls.Config
	// sickness is what the last health check found, or empty.
	sickness  atomic.Pointer[string]
	checkedMs atomic.Int64
}

// Open does all that can fail at the start. The caller must then call Run.
func Open(ctx context.Context, settings *conf.Settings, options Options) (_ *Agent, err error) {
	a := &Agent{settings: settings.Node, sharedLogs: settings.SharedLogDir, options: options, started: time.Now(), layout: keeper.Layout(filepath.Join(settings.DataDir, "node"))}
	if a.trust, err = auth.NewTrust(a.settings.RMAccount); err != nil {
		return nil, fmt.Errorf("node.rm-account: %w", err)
	}
	if a.rm, err = client.New(a.settings.RM, a.trust.HTTPClient()); err != nil {
		return nil, fmt.Errorf("--rm: %w", err)
	}
	if a.accounts, err = newAccounts(a.settings.SharedAccount, a.trust, options.Development, a.rm.Secure()); err != nil {
		return nil, err
	}
	if err := a.layout.Create(); err != nil {
		return nil, err
	}
	if a.lock, err = a.layout.Lock("agent.lock"); errors.Is(err, keeper.ErrLocked) {
		return nil, fmt.Errorf("another NodeManager is using %s; give each its own --data-dir", a.layout)
	} else if err != nil {
		return nil, err
	}
	if err := a.equip(ctx); err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *Agent) equip(ctx context.Context) (err error) {
	s := &a.settings
	shown, err := a.listen(ctx)
	if err == nil {
		err = a.describeHost()
	}
	if err == nil {
		a.tenants, err = openTenants(a.layout)
	}
	if err != nil {
		return err
	}
	if a.advertise(ctx, shown); a.rm.Secure() {
		credential, err := a.enroll(ctx)
		if err == nil {
			a.tls, err = credential.ServerConfig()
		}
		if err != nil {
			return err
		}
	}
	if a.files, err = files.Open(a.layout, a.rm.AsNode(a.registration.Id), s.CacheSize.Bytes()); err != nil {
		return err
	}
	a.janitor = a.files.NewJanitor(files.Retention{Age: s.Retention, MaxBytes: s.KeptSize.Bytes(), FreeBytes: 2 * s.MinFreeDisk.Bytes()})
	a.metrics = newMetrics(a.registration)
	return nil
}

func (a *Agent) close() {
	for _, listener := range []net.Listener{a.listener, a.rpc, a.shuffle} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	_ = a.lock.Close()
}

// Run keeps a session with the ResourceManager until ctx ends. It gives up only
// when it is refused, which trying again would not mend.
func (a *Agent) Run(ctx context.Context) error {
	const shortestPause, longestPause = 20 * time.Millisecond, time.Second
	defer a.close()
	a.checkHealth(ctx)
	go a.doChores(ctx)
	for listener, web := range map[net.Listener]*http.Server{a.listener: a.httpServer(), a.shuffle: a.plainServer()} {
		go func() { _ = web.Serve(listener) }() // ends with Close
		defer web.Close()
	}
	go func() { _ = a.rpcServer().Serve(ctx, a.rpc) }() // ends with ctx
	slog.Info("the NodeManager is listening", "node", a.registration.Id, "url", a.url(),
		"capacity", api.Resources{MemoryMB: a.registration.MemoryMb, VCores: a.registration.Vcores, Named: a.registration.NamedResources}, "limits", a.limits.Name)

	for pause, lastFault := shortestPause, ""; ; pause = min(2*pause, longestPause) {
		summoned := a.leaders.await()
		registered, err := a.session(ctx, summoned)
		a.metrics.connected.Set(0)
		if ctx.Err() != nil {
			return nil
		} else if isRefusal(err) {
			if api.AsError(err).Code == api.CodeUnauthenticated {
				err = errors.Join(err, a.stopKeeper(ctx))
			}
			return fmt.Errorf("cannot join the cluster at %s: %w", a.rm.Address(), err)
		}
		if registered {
			pause, lastFault = shortestPause, ""
		}
		if err.Error() != lastFault {
			lastFault = err.Error()
			slog.Warn("not connected; containers keep running, and the agent keeps trying", "cause", err)
		}
		select {
		case <-time.After(pause):
		case <-summoned.Done():
		case <-ctx.Done():
			return nil
		}
	}
}
