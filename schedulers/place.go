package schedulers

// round is the scratch space of one call to Schedule.
type round struct {
	placed []*Container
	// passedOver lists the branches that looked as if they fitted, and did not.
	passedOver []*branch
}

// Schedule places containers until nothing more fits, or it has placed limit.
// The result is valid until the next call.
func (e *Engine) Schedule(limit int) []*Container {
	e.settle()
	clear(e.round.placed)
	e.round.placed = e.round.placed[:0]
	for _, p := range e.partitions {
		e.fill(p, limit)
	}
	return e.round.placed
}

func (e *Engine) fill(p *Partition, limit int) {
	root := e.root.branches[p.index]
	for progress := false; len(e.round.placed) < limit && !p.free.empty(); {
		ask := e.pick(root, p.largestRoom())
		if ask == nil {
			// One user's containers can raise the limit of another, who was passed over.
			if !progress || len(e.round.passedOver) == 0 {
				break
			}
			progress = false
			e.restorePassedOver()
		} else if n := p.nodeFor(ask.Size); n != nil {
			e.round.placed = append(e.round.placed, e.occupy(ask, n, e.recount(ask, ask.count-1)))
			progress = true
		} else {
			p.markUnfit(ask.Size)
		}
	}
	e.restorePassedOver()
}

// pick descends from a queue's branch to the first ask that fits room and every limit on the way.
func (e *Engine) pick(b *branch, room Vector) *Ask {
	search := probe[*branch]{room: room.Min(b.headroom()), unfit: b.partition.unfit}
	for {
		child := b.children.first(&search)
		switch {
		case child == nil:
			return nil
		case child.kind != appBranch:
			if ask := e.pick(child, search.room); ask != nil {
				return ask
			}
		case b.crowd.rule != nil && child.parent.atLimit():
			// The user's limit fell since they were last looked at.
			child.parent.refreshPath()
			continue
		default:
			for _, ask := range child.asks {
				if ask.count > 0 && search.admits(&ask.Size) {
					return ask
				}
			}
		}
		// Its least amounts came from different asks, or a limit further down was in the way.
		child.passedOver = true
		child.refreshPath()
		e.round.passedOver = append(e.round.passedOver, child)
	}
}

func (e *Engine) restorePassedOver() {
	for _, b := range e.round.passedOver {
		b.passedOver = false
		b.refreshPath()
	}
	clear(e.round.passedOver)
	e.round.passedOver = e.round.passedOver[:0]
}
