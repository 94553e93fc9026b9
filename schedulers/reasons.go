package schedulers

import (
	"fmt"
	"slices"

	"github.com/heddle-rm/heddle/api"
)

// Explainer says why apps wait. It is valid until the engine next changes.
type Explainer struct {
	engine *Engine
	// lines caches the order of each leaf's waiting apps, so that a page sorts it once.
	lines map[*branch][]key
}

// Explain returns an Explainer for the engine as it stands.
func (e *Engine) Explain() *Explainer {
	e.settle()
	return &Explainer{engine: e, lines: map[*branch][]key{}}
}

// Why returns what keeps an app from its next container, or nil if it wants none.
// What waiting cannot mend comes first.
func (x *Explainer) Why(app *App) *api.Reason {
	ask := app.nextAsk()
	if ask == nil {
		return nil
	}
	for _, check := range []func(*Ask) *api.Reason{x.neverFits, x.notAdmitted, x.noNodes, x.atMaximum, x.userHeld} {
		if reason := check(ask); reason != nil {
			return reason
		}
	}
	return x.noRoom(ask)
}

func (a *App) nextAsk() *Ask {
	for _, b := range a.branches {
		for _, ask := range b.asks {
			if ask.count > 0 {
				return ask
			}
		}
	}
	return nil
}

func (x *Explainer) resources(v Vector) *api.Resources {
	return new(x.engine.options.Extras.Resources(v))
}

// withSetting ends the message with what an operator would change.
func (x *Explainer) withSetting(reason *api.Reason, subject string) *api.Reason {
	if name := x.engine.plan.Setting; name != nil {
		reason.Setting = name(reason.Code, subject)
		reason.Message += " (" + reason.Setting + ")"
	}
	return reason
}

func (a *Ask) leaf() *branch { return a.App.queue.branches[a.branch.partition.index] }

func (x *Explainer) neverFits(ask *Ask) *api.Reason {
	p, size := ask.branch.partition, x.resources(ask.Size)
	if len(p.nodes) == 0 {
		return nil
	}
	if !p.couldHold(ask.Size) {
		largest := x.resources(p.largestNode())
		return &api.Reason{Code: api.ReasonTooBig, Ask: size, Limit: largest,
			Message: fmt.Sprintf("a container of %s fits no node; the largest has %s", size, largest)}
	}
	for b := ask.leaf(); b != nil; b = b.parent {
		if path, limit := b.queue.Spec.Path, x.resources(b.limit); !ask.Size.Fits(b.limit) {
			return x.withSetting(&api.Reason{Code: api.ReasonQueueMaximum, Queue: path, Ask: size, Limit: limit,
				Message: fmt.Sprintf("a container of %s can never fit queue %s, whose maximum is %s", size, path, limit)}, path)
		}
	}
	return nil
}

func (x *Explainer) notAdmitted(ask *Ask) *api.Reason {
	app, g := ask.App, ask.App.blocker
	if g == nil {
		return nil
	}
	reason := &api.Reason{Code: api.ReasonUserAppLimit, Position: app.placeInLine() + 1, Apps: new(g.limit), WaitingHelps: g.limit > 0}
	kind, subject := "user", app.User
	if g.queue != nil {
		kind, subject = "queue", g.queue.Spec.Path
		reason.Code, reason.Queue = api.ReasonQueueAppLimit, subject
	}
	reason.Message = fmt.Sprintf("number %d in line: %s %s may run %s at a time and runs %d",
		reason.Position, kind, subject, api.Count(g.limit, "app"), g.running)
	return x.withSetting(reason, subject)
}

func (x *Explainer) noNodes(ask *Ask) *api.Reason {
	switch p := ask.branch.partition; {
	case len(p.nodes) == 0:
		return &api.Reason{Code: api.ReasonNoNodes, Message: "the cluster has no nodes; start a heddle-nodemanager"}
	case p.offering == 0:
		return &api.Reason{Code: api.ReasonNoNodes, WaitingHelps: true,
			Message: fmt.Sprintf("no node is taking work (%s not in touch)", api.Count(len(p.nodes), "node"))}
	}
	return nil
}

func (x *Explainer) atMaximum(ask *Ask) *api.Reason {
	for b := ask.leaf(); b != nil; b = b.parent {
		// A maximum as large as the cluster is not what an operator would change.
		if ask.Size.Fits(b.headroom()) || b.partition.Total.Fits(b.limit) {
			continue
		}
		path, used, limit := b.queue.Spec.Path, x.resources(b.Used), x.resources(b.limit)
		return x.withSetting(&api.Reason{Code: api.ReasonQueueMaximum, Queue: path, WaitingHelps: true,
			Ask: x.resources(ask.Size), Used: used, Limit: limit,
			Message: fmt.Sprintf("queue %s holds %s, and its maximum is %s", path, used, limit)}, path)
	}
	return nil
}

func (x *Explainer) userHeld(ask *Ask) *api.Reason {
	u, p := ask.branch.parent, ask.branch.partition
	if u.parent.crowd.rule == nil || !u.atLimit() || u.userLimit() >= 1 {
		return nil
	}
	path, used := ask.App.Queue(), x.resources(u.Used)
	limit := x.resources(Percent(100 * u.userLimit()).Of(p.Total).Max(p.uncounted))
	return x.withSetting(&api.Reason{Code: api.ReasonUserShare, Queue: path, WaitingHelps: true,
		Ask: x.resources(ask.Size), Used: used, Limit: limit,
		Message: fmt.Sprintf("user %s holds %s of queue %s, where one user's limit is %s", ask.App.User, used, path, limit)}, path)
}

func (x *Explainer) noRoom(ask *Ask) *api.Reason {
	reason := &api.Reason{Code: api.ReasonNoRoom, Queue: ask.App.Queue(), WaitingHelps: true,
		Ask: x.resources(ask.Size), Position: x.position(ask)}
	reason.Message = fmt.Sprintf("number %d in line in %s: no node has %s free", reason.Position, reason.Queue, reason.Ask)
	return reason
}

// position is the app's place among those of its leaf that want a container.
func (x *Explainer) position(ask *Ask) int {
	compare := func(a, b key) int { return int(b.borrow(a)) - int(a.borrow(b)) }
	leaf := ask.leaf()
	line, cached := x.lines[leaf]
	if !cached {
		for _, user := range leaf.children.members {
			for _, app := range user.group.members {
				line = append(line, app.item.key())
			}
		}
		slices.SortFunc(line, compare)
		x.lines[leaf] = line
	}
	ahead, _ := slices.BinarySearchFunc(line, ask.branch.key(), compare)
	return ahead + 1
}
