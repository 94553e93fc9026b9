package schedulers

import "slices"

// gate is a limit on the running apps of one queue or one user. An app that is
// held back waits at one gate only, and is looked at again when that gate opens.
type gate struct {
	limit, running int
	// waiting is sorted by compareApps.
	waiting []*App
	// queue is nil for a user's gate.
	queue *Queue
}

func (g *gate) full() bool { return g.limit != NoAppLimit && g.running >= g.limit }

// gatesOf lists the gates that an app must pass: its user's, then its queues' from the leaf up.
func (e *Engine) gatesOf(app *App) []*gate {
	user := e.userGates[app.User]
	if user == nil {
		user = &gate{limit: e.plan.userMaxApps(app.User)}
		e.userGates[app.User] = user
	}
	gates := []*gate{user}
	for q := app.queue; q != nil; q = q.parent {
		gates = append(gates, &q.gate)
	}
	return gates
}

// tryAdmit admits an app, or has it wait at the first gate that is full.
func (e *Engine) tryAdmit(app *App) {
	if app.admitted {
		return
	}
	gates := e.gatesOf(app)
	if i := slices.IndexFunc(gates, (*gate).full); i >= 0 {
		app.blocker = gates[i]
		app.blocker.waiting = slices.Insert(app.blocker.waiting, app.placeInLine(), app)
		return
	}
	app.queue.holdBack(app.pending().negated())
	app.admitted = true
	e.activate(app)
}

// admitFrom lets in the apps that wait at the given gates, first in line first.
func (e *Engine) admitFrom(gates []*gate) {
	for {
		var next *App
		for _, g := range gates {
			if len(g.waiting) > 0 && !g.full() && (next == nil || compareApps(g.waiting[0], next) < 0) {
				next = g.waiting[0]
			}
		}
		if next == nil {
			return
		}
		next.stopWaiting()
		e.tryAdmit(next)
	}
}

func (a *App) placeInLine() int {
	i, _ := slices.BinarySearchFunc(a.blocker.waiting, a, compareApps)
	return i
}

func (a *App) stopWaiting() {
	if a.blocker != nil {
		i := a.placeInLine()
		a.blocker.waiting = slices.Delete(a.blocker.waiting, i, i+1)
		a.blocker = nil
	}
}

func (e *Engine) activate(app *App) {
	for _, g := range e.gatesOf(app) {
		g.running++
	}
	for _, b := range app.branches {
		app.queue.branches[b.partition.index].enter(b, app.User)
	}
	e.sharesStale = e.sharesStale || app.queue.gate.running == 1
}

func (e *Engine) deactivate(app *App) {
	for _, g := range e.gatesOf(app) {
		g.running--
	}
	for _, b := range app.branches {
		b.exit(app.User)
	}
	e.sharesStale = e.sharesStale || app.queue.gate.running == 0
}
