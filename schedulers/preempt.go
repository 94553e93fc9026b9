package schedulers

import (
	"cmp"
	"slices"
	"time"
)

const (
	// retryInterval is how long a leaf for which no victims were found waits before it searches again.
	retryInterval = 2 * time.Second
	// passEffort bounds one pass, in nodes and asks looked at. The next pass goes on from there.
	passEffort = 4000
)

// Victim is a container that must end, and the app that it makes room for.
type Victim struct {
	Container
	For *App
}

// Preempt chooses victims for the asks that are starved, and holds the room that they will free.
// The caller stops them, and releases each when it has ended.
func (e *Engine) Preempt() (victims []Victim) {
	if !e.preempts {
		return nil
	}
	e.settle()
	e.dropStaleHolds()
	// A starved queue goes before any reservation, and its own would hide that it is starved.
	reservations := e.cancelHolds(func(h *hold) bool { return !h.preempting })
	for _, p := range e.partitions {
		victims = append(victims, e.preemptIn(p)...)
	}
	taken := map[*Node]bool{}
	for _, h := range e.holds {
		taken[h.node] = true
	}
	gangLost := e.gangHolds() || slices.ContainsFunc(reservations, func(h *hold) bool { return h.ask.Gang && taken[h.node] })
	for _, h := range reservations {
		if !taken[h.node] && h.ask.count > h.ask.holds && (!h.ask.Gang || !gangLost) {
			e.addHold(h)
		}
	}
	return victims
}

// dropStaleHolds gives up room whose victims have all ended and which still cannot
// be used, as when a maximum was lowered meanwhile.
func (e *Engine) dropStaleHolds() {
	gangIsStale := false
	stale := func(h *hold) bool {
		usable := h.withinLimits(nil) && h.ask.Size.Fits(h.node.roomAfter(h.node.used))
		return h.preempting && !usable && len(h.node.partition.vacating) == 0
	}
	for _, h := range e.holds {
		gangIsStale = gangIsStale || h.ask.Gang && stale(h)
	}
	e.cancelHolds(func(h *hold) bool { return stale(h) || h.ask.Gang && gangIsStale })
}

func (e *Engine) preemptIn(p *Partition) []Victim {
	root := e.root.branches[p.index]
	if root.Pending.MemoryMB > 0 {
		e.updateShares()
	}
	var leaves, hungry []*branch
	root.eachLeaf(func(leaf *branch) {
		if leaves = append(leaves, leaf); leaf.queue.Spec.Preemption.enabled() {
			if e.clockHunger(leaf); leaf.Pending.MemoryMB > 0 && leaf.hunger.retryAt <= e.now {
				hungry = append(hungry, leaf)
			}
		}
	})
	if len(hungry) == 0 || p.Fraction(root.running()) <= e.options.PreemptionUtilization {
		return nil
	}
	slices.SortStableFunc(hungry, func(a, b *branch) int {
		return cmp.Compare(a.ratio(a.staying(), a.share), b.ratio(b.staying(), b.share))
	})
	pass := &pass{Engine: e, partition: p}
	others := newDonors(leaves)
	for _, leaf := range hungry {
		if pass.effort >= passEffort {
			break
		}
		fed := pass.feed(leaf, others, pass.fromOtherQueues)
		if leaf.queue.Spec.Preemption.AppAfter != Never && !leaf.queue.Spec.Preemption.Protected {
			fed = pass.feed(leaf, donors{{leaf: leaf}}, pass.fromOwnQueue) && fed
		}
		if !fed {
			leaf.hunger.retryAt = e.now + instant(retryInterval)
		}
	}
	return pass.victims
}

func (b *branch) eachLeaf(visit func(*branch)) {
	if b.kind == leafBranch {
		visit(b)
	}
	for _, child := range b.queue.children {
		child.branches[b.partition.index].eachLeaf(visit)
	}
}

// pass is one search for victims in one partition.
type pass struct {
	*Engine
	partition *Partition
	victims   []Victim
	effort    int
}

// verdict says whether an ask may preempt.
type verdict int

const (
	// sated means that neither it nor any ask behind it may.
	sated verdict = iota
	notThisAsk
	starved
)

// entitled says whether an app may lose what has just been marked as doomed.
type entitled func(victim *branch) bool

// feed makes room for a leaf's asks, in the leaf's order, for as long as they are starved.
// It reports false if it searched in vain.
func (p *pass) feed(leaf *branch, from donors, claim func(*Ask) (verdict, entitled)) (fed bool) {
	defer p.restorePassedOver()
	var hopeless []Vector
	for fed = true; p.effort < passEffort; p.effort++ {
		ask := p.pickBelow(leaf, leaf.limit, hopeless)
		if ask == nil {
			break
		}
		verdict, mayLose := claim(ask)
		if verdict == sated {
			break
		}
		if verdict == starved {
			r := &rehearsal{pass: p, ask: ask, donors: from, mayLose: mayLose}
			if r.perform() {
				continue
			}
			if fed = false; ask.anywhere && !ask.Gang {
				hopeless = append(hopeless, ask.Size)
			}
		}
		p.passOver(ask)
	}
	return fed
}

// fromOtherQueues is the claim of a leaf that has been below its guarantee or its share for too long.
func (p *pass) fromOtherQueues(ask *Ask) (verdict, entitled) {
	leaf := ask.leaf()
	if p.clockHunger(leaf); !p.passed(leaf.starvesAt()) {
		return sated, nil
	}
	if ask.Gang && (p.gangHolds() || !ask.gangFitsUser() || !ask.gangFitsShare()) {
		return notThisAsk, nil
	}
	// A queue above that has its share already must look among its own children.
	reach := leaf.parent
	for reach.parent != nil && !reach.keepsEntitlement() {
		reach = reach.parent
	}
	return starved, func(victim *branch) bool {
		b := victim.parent.parent
		if b == leaf || b.ratio(b.running(), b.Guarantee) <= 1+p.options.PreemptionMargin && p.options.PreemptionMargin > 0 {
			return false
		}
		for ; !leaf.within(b); b = b.parent {
			if !b.keepsEntitlement() {
				return false
			}
		}
		return b.within(reach)
	}
}

// within reports whether b is ancestor or lies below it.
func (b *branch) within(ancestor *branch) bool {
	for b != nil && b != ancestor {
		b = b.parent
	}
	return b != nil
}

// fromOwnQueue is the claim of an app against the others in its leaf.
func (p *pass) fromOwnQueue(ask *Ask) (verdict, entitled) {
	leaf, app := ask.leaf(), ask.branch
	rule, held := leaf.queue.Spec.Preemption, leaf.staying()
	if ask.Gang && (p.gangHolds() || !ask.gangFitsUser()) || p.since(ask.waitingSince) < rule.AppAfter {
		return notThisAsk, nil
	}
	if leaf.queue.Spec.Order == (ByArrival{}) {
		return p.byPriorityAndUserLimit(app, held)
	}
	// With no more apps than a whole, the part is never nothing, which would count as no claim.
	part := Percent(100 / float64(leaf.crowd.apps)).Of(held).Max(held.Min(everywhere(1)))
	switch {
	case leaf.ratio(app.staying(), part) >= rule.Threshold:
		return sated, nil
	case ask.Gang && !leaf.fitsWithin(app.staying().Add(ask.Size.Times(ask.count)), part):
		return notThisAsk, nil
	}
	return starved, func(victim *branch) bool { return victim != app && leaf.ratio(victim.staying(), part) >= 1 }
}

// byPriorityAndUserLimit lets priority count between users only where there is no user limit. With both, each could undo the other for ever.
func (p *pass) byPriorityAndUserLimit(app *branch, held Vector) (verdict, entitled) {
	user := app.parent
	rule := user.parent.crowd.rule
	hasPart := func(u *branch) bool { return p.partition.Fraction(u.staying()) >= u.partOf(held) }
	lacksPart := !hasPart(user)
	return starved, func(victim *branch) bool {
		if victim.parent == user || rule == nil || rule.Floor >= 1 {
			return victim.Priority < app.Priority
		}
		return lacksPart && hasPart(victim.parent)
	}
}
