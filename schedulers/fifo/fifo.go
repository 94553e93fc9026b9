// Package fifo is the policy with one queue: highest priority first, then first come.
package fifo

import (
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

func init() {
	schedulers.Register(schedulers.Driver{
		Name:        "fifo",
		HadoopClass: "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler",
		NoFile:      true,
		Load:        func(*markup.Element, schedulers.Options, *markup.Notes) schedulers.Policy { return policy{} },
	})
}

type policy struct{}

func (policy) Plan() *schedulers.Plan {
	root := schedulers.NewQueueSpec(schedulers.RootPath, schedulers.ByArrival{})
	root.Submit.Everyone = true
	root.Children = []*schedulers.QueueSpec{schedulers.NewQueueSpec(schedulers.DefaultPath, schedulers.ByArrival{})}
	return schedulers.NewPlan(root)
}

// Place ignores the queue that was asked for, so that jobs written for other clusters run.
func (policy) Place(schedulers.Applicant) (string, error) { return schedulers.DefaultPath, nil }

func (policy) Grow(*schedulers.QueueSpec, string, bool) *schedulers.QueueSpec { return nil }

func (policy) Entitle(_ *schedulers.Partition, parent schedulers.Entitlement, children []schedulers.Entitlement) {
	children[0].Guarantee, children[0].Max, children[0].Weight = parent.Guarantee, parent.Max, 1
}
