package rm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
)

// IssueID reserves an id for the submission of an application master.
func (m *Manager) IssueID(ctx context.Context) (api.AppID, error) {
	return read(ctx, m, (*machine.Machine).IssueID)
}

// Submit returns once the application is on disk. A repeat returns the same id and does nothing.
func (m *Manager) Submit(ctx context.Context, s machine.Submission) (api.AppID, error) {
	id, err := m.submit(context.WithoutCancel(ctx), s)
	if err != nil {
		return id, m.noted(s.Caller, "submit", "", err)
	}
	return id, m.noted(s.Caller, "submit", id.String(), nil)
}

func (m *Manager) submit(ctx context.Context, s machine.Submission) (api.AppID, error) {
	check := s.Job.Check
	if s.Unmanaged {
		check = s.Job.CheckHeading
	}
	if err := cmp.Or(s.Caller.Require(auth.Use, "submit"), check(), api.CheckName("Idempotency-Key", s.Key)); err != nil {
		return api.AppID{}, err
	}
	if err := m.claimUploads(s.Caller.User, s.Job); err != nil {
		return api.AppID{}, err
	}
	if s.Key != "" {
		canonical, err := json.Marshal(s.Job)
		if err != nil {
			return api.AppID{}, err
		}
		s.Digest = fmt.Sprintf("%x", sha256.Sum256(canonical))
	}
	id, err := call(ctx, m, func(state *machine.Machine) (api.AppID, error) { return state.Submit(s) })
	if !errors.Is(err, machine.ErrNotLive) {
		return id, err
	}
	earlier, err := m.App(ctx, s.ID)
	switch {
	case err != nil && api.AsError(err).Code == api.CodeNotFound:
		return id, api.Invalid("application-id", "%s was not issued by this cluster in the last day; get one from new-application", s.ID)
	case err == nil && earlier.User != s.Caller.User:
		return id, api.Errorf(api.CodeConflict, "%s belongs to another user; get an id from new-application", s.ID)
	}
	return id, err
}

// App reports on an application, live or ended.
func (m *Manager) App(ctx context.Context, id api.AppID) (api.App, error) {
	app, err := call(ctx, m, func(state *machine.Machine) (api.App, error) { return state.App(id) })
	if !errors.Is(err, machine.ErrNotLive) {
		return app, err
	}
	// The machine answers only once an ending is durable, so history has it.
	row, err := m.store.Ended(id.Seq)
	if err != nil {
		return app, err
	}
	if row == nil || id.Cluster != 0 && id != row.ID {
		return app, api.Errorf(api.CodeNotFound, "there is no application with id %s; 'heddle apps' lists the latest", id)
	}
	return row.App, nil
}

// Await reports on an application once it has ended, or as it stands after patience.
func (m *Manager) Await(ctx context.Context, id api.AppID, patience time.Duration) (api.App, error) {
	return m.AwaitUntil(ctx, id, patience, func(app *api.App) bool { return app.State.Ended() })
}

// AwaitUntil is Await for any condition.
func (m *Manager) AwaitUntil(ctx context.Context, id api.AppID, patience time.Duration, holds func(*api.App) bool) (api.App, error) {
	changed, stop := m.Watch(id.Seq)
	defer stop()
	for began, timeout := time.Now(), time.After(patience); ; {
		app, err := m.App(ctx, id)
		if err != nil || holds(&app) || patience <= 0 {
			return app, err
		}
		select {
		case <-changed:
			// A busy job changes with every commit, and is read again at a calmer pace.
			<-time.After(min(time.Since(began)/20, 50*time.Millisecond))
		case <-timeout:
			patience = 0
		case <-ctx.Done():
			return app, errStopped
		}
	}
}

// Kill stops an application and reports on it. For one that has ended, it only reports.
func (m *Manager) Kill(ctx context.Context, caller auth.Caller, id api.AppID) (api.App, error) {
	if app, err := m.App(ctx, id); err == nil && app.State.Ended() {
		return app, nil
	}
	app, err := m.change(ctx, caller, "kill", id, func(state *machine.Machine) error { return state.Kill(caller, id) })
	if app.State.Ended() {
		return app, nil
	}
	return app, err
}

// Move puts an application in another queue, and reports on it.
func (m *Manager) Move(ctx context.Context, caller auth.Caller, id api.AppID, queue string) (api.App, error) {
	if queue == "" {
		return api.App{}, api.Invalid("queue", "is required")
	}
	return m.change(ctx, caller, "move to "+queue, id, func(state *machine.Machine) error { return state.Move(caller, id, queue) })
}

// SetPriority changes an application's priority, and reports on it.
func (m *Manager) SetPriority(ctx context.Context, caller auth.Caller, id api.AppID, text api.Scalar) (api.App, error) {
	priority, err := api.ParsePriority(string(text))
	if err != nil || text == "" {
		return api.App{}, cmp.Or(err, api.Invalid("priority", "is required"))
	}
	return m.change(ctx, caller, fmt.Sprint("set priority to ", priority), id, func(state *machine.Machine) error { return state.SetPriority(caller, id, priority) })
}

// SetDeadline changes when an application is killed, and reports on it.
func (m *Manager) SetDeadline(ctx context.Context, caller auth.Caller, id api.AppID, deadline time.Time) (api.App, error) {
	return m.change(ctx, caller, "set deadline to "+deadline.Format(time.RFC3339), id, func(state *machine.Machine) error { return state.SetDeadline(caller, id, deadline) })
}

// Signal sends one of YARN's commands to the processes of a container.
func (m *Manager) Signal(ctx context.Context, caller auth.Caller, id api.ContainerID, command string) error {
	number, err := api.SignalOf(command)
	if err == nil {
		_, err = m.change(ctx, caller, fmt.Sprint("send signal ", number, " to ", id), id.App, func(state *machine.Machine) error { return state.Signal(caller, id, number) })
	}
	return err
}

// change applies an operation that only a live application can take.
func (m *Manager) change(ctx context.Context, caller auth.Caller, action string, id api.AppID, operation func(*machine.Machine) error) (api.App, error) {
	// Once begun, it is carried through and recorded, even if its caller leaves.
	ctx = context.WithoutCancel(ctx)
	refusal := do(ctx, m, operation)
	app, err := m.App(ctx, id)
	if errors.Is(refusal, machine.ErrNotLive) {
		refusal = cmp.Or(err, api.Errorf(api.CodeConflict, "%s has ended as %s", app.ID, app.State))
	} else if refusal != nil {
		app.State = ""
	}
	return app, cmp.Or(m.noted(caller, action, cmp.Or(app.ID, id).String(), refusal), err)
}
