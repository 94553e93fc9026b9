package schedulers

// branch is a node of the tree that placement descends. Each partition has its
// own: parent queues, then a leaf queue, then a user, then one of the user's apps.
//
// A branch sits in its parent's heap exactly while it has an ask that its own
// limit allows. So work that a limit holds costs placement nothing, and comes
// back with the refresh that follows whatever lifts the limit.
type branch struct {
	Standing
	parent    *branch
	partition *Partition
	// order ranks this branch among its siblings, and id settles ties.
	order Order
	id    uint32
	seat  seat
	kind  branchKind
	// passedOver keeps the branch out of its parent's heap for the rest of a round.
	passedOver bool

	children heap[*branch]
	// asks belong to an app's branch.
	asks []*Ask
	// limit is max, with the resources that are not counted made unlimited.
	limit Vector
	// crowd belongs to a leaf's branch, and tenant to a user's.
	crowd  *crowd
	tenant *tenant

	// held and doomed are the parts of Used that do not run yet, and that preemption is ending.
	held, doomed Vector

	// The rest belongs to a queue's branch.
	queue                   *Queue
	max, share, steadyShare Vector
	hunger                  hunger
}

type branchKind uint8

const (
	parentBranch branchKind = iota
	leafBranch
	userBranch
	appBranch
)

// charge adds to the amounts of b and of all above it, and repairs that path.
func (b *branch) charge(used, pending Vector) {
	for up := b; up != nil; up = up.parent {
		up.Used, up.Pending = up.Used.Add(used), up.Pending.Add(pending)
	}
	b.refreshPath()
}

func (b *branch) earmark(held, doomed Vector) {
	for ; b != nil; b = b.parent {
		b.held, b.doomed = b.held.Add(held), b.doomed.Add(doomed)
	}
}

func (b *branch) refreshPath() {
	for ; b != nil; b = b.parent {
		b.refresh()
	}
}

func (b *branch) headroom() Vector { return b.limit.Sub(b.Used).Max(Vector{}) }

// refresh gives b its right place in its parent's heap, or takes it out.
func (b *branch) refresh() {
	if b.parent == nil {
		return
	}
	switch b.kind {
	case appBranch:
		b.offer(b.leastAsk())
	case userBranch:
		b.refreshUser()
	case leafBranch:
		b.crowd.reconsider()
		fallthrough
	case parentBranch:
		_, least := b.children.top()
		if !least.Fits(b.headroom()) {
			least = nothing
		}
		b.offer(least)
	}
}

func (b *branch) offer(least Vector) {
	if least.MemoryMB == nothing.MemoryMB || b.passedOver {
		b.parent.children.drop(&b.seat)
		return
	}
	b.parent.children.put(member[*branch]{item: b, seat: &b.seat}, b.key(), least)
}

func (b *branch) key() key { return newKey(b.order.Rank(&b.Standing, b.partition), b.id) }

func (b *branch) leastAsk() Vector {
	least := nothing
	for _, ask := range b.asks {
		if ask.open() {
			least = least.Min(ask.Size)
		}
	}
	return least
}
