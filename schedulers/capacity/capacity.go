// Package capacity is the policy that guarantees each queue a part of its parent.
// It reads Hadoop's capacity-scheduler.xml, and the same in YAML.
package capacity

import (
	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/schedulers"
)

func init() {
	schedulers.Register(schedulers.Driver{
		Name:        "capacity",
		HadoopClass: "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler",
		Load:        load,
		Recognizes:  recognizes,
	})
}

type policy struct {
	plan     *schedulers.Plan
	declared map[string]*schedulers.QueueSpec
	// byName maps the last part of a path to the declared queues that have it.
	byName map[string][]string
	// nurseries holds the parents that make queues on demand.
	nurseries map[string]*nursery

	mappings []mapping
	// override applies the mappings even to applications that name a queue.
	override bool
}

func (p *policy) Plan() *schedulers.Plan { return p.plan }

func claimOn(q *schedulers.QueueSpec, label string) schedulers.Claim {
	if label == "" {
		return q.Claim
	}
	if claim, set := q.Labels.Claims[label]; set {
		return claim
	}
	return noClaim
}

// Entitle gives out the parent's guarantee in three steps: absolute amounts, then percentages of what
// is left, then weights of the rest. Claims for more than there is shrink in proportion.
// A maximum in percent is a part of the parent's maximum.
func (p *policy) Entitle(partition *schedulers.Partition, parent schedulers.Entitlement, children []schedulers.Entitlement) {
	for d := range schedulers.Dimensions {
		var absolute, percent, weight float64
		for _, child := range children {
			claim := claimOn(child.Spec, partition.Label)
			if weight += claim.Weight; claim.Min[d].Percent {
				percent += claim.Min[d].Value
			} else {
				absolute += claim.Min[d].Value
			}
		}
		whole := float64(parent.Guarantee.At(d))
		afterAbsolute := max(0, whole-absolute)
		afterPercent := afterAbsolute * max(0, 1-percent/100)
		for i := range children {
			claim := claimOn(children[i].Spec, partition.Label)
			amount := claim.Min[d].Value * min(1, whole/max(absolute, 1))
			if claim.Min[d].Percent {
				amount = afterAbsolute * claim.Min[d].Value / max(percent, 100)
			}
			if claim.Weight > 0 {
				amount += afterPercent * claim.Weight / weight
			}
			children[i].Guarantee.Set(d, int64(amount+1e-6))
		}
	}
	for i := range children {
		child := &children[i]
		child.Max = claimOn(child.Spec, partition.Label).Max.Of(parent.Max)
		child.Weight = partition.Fraction(child.Guarantee)
		child.Guarantee = child.Guarantee.Min(child.Max)
	}
}

// byUtilization serves first the queue that uses the least of its guarantee.
type byUtilization struct {
	// priorityFirst serves a queue of higher priority first, unless it has its guarantee and the other has not.
	priorityFirst bool
}

func (o byUtilization) Name() string {
	if o.priorityFirst {
		return "priority-utilization"
	}
	return "utilization"
}

func (o byUtilization) Rank(s *schedulers.Standing, p *schedulers.Partition) schedulers.Rank {
	const highest, satisfied = 126, 127
	use, tier := p.Fraction(s.Used), uint8(0)
	if o.priorityFirst {
		if tier = uint8(highest - min(s.Priority, highest)); use >= s.Weight {
			tier += satisfied
		}
	}
	return schedulers.RankByWeight(tier, use, s.Weight)
}

func settingName(limit api.ReasonCode, subject string) string {
	key := map[api.ReasonCode]string{
		api.ReasonQueueMaximum:  "maximum-capacity",
		api.ReasonUserShare:     "user-limit-factor and minimum-user-limit-percent",
		api.ReasonQueueAppLimit: "max-parallel-apps",
		api.ReasonUserAppLimit:  "max-parallel-apps",
		api.ReasonMasterLimit:   "maximum-am-resource-percent",
		api.ReasonQueueFull:     "maximum-applications",
		api.ReasonTooBig:        "maximum-allocation",
	}[limit]
	if limit == api.ReasonUserAppLimit {
		subject = "user." + subject
	}
	return keyPrefix + subject + "." + key
}
