package schedulers

import "math"

// updateShares works out each queue's share of the cluster. Placement does not
// read shares, so they are computed only when something asks for them.
func (e *Engine) updateShares() {
	e.settle()
	if !e.sharesStale {
		return
	}
	e.sharesStale = false
	for _, root := range e.root.branches {
		root.share = root.partition.Total.Min(root.limit)
		root.steadyShare = root.share
		root.divide(func(b *branch) *Vector { return &b.steadyShare }, func(*Queue) bool { return true })
		root.divide(func(b *branch) *Vector { return &b.share }, func(q *Queue) bool { return q.gate.running > 0 })
	}
}

// divide splits a queue's share among the children that compete, and so on down.
func (b *branch) divide(share func(*branch) *Vector, competes func(*Queue) bool) {
	var rivals []*branch
	for _, q := range b.queue.children {
		child := q.branches[b.partition.index]
		*share(child) = Vector{}
		if competes(q) {
			rivals = append(rivals, child)
		}
	}
	bids := make([]bid, len(rivals))
	for d := range Dimensions {
		if whole := share(b).At(d); whole > 0 && len(rivals) > 0 {
			for i, rival := range rivals {
				bids[i] = bid{weight: rival.Weight, floor: float64(rival.Guarantee.At(d)), cap: float64(min(whole, rival.limit.At(d)))}
			}
			for i, amount := range waterFill(float64(whole), bids) {
				share(rivals[i]).Set(d, amount)
			}
		}
	}
	for _, q := range b.queue.children {
		q.branches[b.partition.index].divide(share, competes)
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
	low, high, scale := 0.0, 0.0, 1.0
	if floors := sumAt(0); floors >= whole {
		scale = whole / floors
	} else {
		for _, b := range bids {
			if b.weight > 0 {
				high = max(high, b.cap/b.weight)
			}
		}
	}
	for high-low > high*1e-12 {
		if middle := (low + high) / 2; sumAt(middle) < whole {
			low = middle
		} else {
			high = middle
		}
	}
	amounts := make([]int64, len(bids))
	for i, b := range bids {
		amounts[i] = int64(math.Floor(b.at(high)*scale + 1e-6))
	}
	return amounts
}
