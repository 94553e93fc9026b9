package schedulers

import (
	"cmp"
	"slices"
	"time"
)

const (
	// reserveInterval is how often reservations are decided afresh, and how long an ask is overtaken before it gets one.
	reserveInterval = time.Second
	// At most one node in this many is reserved, in all and by one app. One always may be.
	nodesPerReservation    = 10
	nodesPerAppReservation = 20
	// reservePicks bounds the asks looked at each time, beyond those that had a reservation,
	// and newReservations the searches for a node.
	reservePicks    = 64
	newReservations = 8
)

// liftReservations cancels all reservations, and returns the nodes that each ask had.
func (e *Engine) liftReservations() map[*Ask][]*Node {
	lifted := map[*Ask][]*Node{}
	for _, h := range e.cancelHolds(func(h *hold) bool { return !h.preempting }) {
		lifted[h.ask] = append(lifted[h.ask], h.node)
	}
	return lifted
}

// reserve keeps nodes for the asks that are first in line and fit nowhere, so that smaller
// ones do not overtake them for ever. It goes by the present order: an ask keeps its lifted
// reservation only if it is still ahead of whatever could use the room.
func (e *Engine) reserve(p *Partition, lifted map[*Ask][]*Node) {
	defer e.restorePassedOver()
	root := e.root.branches[p.index]
	_, least := root.children.top()
	made, searches, byApp := 0, 0, map[*App]int{}
	for picks := reservePicks + len(e.holds) + len(p.nodes)/nodesPerReservation; picks > 0; picks-- {
		ask := e.pick(root, Unlimited, nil)
		if ask == nil || made >= max(1, len(p.nodes)/nodesPerReservation) {
			return
		}
		if e.serve(ask) || ask.delayed {
			continue
		}
		if !ask.Gang && ask.anywhere && ask.Size.Fits(least) {
			return // it is the smallest, so nothing can overtake it, and it takes the next free room
		}
		nodes := lifted[ask][:min(ask.atOnce(), len(lifted[ask]))]
		lifted[ask] = lifted[ask][len(nodes):]
		if byApp[ask.App] >= max(1, len(p.nodes)/nodesPerAppReservation) || ask.Gang && !e.gangMayHold(ask) {
			nodes = nil
		} else if len(nodes) == 0 && searches < newReservations && p.lastPlaced > ask.waitingSince && e.since(ask.waitingSince) >= reserveInterval {
			nodes = p.soonestFree(ask)
			searches++
		}
		if len(nodes) < ask.atOnce() {
			e.passOver(ask)
			continue
		}
		for _, n := range nodes {
			e.addHold(&hold{ask: ask, node: n})
		}
		made++
		byApp[ask.App]++
	}
}

// gangMayHold reports whether a gang fits its queue's share, and no other gang holds room.
func (e *Engine) gangMayHold(ask *Ask) bool {
	e.updateShares()
	return !e.gangHolds() && ask.gangAllowed() && ask.gangFitsShare()
}

func (ask *Ask) gangFitsShare() bool {
	leaf := ask.leaf()
	return leaf.fitsWithin(leaf.staying().Add(ask.Size.Times(ask.count)), leaf.share)
}

// soonestFree returns a node for each container that the ask places at once:
// first where there is room now, then where the least must end to make it.
func (p *Partition) soonestFree(ask *Ask) (chosen []*Node) {
	type option struct {
		node    *Node
		lacking float64
	}
	var options []option
	for n := range p.nodes {
		if n.offering && n.held == (Vector{}) && !ask.excludes(n) && ask.Size.Fits(n.roomAfter(Vector{})) {
			options = append(options, option{n, p.Fraction(ask.Size.Sub(n.room()).Max(Vector{}))})
		}
	}
	slices.SortFunc(options, func(a, b option) int {
		return cmp.Or(cmp.Compare(a.lacking, b.lacking), cmp.Compare(a.node.id, b.node.id))
	})
	taken := make([]Vector, len(options))
	for _, waitForAll := range []bool{false, true} {
		for i, o := range options {
			inUse := o.node.used
			if waitForAll {
				inUse = Vector{}
			}
			for len(chosen) < ask.atOnce() && ask.Size.Fits(o.node.roomAfter(inUse.Add(taken[i]))) {
				chosen, taken[i] = append(chosen, o.node), taken[i].Add(ask.Size)
			}
		}
	}
	return chosen
}
