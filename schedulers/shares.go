package schedulers

import "math"

// updateShares works out each queue's share of the cluster. Placement does not
// read shares, so they are computed only when something asks for them.
func (e *Engine) updateShares() {
	e.settle()
	if !e.sharesStale {
		return
	}
	e.sharesStale, e.mastersStale = false, true
	for _, root := range e.root.branches {
		root.share = root.partition.Total.Min(root.limit)
		root.steadyShare = root.share
		root.divide(func(b *branch) *Vector { return &b.steadyShare }, func(b *branch) Vector { return b.limit })
		wanted := map[*branch]Vector{}
		root.want(wanted, e.plan.SharesFollowDemand)
		root.divide(func(b *branch) *Vector { return &b.share }, func(b *branch) Vector { return wanted[b] })
	}
}

// want records the most that a queue competes for: nothing if it is idle, and else
// its maximum, or what it and those below it can use if shares follow demand.
func (b *branch) want(wanted map[*branch]Vector, followDemand bool) Vector {
	if b.queue.gate.running == 0 || b.partition.index > 0 && b.Used == (Vector{}) && b.Pending == (Vector{}) {
		return Vector{}
	}
	var demand Vector
	if b.kind == leafBranch {
		demand = b.Used.Add(b.Pending)
	}
	for _, q := range b.queue.children {
		demand = demand.Add(q.branches[b.partition.index].want(wanted, followDemand)).Min(Unlimited)
	}
	if wanted[b] = b.limit; followDemand {
		wanted[b] = demand.Min(b.limit)
	}
	return wanted[b]
}

// divide splits a queue's share among its children, none getting more than its cap, and so on down.
func (b *branch) divide(share func(*branch) *Vector, capOf func(*branch) Vector) {
	var rivals []*branch
	for _, q := range b.queue.children {
		child := q.branches[b.partition.index]
		if *share(child) = (Vector{}); capOf(child) != (Vector{}) {
			rivals = append(rivals, child)
		}
	}
	bids := make([]bid, len(rivals))
	for d := range Dimensions {
		if whole := share(b).At(d); whole > 0 && len(rivals) > 0 {
			for i, rival := range rivals {
				bids[i] = bid{weight: rival.Weight, floor: float64(rival.Guarantee.At(d)), cap: float64(min(whole, capOf(rival).At(d)))}
			}
			for i, amount := range waterFill(float64(whole), bids) {
				share(rivals[i]).Set(d, amount)
			}
		}
	}
	for _, q := range b.queue.children {
		q.branches[b.partition.index].divide(share, capOf)
	}
}

// bid is one rival's terms for one resource.
type bid struct{ weight, floor, cap float64 }

func (b bid) at(level float64) float64 { return min(max(b.weight*level, b.floor), b.cap) }

// waterFill divides whole fairly: there is one level, and each bid gets its weight
// times that level, held between its floor and its cap. Floors that add up to more
// than the whole shrink in proportion.
func waterFill(whole float64, bids []bid) []int64 {
	sumAt := func(level float64) (sum float64) {
		for _, b := range bids {
			sum += b.at(level)
		}
		return sum
	}
	amounts := make([]int64, len(bids))
	low, high, floors := 0.0, 0.0, 0.0
	for _, b := range bids {
		floors += b.floor
	}
	if floors > whole && sumAt(0) >= whole {
		// As weights, floors keep their proportions; nobody gets more than its own floor.
		for i, b := range bids {
			bids[i] = bid{weight: b.floor, cap: min(b.floor, b.cap)}
		}
	}
	for _, b := range bids {
		if b.weight > 0 {
			high = max(high, b.cap/b.weight)
		}
	}
	if sumAt(0) >= whole {
		high = 0
	}
	for high-low > high*1e-12 {
		if middle := (low + high) / 2; sumAt(middle) < whole {
			low = middle
		} else {
			high = middle
		}
	}
	for i, b := range bids {
		amounts[i] = int64(math.Floor(b.at(high) + 1e-6))
	}
	return amounts
}
