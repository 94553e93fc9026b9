// Package fair is the policy that shares a cluster among queues by weight,
// and reads Hadoop's allocation file.
package fair

import "github.com/heddle-rm/heddle/schedulers"

func init() {
	schedulers.Register(schedulers.Driver{
		Name:        "fair",
		HadoopClass: "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
		Rereads:     true,
		Load:        load,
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

func (p *policy) newQueue(path string) *schedulers.QueueSpec {
	q := p.template
	q.Path = path
	return &q
}

func (p *policy) Grow(parent *schedulers.QueueSpec, name string, leaf bool) *schedulers.QueueSpec {
	q := p.newQueue(parent.Path + "." + name)
	if most, set := p.childMax[parent.Path]; set {
		q.Claim.Max = most
	}
	q.Parent = !leaf
	orderParentFairly(q)
	return q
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
