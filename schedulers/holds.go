package schedulers

import "slices"

// hold keeps room on a node for one container of an ask, until the room is free.
// It is charged to the node and the queues as if the container ran, so nothing
// else can take either the room or the headroom under a maximum.
type hold struct {
	ask  *Ask
	node *Node
	// preempting says that victims were chosen for it. Otherwise it is a reservation.
	preempting bool
}

func (e *Engine) addHold(h *hold) {
	e.holds = append(e.holds, h)
	e.chargeHold(h, 1)
	h.node.refresh()
}

func (e *Engine) chargeHold(h *hold, sign int) {
	size := h.ask.Size.Times(sign)
	h.node.held = h.node.held.Add(size)
	h.ask.branch.earmark(size, Vector{})
	h.ask.branch.charge(size, e.recount(h.ask, 0, sign))
}

// cancelHolds drops the holds that match, and returns them.
func (e *Engine) cancelHolds(match func(*hold) bool) (cancelled []*hold) {
	e.holds = slices.DeleteFunc(e.holds, func(h *hold) bool {
		if !match(h) {
			return false
		}
		e.chargeHold(h, -1)
		e.gainedRoom(h.node)
		cancelled = append(cancelled, h)
		return true
	})
	return cancelled
}

// redeemHolds turns into containers the holds whose room is free. A gang's go together or not at all.
func (e *Engine) redeemHolds() {
	if len(e.holds) == 0 {
		return
	}
	// taken and granted are what the holds that are ready will use of each node and queue.
	taken, granted := map[*Node]Vector{}, map[*branch]Vector{}
	ready, gangWaits := map[*hold]bool{}, false
	for _, h := range e.holds {
		if !h.withinLimits(granted) || !h.ask.Size.Fits(h.node.roomAfter(h.node.used.Add(taken[h.node]))) && !e.relocate(h) {
			gangWaits = gangWaits || h.ask.Gang
			continue
		}
		ready[h], taken[h.node] = true, taken[h.node].Add(h.ask.Size)
		for b := h.ask.leaf(); b != nil; b = b.parent {
			granted[b] = granted[b].Add(h.ask.Size)
		}
	}
	if len(ready) == 0 {
		return
	}
	for _, h := range e.cancelHolds(func(h *hold) bool { return ready[h] && (!h.ask.Gang || !gangWaits) }) {
		e.place(h.ask, h.node)
	}
}

// withinLimits goes by what really runs: the victims that make the headroom may not have ended.
func (h *hold) withinLimits(granted map[*branch]Vector) bool {
	for b := h.ask.leaf(); b != nil; b = b.parent {
		if !h.ask.Size.Fits(b.limit.Sub(b.running().Add(granted[b])).Max(Vector{})) {
			return false
		}
	}
	return true
}

// relocate moves a hold to a node that has the room now, if there is one.
func (e *Engine) relocate(h *hold) bool {
	p := h.ask.branch.partition
	if !h.ask.Size.Fits(p.largestRoom()) {
		return false
	}
	n := p.free.first(&probe[*Node]{room: h.ask.Size.negated(), refuses: h.ask.excludes})
	if n == nil {
		return false
	}
	h.node.held, n.held = h.node.held.Sub(h.ask.Size), n.held.Add(h.ask.Size)
	e.gainedRoom(h.node)
	h.node = n
	n.refresh()
	return true
}

// gangHolds reports whether some gang has holds. Only one may, or two could each keep half of what they need.
func (e *Engine) gangHolds() bool {
	return slices.ContainsFunc(e.holds, func(h *hold) bool { return h.ask.Gang })
}
