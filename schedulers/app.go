package schedulers

import (
	"cmp"
	"slices"

	"github.com/heddle-rm/heddle/api"
)

// AppSpec is what the engine knows about an application.
type AppSpec struct {
	// Seq is unique, and lower for an earlier application.
	Seq      uint32
	User     string
	Priority api.Priority
}

// App is a live application.
type App struct {
	AppSpec
	queue *Queue
	// branches has one entry for each partition that the app asks of.
	branches []*branch
	// admitted says that no limit on running apps holds this one back. Until
	// then it waits at blocker, and its branches are not in the tree.
	admitted bool
	blocker  *gate
}

// Queue is the path of the app's leaf.
func (a *App) Queue() string { return a.queue.Spec.Path }

// Admitted reports whether the app has passed the limits on running applications.
func (a *App) Admitted() bool { return a.admitted }

// Used is what the app's containers hold.
func (a *App) Used() (used Vector) {
	for _, b := range a.branches {
		used = used.Add(b.Used)
	}
	return used
}

func (a *App) pending() (pending Vector) {
	for _, b := range a.branches {
		pending = pending.Add(b.Pending)
	}
	return pending
}

// compareApps is the order of admission: priority, then age.
func compareApps(a, b *App) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Seq, b.Seq))
}

// Submit places an application in a queue, or refuses it and changes nothing.
// A cluster admin passes every queue's ACL.
func (e *Engine) Submit(spec AppSpec, applicant Applicant, admin bool) (*App, error) {
	path, err := e.policy.Place(applicant)
	if err != nil {
		return nil, err
	}
	r, err := e.routeTo(path)
	if err != nil {
		return nil, err
	}
	if !admin && !r.anyAbove(func(q *QueueSpec) bool {
		return q.Submit.Admits(applicant.User, applicant.Groups) || q.Administer.Admits(applicant.User, applicant.Groups)
	}) {
		return nil, api.Errorf(api.CodeForbidden, "user %s may not submit to queue %s", applicant.User, path)
	}
	return e.add(&App{AppSpec: spec}, e.follow(r)), nil
}

// Restore brings back an application after a restart, whether or not its queue
// still exists. Restore those that had started first: they skip admission.
func (e *Engine) Restore(spec AppSpec, path string, started bool) *App {
	return e.add(&App{AppSpec: spec, admitted: started}, e.shelter(path))
}

func (e *Engine) add(app *App, leaf *Queue) *App {
	e.apps[app.Seq] = app
	e.join(app, leaf)
	e.tryAdmit(app)
	return app
}

// Remove forgets an application, whose containers must have been released.
func (e *Engine) Remove(app *App) {
	for _, b := range app.branches {
		for _, ask := range b.asks {
			e.SetCount(ask, 0)
		}
	}
	freed := e.gatesOf(app)
	e.leave(app)
	delete(e.apps, app.Seq)
	e.admitFrom(freed)
	if g := e.userGates[app.User]; g.running == 0 && len(g.waiting) == 0 {
		delete(e.userGates, app.User)
	}
}

// join and leave move an app into and out of a leaf with all that it holds.
func (e *Engine) join(app *App, leaf *Queue) {
	app.queue = leaf
	for q := leaf; q != nil; q = q.parent {
		q.apps++
	}
	if app.admitted {
		e.activate(app)
	} else {
		leaf.holdBack(app.pending())
	}
}

func (e *Engine) leave(app *App) {
	for q := app.queue; q != nil; q = q.parent {
		q.apps--
	}
	if app.admitted {
		e.deactivate(app)
	} else {
		app.queue.holdBack(app.pending().negated())
		app.stopWaiting()
	}
}

func (q *Queue) holdBack(pending Vector) {
	for ; q != nil; q = q.parent {
		q.heldBack = q.heldBack.Add(pending)
	}
}

// AskSpec describes containers that are alike.
type AskSpec struct {
	Size Vector
}

// Ask is a number of containers that an app wants.
type Ask struct {
	AskSpec
	App    *App
	branch *branch
	count  int
}

// Count is how many containers are still wanted.
func (a *Ask) Count() int { return a.count }

// mostDemand saturates what one ask adds to the sums of pending resources.
var mostDemand = everywhere(1 << 40)

func (a *Ask) demand() Vector { return a.Size.Times(a.count).Min(mostDemand) }

// NewAsk returns an ask for no containers yet. An app's asks are served in the order made.
func (e *Engine) NewAsk(app *App, spec AskSpec) *Ask {
	p := e.partitions[0]
	i := slices.IndexFunc(app.branches, func(b *branch) bool { return b.partition == p })
	if i < 0 {
		i = len(app.branches)
		b := &branch{kind: appBranch, partition: p, id: app.Seq, Standing: Standing{Weight: 1, Priority: app.Priority}}
		app.branches = append(app.branches, b)
		if app.admitted {
			app.queue.branches[p.index].enter(b, app.User)
		}
	}
	ask := &Ask{AskSpec: spec, App: app, branch: app.branches[i]}
	ask.branch.asks = append(ask.branch.asks, ask)
	return ask
}

// SetCount changes how many more containers an ask wants.
func (e *Engine) SetCount(ask *Ask, count int) {
	if count == ask.count {
		return
	}
	pending := e.recount(ask, count)
	ask.branch.charge(Vector{}, pending)
	if ask.branch.parent == nil {
		ask.App.queue.holdBack(pending)
	}
}

// recount returns the change in demand, which the caller must charge.
func (e *Engine) recount(ask *Ask, count int) Vector {
	before := ask.demand()
	e.pendingContainers += count - ask.count
	ask.count = count
	return ask.demand().Sub(before)
}
