package rm

import (
	"context"
	"net/http"
	"sync"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
)

// noted records an action in the audit log, and passes its refusal on.
func (m *Manager) noted(caller auth.Caller, action, subject string, err error) error {
	m.config.Trail.Record(caller, action, subject, err)
	return err
}

// notedIfForbidden is noted for a read, of which only a refusal is recorded.
func (m *Manager) notedIfForbidden(caller auth.Caller, action, subject string, err error) error {
	if err != nil && api.AsError(err).Code == api.CodeForbidden {
		return m.noted(caller, action, subject, err)
	}
	return err
}

// require refuses a caller who lacks the right, and records that.
func (m *Manager) require(caller auth.Caller, right auth.Right, action string) error {
	return m.notedIfForbidden(caller, action, "", caller.Require(right, action))
}

// RequireNode refuses a caller who is neither that node nor an admin.
func (m *Manager) RequireNode(caller auth.Caller, node, action string) error {
	return m.notedIfForbidden(caller, action, node, caller.RequireNode(node, action))
}

// Authorize reports on an application if the caller may see or change what is private to it.
func (m *Manager) Authorize(ctx context.Context, caller auth.Caller, action string, id api.AppID) (api.App, error) {
	app, err := m.App(ctx, id)
	if err != nil {
		return app, err
	}
	err = do(ctx, m, func(state *machine.Machine) error { return state.Authorize(caller, action, &app) })
	return app, m.notedIfForbidden(caller, action, app.ID.String(), err)
}

// Manages reports whether Authorize would let the caller, and records nothing.
func (m *Manager) Manages(ctx context.Context, caller auth.Caller, app *api.App) bool {
	return do(ctx, m, func(state *machine.Machine) error { return state.Authorize(caller, "manage", app) }) == nil
}

// turnsPerUser bounds the events that one user has in the loop, so that a flood of theirs delays only themselves.
const turnsPerUser = 64

// turns makes a user's further calls wait.
type turns struct {
	mu     sync.Mutex
	byUser map[string]*line
}

type line struct {
	serving chan struct{}
	callers int
}

// take waits for a turn, which the caller must end.
func (t *turns) take(ctx context.Context, user string) (end func(), err error) {
	l := t.count(user, 1)
	select {
	case l.serving <- struct{}{}:
		return func() { <-l.serving; t.count(user, -1) }, nil
	case <-ctx.Done():
		t.count(user, -1)
		return nil, Interrupted(ctx)
	}
}

func (t *turns) count(user string, change int) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.byUser[user]
	if l == nil {
		l = &line{serving: make(chan struct{}, turnsPerUser)}
		t.byUser[user] = l
	}
	if l.callers += change; l.callers == 0 {
		delete(t.byUser, user)
	}
	return l
}

// SignIn returns the cookie for a browser whose user has shown a token.
func (m *Manager) SignIn(token, from string) (*http.Cookie, error) {
	if m.config.Tokens == nil {
		return nil, api.Errorf(api.CodeConflict, "this cluster is on one host, where nobody signs in")
	}
	caller, cookie, err := m.config.Tokens.SignIn(token)
	caller.From = from
	return cookie, m.noted(caller, "sign in", "", err)
}

// SignOut returns the cookie that ends a browser's session, or nil on one host.
func (m *Manager) SignOut() *http.Cookie {
	if m.config.Tokens == nil {
		return nil
	}
	return m.config.Tokens.SignOut()
}
