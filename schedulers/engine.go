// Package schedulers is the one scheduling engine, and the Policy interface
// through which FIFO, Fair and Capacity steer it.
//
// The engine reads no clock, does no I/O and takes no lock: one goroutine owns
// it. The same calls in the same order give the same placements.
package schedulers

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Engine shares nodes among applications.
type Engine struct {
	options Options
	policy  Policy
	plan    *Plan

	root   *Queue
	queues map[string]*Queue
	// draining holds the leaves that only their remaining apps keep alive.
	draining  map[string]*Queue
	nextQueue uint32

	apps      map[uint32]*App
	userGates map[string]*gate
	// pendingContainers counts what all asks still want.
	pendingContainers int

	// partitions[0] holds the nodes without a label.
	partitions []*Partition
	nextNode   uint32
	register   register

	// entitlementsStale and sharesStale defer work that follows a change to the
	// tree or the cluster's size, so that a burst of changes pays for it once.
	entitlementsStale, sharesStale bool

	// masterLines lists the leaves where masters wait, to be looked at again once mastersStale.
	masterLines  map[*Queue]struct{}
	mastersStale bool

	// holds is oldest first.
	holds []*hold
	// delayed lists the asks that wait for locality. None is due before nextWake.
	delayed map[*Ask]struct{}
	// preempts says that some queue may.
	preempts bool

	origin                      time.Time
	now, nextWake, lastReserved instant

	round round
}

// New returns an engine with no nodes and no applications.
func New(policy Policy, options Options) *Engine {
	e := &Engine{options: options, apps: map[uint32]*App{}, delayed: map[*Ask]struct{}{}, now: 1}
	e.SetPolicy(policy)
	e.partition("")
	return e
}

// SetPolicy builds the new policy's tree and moves every app across with its
// containers. Nothing stops: an app whose leaf is gone drains where it was.
func (e *Engine) SetPolicy(policy Policy) {
	apps := e.appsOldestFirst()
	e.cancelHolds(func(h *hold) bool { return !h.preempting })
	for _, app := range apps {
		e.leave(app)
	}
	e.policy, e.plan = policy, policy.Plan()
	e.queues, e.draining, e.userGates, e.nextQueue = map[string]*Queue{}, map[string]*Queue{}, map[string]*gate{}, 0
	e.masterLines, e.preempts = map[*Queue]struct{}{}, false
	e.root = e.addDeclared(nil, e.plan.Root)
	for _, p := range e.partitions {
		p.setMemoryOnly(e.plan.MemoryOnly)
	}
	// Those already past the gates stay so, and must be counted before any other is considered.
	for _, app := range apps {
		e.join(app, e.shelter(app.queue.Spec.Path))
	}
	slices.SortFunc(apps, compareApps)
	for _, app := range apps {
		e.tryAdmit(app)
	}
}

func (e *Engine) appsOldestFirst() []*App {
	return slices.SortedFunc(maps.Values(e.apps), func(a, b *App) int { return cmp.Compare(a.Seq, b.Seq) })
}

// settle brings entitlements up to date with the tree and the cluster's size.
func (e *Engine) settle() {
	if !e.entitlementsStale {
		return
	}
	e.entitlementsStale, e.sharesStale = false, true
	for _, p := range e.partitions {
		whole := Entitlement{Spec: e.root.Spec, Guarantee: p.Total, Max: e.root.Spec.Claim.Max.Of(p.Total), Weight: 1}
		e.entitle(p, e.root, whole)
		p.resized = false
	}
}

func (e *Engine) entitle(p *Partition, q *Queue, own Entitlement) {
	b := q.branches[p.index]
	b.Guarantee, b.Weight, b.max = own.Guarantee, own.Weight, own.Max
	b.limit = own.Max.Max(p.uncounted)
	if q.Spec.IsLeaf() {
		b.refreshMembers(p.resized)
	} else {
		own.Max = b.reach()
		for i, child := range e.entitleChildren(p, q, own) {
			e.entitle(p, q.children[i], child)
		}
	}
	b.refresh()
}

// entitleChildren asks the policy, except about draining queues, which it does
// not know. Those get an average part, so that their apps can finish.
func (e *Engine) entitleChildren(p *Partition, q *Queue, own Entitlement) []Entitlement {
	children := make([]Entitlement, len(q.children))
	known := 0
	for i, child := range q.children {
		children[i].Spec = child.Spec
		if !child.draining {
			known++
		}
	}
	e.policy.Entitle(p, own, children[:known])
	weight := 0.0
	for _, child := range children[:known] {
		weight += child.Weight / float64(known)
	}
	for i := known; i < len(children); i++ {
		children[i].Max, children[i].Weight = Unlimited, cmp.Or(weight, 1)
	}
	return children
}
