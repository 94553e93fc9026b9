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
	IsApp     bool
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

// ByShare serves first those below their guarantee, by the part of it that they
// have, and then whoever uses least for their weight.
type ByShare struct {
	// Dominant weighs whichever resource a sibling takes most of, and not memory alone.
	Dominant bool
	// SizeBased gives an app more weight the more memory it wants.
	SizeBased bool
}

// Name implements Order.
func (o ByShare) Name() string {
	if o.Dominant {
		return "drf"
	}
	return "fair"
}

// Rank implements Order.
func (o ByShare) Rank(s *Standing, p *Partition) Rank {
	const belowGuarantee, aboveGuarantee = 0, 1
	if s.Guarantee != (Vector{}) {
		// A queue that wants less than its guarantee is owed only what it wants.
		d := p.yardstick(s.Used, s.Guarantee, o.Dominant)
		if used, owed := s.Used.At(d), min(s.Guarantee.At(d), s.Used.At(d)+s.Pending.At(d)); used < owed {
			return RankOf(belowGuarantee, float64(used)/float64(owed))
		}
	}
	use, weight := float64(s.Used.MemoryMB), s.Weight
	if o.Dominant {
		use = p.Fraction(s.Used)
	}
	if o.SizeBased && s.IsApp {
		weight = math.Log2(1 + float64(s.Used.MemoryMB+s.Pending.MemoryMB))
	}
	return RankByWeight(aboveGuarantee, use, weight)
}

// yardstick is the resource by which use is compared with a guarantee: memory or the
// dominant one, or the first that the guarantee names if it has none of that.
func (p *Partition) yardstick(used, guarantee Vector, dominant bool) Dimension {
	d := Memory
	if dominant {
		d = p.dominant(used)
	}
	for other := range Dimensions {
		if guarantee.At(d) == 0 {
			d = other
		}
	}
	return d
}
