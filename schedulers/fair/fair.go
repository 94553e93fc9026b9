// Package fair is the policy that shares a cluster among queues by weight. It reads
// Hadoop's allocation file, Spark's and Hadoop 1's pool files, and the same in YAML.
package fair

import (
	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/schedulers"
)

func init() {
	schedulers.Register(schedulers.Driver{
		Name:        "fair",
		HadoopClass: "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
		Rereads:     true,
		Load:        load,
		Recognizes:  recognizes,
	})
}

type policy struct {
	plan     *schedulers.Plan
	declared map[string]*schedulers.QueueSpec
	// template holds the settings of a queue that states none.
	template schedulers.QueueSpec
	// childMax is the maximum of the on-demand children of each parent that sets one.
	childMax map[string]schedulers.Amount
	rules    []*rule
}

func (p *policy) Plan() *schedulers.Plan { return p.plan }

// newQueue has the file's defaults, and what it inherits from its parent.
func (p *policy) newQueue(parent *schedulers.QueueSpec, name string) *schedulers.QueueSpec {
	q := p.template
	q.Path, q.Preemption, q.MaxContainer = parent.Path+"."+name, parent.Preemption, parent.MaxContainer
	return &q
}

func (p *policy) Grow(parent *schedulers.QueueSpec, name string, leaf bool) *schedulers.QueueSpec {
	q := p.newQueue(parent, name)
	if most, set := p.childMax[parent.Path]; set {
		q.Claim.Max = most
	}
	q.Parent = !leaf
	complete(q)
	return q
}

// complete settles what depends on whether a queue is a leaf, and on its order.
func complete(q *schedulers.QueueSpec) {
	q.Preemption.AppAfter = q.Preemption.ShareAfter
	if q.Order != (schedulers.ByArrival{}) {
		return
	}
	// Among apps, first come is not undone by preemption. Among queues it has no meaning.
	if q.Preemption.AppAfter = schedulers.Never; !q.IsLeaf() {
		q.Order = schedulers.ByShare{}
	}
}

// Entitle reads every percentage as one of the whole partition, not of the parent.
func (p *policy) Entitle(partition *schedulers.Partition, _ schedulers.Entitlement, children []schedulers.Entitlement) {
	for i := range children {
		child := &children[i]
		claim := &child.Spec.Claim
		child.Weight, child.Max = claim.Weight, claim.Max.Of(partition.Total)
		child.Guarantee = claim.Min.Of(partition.Total).Min(child.Max)
	}
}

func settingName(limit api.ReasonCode, subject string) string {
	switch limit {
	case api.ReasonQueueMaximum:
		return "maxResources of " + subject
	case api.ReasonTooBig:
		return "maxContainerAllocation of " + subject
	case api.ReasonMasterLimit:
		return "maxAMShare of " + subject
	case api.ReasonUserAppLimit:
		return "maxRunningApps of user " + subject + ", or userMaxAppsDefault"
	default:
		return "maxRunningApps of " + subject
	}
}

// byPriorityThenShare is the order when there is no file. Each user then has a queue
// of their own, so a priority puts only their own work behind.
type byPriorityThenShare struct{}

func (byPriorityThenShare) Name() string { return "drf" }

func (byPriorityThenShare) Rank(s *schedulers.Standing, p *schedulers.Partition) schedulers.Rank {
	const normal = 127
	return schedulers.RankByWeight(uint8(normal-min(max(s.Priority, -normal), normal)), p.Fraction(s.Used), s.Weight)
}
