package schedulers

import (
	"cmp"
	"slices"
)

// AskSpec describes containers that are alike.
type AskSpec struct {
	Size Vector
	// Label is that of the nodes to run on. When empty it is the queue's default.
	Label string
	// Gang places all the containers at once, or none.
	Gang bool
	// Master marks the application master, whose end ends the app's other containers.
	Master bool
	// Hosts and Racks are preferred for a while. Exclude lists hosts, racks and node ids that are never used.
	Hosts, Racks, Exclude []string
	// Turn orders an app's asks: the lowest is served first.
	Turn int32
}

// Ask is a number of containers that an app wants.
type Ask struct {
	branch *branch
	// count includes holds, the containers whose room is being kept for them.
	count, holds int
	// passedOver and delayed keep the ask out of the heaps: for the rest of a round, or while it waits for locality.
	passedOver, delayed bool
	// anywhere says that every node of the partition is as good as another.
	anywhere bool
	// waitingSince is when it last got a container, or began to want one.
	waitingSince instant
	running      chain
	// live is the length of running, and number holds while that is not zero.
	live   int
	number askNumber

	App *App
	// Tag is the caller's, to tell its asks apart.
	Tag int
	AskSpec
	locality
}

// Count is how many containers are still wanted.
func (a *Ask) Count() int { return a.count }

// open reports whether placement may pick the ask.
func (a *Ask) open() bool { return a.count > a.holds && !a.passedOver && !a.delayed }

// atOnce is how many containers one placement makes.
func (a *Ask) atOnce() int {
	if a.Gang {
		return a.count
	}
	return 1
}

// mostDemand saturates what one ask adds to the sums of pending resources.
var mostDemand = everywhere(1 << 40)

func (a *Ask) demand() Vector { return a.Size.Times(a.count - a.holds).Min(mostDemand) }

func (a *Ask) leaf() *branch { return a.App.queue.branches[a.branch.partition.index] }

// NewAsk returns an ask for no containers yet. Those of one turn are served in the order made.
func (e *Engine) NewAsk(app *App, spec AskSpec) *Ask {
	spec.Label = cmp.Or(spec.Label, app.queue.Spec.Labels.Default)
	p := e.partition(spec.Label)
	i := slices.IndexFunc(app.branches, func(b *branch) bool { return b.partition == p })
	if i < 0 {
		i = len(app.branches)
		b := &branch{kind: appBranch, partition: p, id: app.Seq, Standing: Standing{Weight: 1, Priority: app.Priority, IsApp: true}}
		app.branches = append(app.branches, b)
		if app.stage == active {
			app.queue.branches[p.index].enter(b, app.User)
		}
	}
	ask := &Ask{AskSpec: spec, App: app, branch: app.branches[i]}
	e.Shun(ask, nil)
	at := len(ask.branch.asks)
	for at > 0 && ask.branch.asks[at-1].Turn > spec.Turn {
		at--
	}
	ask.branch.asks = slices.Insert(ask.branch.asks, at, ask)
	return ask
}

// DropAsk forgets an ask that has no containers and will want no more.
func (e *Engine) DropAsk(ask *Ask) {
	e.SetCount(ask, 0)
	ask.branch.asks = slices.DeleteFunc(ask.branch.asks, func(other *Ask) bool { return other == ask })
}

// SetCount changes how many more containers an ask wants.
func (e *Engine) SetCount(ask *Ask, count int) {
	if count == ask.count {
		return
	}
	if ask.holds > 0 && (ask.holds > count || ask.Gang) {
		e.cancelHolds(func(h *hold) bool { return h.ask == ask && (ask.holds > count || ask.Gang) })
	}
	if ask.count == 0 {
		ask.waitingSince, ask.missedSince = e.now, 0
	}
	if count == 0 && ask.delayed {
		e.wake(ask)
	}
	pending := e.recount(ask, count-ask.count, 0)
	ask.branch.charge(Vector{}, pending)
	if ask.branch.parent == nil {
		ask.App.queue.holdBack(pending)
	}
}

// recount returns the change in demand, which the caller must charge.
func (e *Engine) recount(ask *Ask, count, holds int) Vector {
	before := ask.demand()
	e.pendingContainers += count
	ask.count, ask.holds = ask.count+count, ask.holds+holds
	return ask.demand().Sub(before)
}
