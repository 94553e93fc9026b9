package schedulers

import "slices"

// gate is a limit on the running apps of one queue or one user. An app that is
// held back waits at one gate only, and is looked at again when that gate opens.
type gate struct {
	limit, running int
	waiting        line
	// queue is nil for a user's gate.
	queue *Queue
}

func (g *gate) full() bool { return g.limit != NoAppLimit && g.running >= g.limit }

// line is apps in the order of admission.
type line []*App

func (l line) index(app *App) int {
	i, _ := slices.BinarySearchFunc(l, app, compareApps)
	return i
}

func (l *line) add(app *App) { *l = slices.Insert(*l, l.index(app), app) }

func (l *line) remove(app *App) {
	i := l.index(app)
	*l = slices.Delete(*l, i, i+1)
}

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

// join and leave move an app into and out of a leaf with all that it holds, at the stage that it has reached.
func (e *Engine) join(app *App, leaf *Queue) {
	app.queue = leaf
	e.tally(app, 1)
	switch app.stage {
	case active:
		for _, b := range app.branches {
			leaf.branches[b.partition.index].enter(b, app.User)
		}
		return
	case awaitingMasterRoom:
		leaf.masters.waiting.add(app)
		e.masterLines[leaf] = struct{}{}
	}
	leaf.holdBack(app.pending())
}

func (e *Engine) leave(app *App) {
	e.tally(app, -1)
	switch {
	case app.stage == active:
		for _, b := range app.branches {
			b.exit(app.User)
		}
		return
	case app.stage == awaitingMasterRoom:
		app.queue.masters.waiting.remove(app)
	case app.blocker != nil:
		app.blocker.waiting.remove(app)
		app.blocker = nil
	}
	app.queue.holdBack(app.pending().negated())
}

// tally counts an app in, or out, of every sum that goes by applications.
func (e *Engine) tally(app *App, sign int) {
	leaf := app.queue
	for q := leaf; q != nil; q = q.parent {
		q.apps += sign
	}
	if leaf.appsByUser[app.User] += sign; leaf.appsByUser[app.User] == 0 {
		delete(leaf.appsByUser, app.User)
	}
	if app.stage == atGates {
		return
	}
	for _, g := range e.gatesOf(app) {
		g.running += sign
	}
	e.sharesStale = e.sharesStale || leaf.gate.running <= 1
	if app.Master != (Vector{}) {
		e.mastersStale = true
		if app.stage == active {
			leaf.masters.count(app, sign)
		}
	}
}

func (q *Queue) holdBack(pending Vector) {
	for ; q != nil; q = q.parent {
		q.heldBack = q.heldBack.Add(pending)
	}
}

func (e *Engine) promote(app *App, stage admissionStage) {
	e.leave(app)
	app.stage = stage
	e.join(app, app.queue)
}

// tryAdmit lets an app past the gates, or has it wait at the first that is full.
func (e *Engine) tryAdmit(app *App) {
	if app.stage != atGates {
		return
	}
	gates := e.gatesOf(app)
	if i := slices.IndexFunc(gates, (*gate).full); i >= 0 {
		app.blocker = gates[i]
		app.blocker.waiting.add(app)
	} else if app.Master != (Vector{}) {
		e.promote(app, awaitingMasterRoom)
	} else {
		e.promote(app, active)
	}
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
		next.blocker.waiting.remove(next)
		next.blocker = nil
		e.tryAdmit(next)
	}
}
