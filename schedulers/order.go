package schedulers

import (
	"math"

	"github.com/heddle-rm/heddle/api"
)

// Order ranks siblings: the queues under a parent, or the apps in a leaf.
// The engine serves the lowest rank first, and the older sibling on a tie.
type Order interface {
	// Name is what the queue file calls the order.
	Name() string
	// Rank must depend on nothing but its arguments.
	Rank(s *Standing, p *Partition) Rank
}

// Standing is what an Order may know about a queue or an app.
type Standing struct {
	Used, Pending Vector
	// Guarantee is zero for an app, and Weight is 1.
	Guarantee Vector
	Weight    float64
	Priority  api.Priority
}

// Rank is a place in an Order.
type Rank uint64

// RankOf orders by tier, then by score, which must not be negative.
// It ignores the score's last bits, so that rounding noise decides no tie.
func RankOf(tier uint8, score float64) Rank {
	return Rank(tier)<<56 | Rank(math.Float64bits(score)<<1>>8)
}

// RankByWeight orders by use for each unit of weight, in the given tier.
// Siblings with no weight come in the next, so they get only what is left over.
func RankByWeight(tier uint8, use, weight float64) Rank {
	if weight == 0 {
		return RankOf(tier+1, use)
	}
	return RankOf(tier, use/weight)
}

// ByArrival serves the highest priority first, then the earliest submission.
type ByArrival struct{}

// Name implements Order.
func (ByArrival) Name() string { return "fifo" }

// Rank implements Order.
func (ByArrival) Rank(s *Standing, _ *Partition) Rank { return Rank(math.MaxInt32 - int64(s.Priority)) }
