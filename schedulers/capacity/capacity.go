// Package capacity is the policy that guarantees each queue a part of its parent,
// and reads Hadoop's capacity-scheduler.xml.
package capacity

import (
	"cmp"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/schedulers"
)

func init() {
	schedulers.Register(schedulers.Driver{
		Name:        "capacity",
		HadoopClass: "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler",
		Load:        load,
	})
}

type policy struct {
	plan *schedulers.Plan
	// byName maps the last part of a path to the queues that have it.
	byName map[string][]string
}

func (p *policy) Plan() *schedulers.Plan { return p.plan }

func (p *policy) Place(applicant schedulers.Applicant) (string, error) {
	return p.resolve(cmp.Or(applicant.Queue, "default"))
}

// resolve finds a queue by its path, or by its name where only one queue has it.
func (p *policy) resolve(queue string) (string, error) {
	switch paths := p.byName[queue]; len(paths) {
	case 0:
		return api.FullQueuePath(queue), nil
	case 1:
		return paths[0], nil
	default:
		return "", api.Invalid("queue", "%q could be %s; give the whole path", queue, strings.Join(paths, " or "))
	}
}

func (p *policy) Grow(*schedulers.QueueSpec, string, bool) *schedulers.QueueSpec { return nil }

// Entitle reads a capacity as a part of the parent's guarantee, and a maximum as a part of the parent's maximum.
func (p *policy) Entitle(partition *schedulers.Partition, parent schedulers.Entitlement, children []schedulers.Entitlement) {
	for i := range children {
		child := &children[i]
		child.Guarantee, child.Max = child.Spec.Claim.Min.Of(parent.Guarantee), child.Spec.Claim.Max.Of(parent.Max)
		child.Weight = partition.Fraction(child.Guarantee)
	}
}

// byUtilization serves first the queue that uses the least of its guarantee.
type byUtilization struct{}

func (byUtilization) Name() string { return "utilization" }

func (byUtilization) Rank(s *schedulers.Standing, p *schedulers.Partition) schedulers.Rank {
	return schedulers.RankByWeight(0, p.Fraction(s.Used), s.Weight)
}
