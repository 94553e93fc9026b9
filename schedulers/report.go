package schedulers

import (
	"strings"

	"github.com/heddle-rm/heddle/api"
)

// Totals sums up the cluster.
type Totals struct {
	Capacity, Used, Pending, Held                 Vector
	Containers, PendingContainers, HeldContainers int
	MemoryOnly                                    bool
}

// Totals returns the sums over all partitions.
func (e *Engine) Totals() Totals {
	totals := Totals{Pending: e.root.pending(), Containers: e.register.tenancies.count(), PendingContainers: e.pendingContainers, HeldContainers: len(e.holds), MemoryOnly: e.plan.MemoryOnly}
	for _, b := range e.root.branches {
		totals.Capacity = totals.Capacity.Add(b.partition.Total)
		totals.Used, totals.Held = totals.Used.Add(b.running()), totals.Held.Add(b.held)
	}
	return totals
}

// Queues reports on the tree, each parent before its children.
func (e *Engine) Queues() api.QueueList {
	e.updateShares()
	list := api.QueueList{
		Total:  e.options.Extras.Resources(e.Totals().Capacity),
		Queues: make([]api.Queue, 0, len(e.queues)+len(e.draining)),
	}
	var visit func(q *Queue, depth int)
	visit = func(q *Queue, depth int) {
		list.Queues = append(list.Queues, e.reportQueue(q, depth))
		for _, child := range q.children {
			visit(child, depth+1)
		}
	}
	visit(e.root, 0)
	return list
}

// Lineage reports on an app's leaf and each queue above it.
func (e *Engine) Lineage(app *App) (queues []api.Queue) {
	e.updateShares()
	for q := app.queue; q != nil; q = q.parent {
		queues = append(queues, e.reportQueue(q, strings.Count(q.Spec.Path, ".")))
	}
	return queues
}

func (e *Engine) reportQueue(q *Queue, depth int) api.Queue {
	sum := func(amount func(*branch) Vector) api.Resources {
		var total Vector
		for _, b := range q.branches {
			total = total.Add(amount(b))
		}
		return e.options.Extras.Resources(total)
	}
	report := api.Queue{
		Path: q.Spec.Path, Depth: depth, Leaf: q.Spec.IsLeaf(), State: api.QueueRunning, Dynamic: q.dynamic,
		Order: q.Spec.Order.Name(), Weight: q.branches[0].Weight,
		Guarantee:   sum(func(b *branch) Vector { return b.Guarantee }),
		Share:       sum(func(b *branch) Vector { return b.share }),
		SteadyShare: sum(func(b *branch) Vector { return b.steadyShare }),
		Max:         sum((*branch).reach),
		Used:        sum((*branch).running),
		Held:        sum(func(b *branch) Vector { return b.held }),
		Pending:     e.options.Extras.Resources(q.pending()),
		RunningApps: q.gate.running, WaitingApps: q.apps - q.gate.running,
	}
	if (route{from: q}).anyAbove(func(spec *QueueSpec) bool { return spec.Stopped }) {
		report.State = api.QueueStopped
	}
	if q.draining {
		report.State = api.QueueDraining
	}
	if q.gate.limit != NoAppLimit {
		report.MaxRunningApps = new(q.gate.limit)
	}
	return report
}

// reach is the most that a queue could hold, given its parents and the cluster's size.
func (b *branch) reach() Vector {
	reach := b.partition.Total
	for ; b != nil; b = b.parent {
		reach = reach.Min(b.max)
	}
	return reach
}

func (q *Queue) pending() Vector {
	pending := q.heldBack
	for _, b := range q.branches {
		pending = pending.Add(b.Pending).Add(b.held)
	}
	return pending
}
