package schedulers

import "slices"

// plansCompared is how many nodes that could be cleared are compared, when none needs just one victim.
const plansCompared = 8

// rehearsal tries to make room for an ask by marking containers as doomed.
// Nothing of it lasts unless the ask then fits a node and every limit.
type rehearsal struct {
	*pass
	ask     *Ask
	donors  donors
	mayLose entitled
	masters bool
	taken   []unit
}

// perform holds room for the ask's next container or whole gang. Masters are taken only if nothing else will do.
func (r *rehearsal) perform() bool {
	earlier := len(r.holds)
	for _, r.masters = range []bool{false, true} {
		for len(r.holds)-earlier < r.ask.atOnce() && r.holdOne() {
			continue
		}
		if len(r.holds)-earlier == r.ask.atOnce() {
			r.commit()
			return true
		}
	}
	own := slices.Clone(r.holds[earlier:])
	r.cancelHolds(func(h *hold) bool { return slices.Contains(own, h) })
	r.restoreFrom(0)
	return false
}

func (r *rehearsal) commit() {
	for _, u := range r.taken {
		for _, c := range u {
			r.victims = append(r.victims, Victim{c, r.ask.App})
			r.donors.update(c.Ask.branch)
		}
	}
}

func (r *rehearsal) holdOne() bool {
	mark := len(r.taken)
	var n *Node
	if r.makeHeadroom() {
		n = r.makeRoom()
	}
	if n == nil {
		r.restoreFrom(mark)
		return false
	}
	// Every victim must be necessary. Those chosen last are the first to be spared.
	for i := len(r.taken) - 1; i >= mark; i-- {
		if r.taken[i].setDoomed(false); r.fits(n) && r.overLimit() == nil {
			r.taken = slices.Delete(r.taken, i, i+1)
		} else {
			r.taken[i].setDoomed(true)
		}
	}
	r.addHold(&hold{ask: r.ask, node: n, preempting: true})
	return true
}

func (r *rehearsal) fits(n *Node) bool { return r.ask.Size.Fits(n.futureRoom()) }

// overLimit returns the lowest queue whose maximum the ask would pass.
func (r *rehearsal) overLimit() *branch {
	for b := r.ask.leaf(); b != nil; b = b.parent {
		if !r.ask.Size.Fits(b.limit.Sub(b.staying()).Max(Vector{})) {
			return b
		}
	}
	return nil
}

// take dooms a container with all that must end with it, if their queues can spare them.
func (r *rehearsal) take(c Container) bool {
	u := r.register.unitOf(c)
	if u.setDoomed(true); !r.mayLose(c.Ask.branch) {
		u.setDoomed(false)
		return false
	}
	r.taken = append(r.taken, u)
	return true
}

func (r *rehearsal) restoreFrom(mark int) {
	for _, u := range r.taken[mark:] {
		u.setDoomed(false)
	}
	r.taken = r.taken[:mark]
}

// eachCandidate visits the containers that could be taken, best first, until visit returns false.
// Each is doomed during the visit only if visit takes it.
func (r *rehearsal) eachCandidate(visit func(Container) bool) {
	for ask := range r.donors.asks(r.masters) {
		for c := range r.register.newestFirst(ask.running, ofAsk) {
			if c.doomed || !c.Node.offering {
				continue
			}
			mark := len(r.taken)
			if !r.take(c) {
				break // the ask's other containers are the same size
			}
			if r.restoreFrom(mark); !visit(c) {
				return
			}
		}
	}
}

// makeHeadroom takes victims, on any node, from under each queue that is at its maximum.
func (r *rehearsal) makeHeadroom() bool {
	for full := r.overLimit(); full != nil; full = r.overLimit() {
		found := false
		r.eachCandidate(func(c Container) bool {
			found = c.Ask.branch.within(full) && r.take(c)
			return !found
		})
		if !found {
			return false
		}
	}
	return true
}

// makeRoom returns a node that the ask fits once the victims have ended, taking more if it must.
func (r *rehearsal) makeRoom() (best *Node) {
	if n := r.partition.free.first(&probe[*Node]{room: r.ask.Size.negated(), refuses: r.ask.excludes}); n != nil {
		return n
	}
	usable := func(n *Node) bool {
		return n.offering && n.partition == r.partition && !r.ask.excludes(n) && r.ask.Size.Fits(n.roomAfter(n.held))
	}
	for n := range r.partition.vacating {
		if r.fits(n) && usable(n) && (best == nil || n.id < best.id) {
			best = n
		}
	}
	if best != nil {
		return best
	}
	mark, tried, plans, fewest := len(r.taken), map[*Node]bool{}, 0, 0
	r.eachCandidate(func(c Container) bool {
		if tried[c.Node] || !usable(c.Node) {
			return true
		}
		tried[c.Node] = true
		r.effort++
		if cleared, cost := r.clear(c.Node); cleared {
			if plans++; best == nil || cost < fewest {
				best, fewest = c.Node, cost
			}
		}
		r.restoreFrom(mark)
		return plans < plansCompared && (best == nil || fewest > 1 && !c.Ask.Gang)
	})
	if best != nil {
		r.clear(best)
	}
	return best
}

// clear takes victims on one node until the ask fits there. It returns how many containers that ends.
func (r *rehearsal) clear(n *Node) (cleared bool, cost int) {
	for _, c := range r.donors.candidates(r.register.newestFirst(n.running, ofNode), r.masters) {
		if !c.doomed && r.take(c) {
			if cost += len(r.taken[len(r.taken)-1]); r.fits(n) {
				return true, cost
			}
		}
	}
	return false, cost
}
