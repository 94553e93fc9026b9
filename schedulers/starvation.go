package schedulers

import "time"

// hunger is how long a leaf has gone without what it is owed in one partition.
type hunger struct {
	belowGuarantee, belowShare instant
	// retryAt puts off the next search for victims after one that found none.
	retryAt instant
}

// running is what really runs: Used without the holds.
func (b *branch) running() Vector { return b.Used.Sub(b.held) }

// staying is what the branch will hold once the victims have ended and the holds are redeemed.
func (b *branch) staying() Vector { return b.Used.Sub(b.doomed) }

// weighsAll reports whether a queue is judged by every resource, and not by memory alone.
func (b *branch) weighsAll() bool {
	order, byShare := b.order.(ByShare)
	return !byShare || order.Dominant
}

// weighed zeroes the resources that a queue is not judged by.
func (b *branch) weighed(v Vector) Vector {
	if !b.weighsAll() {
		return Vector{MemoryMB: v.MemoryMB}
	}
	return v.Sub(b.partition.uncounted).Max(Vector{})
}

// ratio is how many times over v reaches the target in the resource where it is furthest along.
// Any use is infinitely over a target of nothing.
func (b *branch) ratio(v, target Vector) (ratio float64) {
	const overNothing = 1e18
	if target = b.weighed(target); target == (Vector{}) {
		return overNothing
	}
	for d := range Dimensions {
		if target.At(d) > 0 {
			ratio = max(ratio, float64(v.At(d))/float64(target.At(d)))
		}
	}
	return ratio
}

func (b *branch) fitsWithin(v, target Vector) bool { return b.weighed(v).Fits(target) }

// shortOfGuarantee counts a guarantee only as far as the cluster can honour it.
func (b *branch) shortOfGuarantee() bool {
	owed, staying := b.Guarantee.Min(b.share), b.staying()
	d := b.partition.yardstick(staying, owed, b.weighsAll())
	return staying.At(d) < owed.At(d)
}

func (b *branch) shortOfShare(threshold float64) bool {
	return b.ratio(b.staying(), b.share) < threshold
}

// keepsEntitlement is what every queue on a victim's side must still do without the victim.
// It rules out being starved, so preemption never makes the need for more.
func (b *branch) keepsEntitlement() bool { return !b.shortOfShare(1) && !b.shortOfGuarantee() }

// clockHunger starts and stops a leaf's timers.
func (e *Engine) clockHunger(leaf *branch) {
	clock := func(since *instant, short bool) {
		if !short || leaf.Pending.MemoryMB == 0 {
			*since = 0
		} else if *since == 0 {
			*since = e.now
		}
	}
	clock(&leaf.hunger.belowGuarantee, leaf.shortOfGuarantee())
	clock(&leaf.hunger.belowShare, leaf.shortOfShare(leaf.queue.Spec.Preemption.Threshold))
}

// deadline is when a timer runs out, or zero if it never will.
func deadline(since instant, timeout time.Duration) instant {
	if since == 0 || timeout == Never {
		return 0
	}
	return since + instant(timeout)
}

func earliest(a, b instant) instant {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// starvesAt is when the leaf may take from other queues, or zero.
func (b *branch) starvesAt() instant {
	rule := b.queue.Spec.Preemption
	return earliest(deadline(b.hunger.belowGuarantee, rule.GuaranteeAfter), deadline(b.hunger.belowShare, rule.ShareAfter))
}

func (e *Engine) passed(at instant) bool { return at != 0 && at <= e.now }

// NextTimeout is when the passing of time alone may next change something, if it ever may.
func (e *Engine) NextTimeout() (time.Time, bool) {
	var next instant
	consider := func(at instant) {
		if at > e.now {
			next = earliest(next, at)
		}
	}
	for _, app := range e.apps {
		for ask := range app.asks() {
			if ask.count > 0 {
				rule, hunger := app.queue.Spec.Preemption, ask.leaf().hunger
				consider(deadline(hunger.belowGuarantee, rule.GuaranteeAfter))
				consider(deadline(hunger.belowShare, rule.ShareAfter))
				consider(deadline(ask.waitingSince, rule.AppAfter))
				consider(ask.wakeAt)
			}
		}
	}
	return e.timeOf(next), next != 0
}
