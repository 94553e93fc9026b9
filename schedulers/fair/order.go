package fair

import "github.com/heddle-rm/heddle/schedulers"

// The tiers of both fair orders.
const (
	belowMinimum = iota
	aboveMinimum
)

// byMemory is Hadoop's "fair": it weighs memory alone.
type byMemory struct{}

func (byMemory) Name() string { return "fair" }

func (byMemory) Rank(s *schedulers.Standing, _ *schedulers.Partition) schedulers.Rank {
	if s.Guarantee != (schedulers.Vector{}) {
		if rank, below := rankBelowMinimum(s, schedulers.Memory); below {
			return rank
		}
	}
	return schedulers.RankByWeight(aboveMinimum, float64(s.Used.MemoryMB), s.Weight)
}

// byDominantShare is Hadoop's "drf": it weighs whichever resource a sibling takes most of.
type byDominantShare struct{}

func (byDominantShare) Name() string { return "drf" }

func (byDominantShare) Rank(s *schedulers.Standing, p *schedulers.Partition) schedulers.Rank {
	if s.Guarantee != (schedulers.Vector{}) {
		if rank, below := rankBelowMinimum(s, p.Dominant(s.Used)); below {
			return rank
		}
	}
	return schedulers.RankByWeight(aboveMinimum, p.Fraction(s.Used), s.Weight)
}

// rankBelowMinimum orders the queues that have less than their minimum, or than
// they want if that is less, by the part they have. It goes by resource d if the
// minimum names it, and else by the first that it names.
func rankBelowMinimum(s *schedulers.Standing, d schedulers.Dimension) (schedulers.Rank, bool) {
	for other := range schedulers.Dimensions {
		if s.Guarantee.At(d) == 0 {
			d = other
		}
	}
	used := s.Used.At(d)
	owed := min(s.Guarantee.At(d), used+s.Pending.At(d))
	if used >= owed {
		return 0, false
	}
	return schedulers.RankOf(belowMinimum, float64(used)/float64(owed)), true
}

// byPriorityThenShare is the order when there is no file. Each user then has a queue
// of their own, so a priority puts only their own work behind.
type byPriorityThenShare struct{}

func (byPriorityThenShare) Name() string { return "drf" }

func (byPriorityThenShare) Rank(s *schedulers.Standing, p *schedulers.Partition) schedulers.Rank {
	const normal = 127
	return schedulers.RankByWeight(uint8(normal-min(max(s.Priority, -normal), normal)), p.Fraction(s.Used), s.Weight)
}

// orderParentFairly mends a parent that was given "fifo", which has no meaning among queues.
func orderParentFairly(q *schedulers.QueueSpec) {
	if !q.IsLeaf() && q.Order == (schedulers.ByArrival{}) {
		q.Order = byMemory{}
	}
}
