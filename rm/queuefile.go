package rm

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/schedulers"
)

// QueueFile is the chosen scheduler and the file that it reads, if any.
type QueueFile struct {
	driver   schedulers.Driver
	path     string
	interval time.Duration
	options  schedulers.Options
	initial  schedulers.Policy

	// mu lets one reload run at a time, and guards inForce, the content last accepted.
	mu      sync.Mutex
	inForce []byte
	// fault says why the file on disk was refused, while it is.
	fault atomic.Pointer[string]
}

// OpenQueueFile reads the first policy. A file that is named but missing or bad is an error.
func OpenQueueFile(settings conf.Scheduler, options schedulers.Options) (*QueueFile, error) {
	driver, err := schedulers.Lookup(settings.Class)
	if err != nil {
		return nil, err
	}
	q := &QueueFile{driver: driver, interval: settings.ReloadInterval, options: options}
	if driver.NoFile && settings.AllocationFile != "" {
		slog.Warn("the scheduler reads no queue file, so scheduler.allocation-file has no effect", "scheduler", driver.Name)
	}
	if driver.NoFile || settings.AllocationFile == "" {
		q.initial = driver.Default(options)
		return q, nil
	}
	if q.path, err = filepath.Abs(settings.AllocationFile); err != nil {
		return nil, err
	}
	if q.inForce, err = q.read(); err != nil {
		return nil, err
	}
	policy, notes, err := driver.Read(q.path, q.inForce, options)
	if err != nil {
		return nil, err
	}
	q.initial = policy
	slog.Info("read the queue file", "file", q.path, "scheduler", driver.Name, "queues", len(policy.Plan().Root.Index()))
	logWarnings(notes)
	return q, nil
}

func (q *QueueFile) read() ([]byte, error) {
	content, err := markup.ReadFile(q.path)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot read scheduler.allocation-file: %v", err)
	}
	return content, nil
}

func (q *QueueFile) describe(cluster *api.Cluster) {
	cluster.Scheduler, cluster.QueueFile = q.driver.Name, q.path
	if fault := q.fault.Load(); fault != nil {
		cluster.QueueFileError = *fault
	}
}

func logWarnings(notes *markup.Notes) {
	for _, warning := range notes.Warnings {
		slog.Warn(markup.Locate(notes.File, warning))
	}
}

// RefreshQueues rereads the queue file now. A bad file changes nothing.
func (m *Manager) RefreshQueues(ctx context.Context, caller auth.Caller) (api.Refresh, error) {
	if err := caller.RequireAdmin("refresh the queues"); err != nil {
		return api.Refresh{}, err
	}
	if m.config.Queues.path == "" {
		return api.Refresh{Changes: []string{}, Warnings: []api.Note{}}, nil
	}
	// Once begun, a reload is carried through, even if its caller leaves.
	return m.reload(context.WithoutCancel(ctx), true)
}

func (m *Manager) rereadQueues(ctx context.Context) {
	q := m.config.Queues
	if q.path == "" || !q.driver.Rereads {
		return
	}
	for ticks := time.Tick(q.interval); ; {
		select {
		case <-ticks:
			_, _ = m.reload(ctx, false) // it logs its own faults
		case <-ctx.Done():
			return
		}
	}
}

// reload logs every outcome when it is requested, and on the timer only what is new.
func (m *Manager) reload(ctx context.Context, requested bool) (refresh api.Refresh, err error) {
	q := m.config.Queues
	q.mu.Lock()
	defer q.mu.Unlock()
	content, err := q.read()
	if err == nil && (requested || !bytes.Equal(content, q.inForce)) {
		refresh, err = m.enforce(ctx, content)
	}
	if err == nil {
		q.inForce = content
		q.fault.Store(nil)
	} else if previous := q.fault.Swap(new(err.Error())); requested || previous == nil || *previous != err.Error() {
		slog.Error("refused the queue file; the queues stay as they were", "cause", err)
	}
	return refresh, err
}

func (m *Manager) enforce(ctx context.Context, content []byte) (api.Refresh, error) {
	q := m.config.Queues
	policy, notes, err := q.driver.Read(q.path, content, q.options)
	if err != nil {
		return api.Refresh{}, err
	}
	previous := *m.policy.Swap(&policy)
	refresh := api.Refresh{File: q.path, Changes: previous.Plan().Changes(policy.Plan(), q.options.Extras), Warnings: append([]api.Note{}, notes.Warnings...)}
	if err := do(ctx, m, func(state *machine.Machine) error { state.SetPolicy(policy); return nil }); err != nil {
		return refresh, fmt.Errorf("applying %s: %w", q.path, err)
	}
	const mostLogged = 100
	slog.Info("reloaded the queue file", "file", q.path, "changes", len(refresh.Changes))
	for _, change := range refresh.Changes[:min(mostLogged, len(refresh.Changes))] {
		slog.Info("queue change: " + change)
	}
	logWarnings(notes)
	return refresh, nil
}
