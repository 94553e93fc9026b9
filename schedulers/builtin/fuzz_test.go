package builtin

import (
	"testing"

	"github.com/heddle-rm/heddle/schedulers"
)

// Whatever file is accepted must give an engine that places work and whose books add up.
func FuzzQueueFile(f *testing.F) {
	for _, name := range []string{"fair-scheduler.xml", "fair-scheduler.yaml", "capacity-scheduler.xml", "capacity-scheduler.yaml"} {
		f.Add(sample(f, name))
	}
	f.Add(allocations(`<pool name="a"><minShare>2</minShare></pool><queuePlacementPolicy><rule name="nestedUserQueue"><rule name="primaryGroup"/></rule></queuePlacementPolicy>`))
	f.Add("queue-mappings: u:%user:a.%user\nqueues: {a: {capacity: 2w, auto-queue-creation-v2.enabled: true}}")
	f.Fuzz(func(t *testing.T, content string) {
		for _, class := range []string{"fair", "capacity"} {
			policy, _, err := read(class, content)
			if err != nil {
				continue
			}
			engine := schedulers.New(policy, options)
			engine.Offer(engine.AddNode(schedulers.NodeSpec{Capacity: schedulers.Vector{MemoryMB: 8192, VCores: 8}}), true)
			if app, err := engine.Submit(schedulers.Submission{AppSpec: schedulers.AppSpec{Seq: 1, User: "u"}, Applicant: schedulers.Applicant{User: "u"}}); err == nil {
				engine.SetCount(engine.NewAsk(app, schedulers.AskSpec{Size: schedulers.Vector{MemoryMB: 1024, VCores: 1}}), 20)
			}
			if placed := engine.Schedule(100); len(placed) > 8 || engine.Audit() != nil || len(engine.Queues().Queues) == 0 {
				t.Fatalf("%s placed %d containers on 8 cores: %v", class, len(placed), engine.Audit())
			}
		}
	})
}
