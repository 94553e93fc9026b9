package schedulers

// round is the scratch space of one call to Schedule.
type round struct {
	placed []Container
	// These looked as if they fitted, and did not.
	passedBranches []*branch
	passedAsks     []*Ask
}

// Schedule places containers until nothing more fits, or it has placed limit.
// A gang is never split for that. The result is valid until the next call.
func (e *Engine) Schedule(limit int) []Container {
	e.settle()
	e.admitMasters()
	clear(e.round.placed)
	e.round.placed = e.round.placed[:0]
	e.redeemHolds()
	for _, p := range e.partitions {
		e.fill(p, limit)
	}
	if e.since(e.lastReserved) >= reserveInterval && len(e.round.placed) < limit {
		e.lastReserved = e.now
		lifted := e.liftReservations()
		for _, p := range e.partitions {
			e.reserve(p, lifted)
			e.fill(p, limit)
		}
	}
	return e.round.placed
}

func (e *Engine) fill(p *Partition, limit int) {
	root := e.root.branches[p.index]
	for progress := false; len(e.round.placed) < limit && !p.free.empty(); {
		if ask := e.pick(root, p.largestRoom(), p.unfit); ask != nil {
			progress = e.serve(ask) || progress
			continue
		}
		// One user's containers can raise the limit of another, who was passed over.
		if !progress || !e.restorePassedOver() {
			break
		}
		progress = false
	}
	e.restorePassedOver()
}

// serve places an ask's next container, or its whole gang.
func (e *Engine) serve(ask *Ask) bool {
	if ask.Gang {
		return e.serveGang(ask)
	}
	n := e.choose(ask, true)
	if n != nil {
		e.place(ask, n)
	}
	return n != nil
}

func (e *Engine) place(ask *Ask, n *Node) {
	ask.waitingSince, n.partition.lastPlaced = e.now, e.now
	if ask.wants != nil {
		ask.spend(n)
	}
	e.round.placed = append(e.round.placed, e.occupy(ask, n, e.recount(ask, -1, 0)))
}

func (e *Engine) serveGang(ask *Ask) bool {
	p := ask.branch.partition
	if all := ask.Size.Times(ask.count); !ask.gangAllowed() || !all.Fits(p.mostFree()) {
		e.passOver(ask)
		return false
	}
	// The room is taken node by node, and given back before anything else can see that.
	var nodes []*Node
	unfit := p.unfit
	for p.unfit = nil; len(nodes) < ask.count; {
		n := e.choose(ask, false)
		if n == nil {
			break
		}
		n.used = n.used.Add(ask.Size)
		n.refresh()
		nodes = append(nodes, n)
	}
	p.unfit = unfit
	for _, n := range nodes {
		n.used = n.used.Sub(ask.Size)
		n.refresh()
	}
	if len(nodes) < ask.count {
		e.passOver(ask)
		return false
	}
	for _, n := range nodes {
		e.place(ask, n)
	}
	return true
}

// gangAllowed reports whether all of a gang fits its queues' maximums and its user's ceiling.
func (a *Ask) gangAllowed() bool {
	all := a.Size.Times(a.count)
	for b := a.leaf(); b != nil; b = b.parent {
		if !all.Fits(b.headroom()) {
			return false
		}
	}
	return a.gangFitsUser()
}

// pick descends from a queue's branch to the first ask that fits room and every limit on the way.
func (e *Engine) pick(b *branch, room Vector, unfit []Vector) *Ask {
	return e.pickBelow(b, room.Min(b.headroom()), unfit)
}

func (e *Engine) pickBelow(b *branch, room Vector, unfit []Vector) *Ask {
	search := probe[*branch]{room: room, unfit: unfit}
	for {
		child := b.children.first(&search)
		switch {
		case child == nil:
			return nil
		case child.kind != appBranch:
			if ask := e.pick(child, room, unfit); ask != nil {
				return ask
			}
		case b.crowd.rule != nil && child.parent.atLimit():
			// The user's limit fell since they were last looked at.
			child.parent.refreshPath()
			continue
		default:
			for _, ask := range child.asks {
				if ask.open() && search.admits(&ask.Size) {
					return ask
				}
			}
		}
		// Its least amounts came from different asks, or a limit further down was in the way.
		child.passedOver = true
		child.refreshPath()
		e.round.passedBranches = append(e.round.passedBranches, child)
	}
}

func (e *Engine) passOver(ask *Ask) {
	ask.passedOver = true
	ask.branch.refreshPath()
	e.round.passedAsks = append(e.round.passedAsks, ask)
}

// restorePassedOver reports whether there was anything to restore.
func (e *Engine) restorePassedOver() bool {
	r := &e.round
	if len(r.passedAsks)+len(r.passedBranches) == 0 {
		return false
	}
	for _, ask := range r.passedAsks {
		ask.passedOver = false
		ask.branch.refreshPath()
	}
	for _, b := range r.passedBranches {
		b.passedOver = false
		b.refreshPath()
	}
	r.passedAsks, r.passedBranches = nil, nil
	return true
}
