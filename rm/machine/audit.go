package machine

import (
	"fmt"
	"strings"

	"github.com/heddle-rm/heddle/api"
)

// Audit recounts the books of the engine and of every application.
func (m *Machine) Audit() api.Audit {
	result := api.Audit{Apps: len(m.apps), Faults: []string{}}
	if err := m.engine.Audit(); err != nil {
		result.Faults = strings.Split(err.Error(), "\n")
	}
	expect := func(holds bool, format string, args ...any) {
		if !holds {
			result.Faults = append(result.Faults, fmt.Sprintf(format, args...))
		}
	}
	for _, n := range m.nodeOrder {
		if n.engine != nil {
			result.Containers += n.engine.Count()
		}
	}
	runs := 0
	for _, a := range m.appOrder {
		var sum api.TaskCounts
		for _, s := range a.stages {
			t := s.Tasks
			sum.Add(t)
			expect(min(t.Waiting, t.Running, t.Succeeded, t.Failed, t.Killed, t.Skipped) >= 0 && t.Waiting+t.Running+t.Succeeded+t.Failed+t.Killed+t.Skipped == t.Total,
				"the tasks of stage %q of %s do not add up: %+v", s.Name, a.ID, t)
		}
		expect(sum == a.Tasks && sum.Running == len(a.running), "%s counts %+v, and has %+v with %d containers", a.ID, a.Tasks, sum, len(a.running))
		expect(!a.over(), "%s is live with nothing left to run", a.ID)
		tasks := map[[2]uint32]bool{}
		for _, r := range a.running {
			task := [2]uint32{r.Stage, r.Task}
			expect(!tasks[task] && a.stages[r.Stage].repeats.byTask[r.Task] == nil, "task %d of %s runs, and runs or waits a second time", r.Task, a.ID)
			expect(r.container.Node == r.node.engine && r.node.ID == r.Node, "task %d of %s is not on node %s", r.Task, a.ID, r.Node)
			tasks[task] = true
		}
		runs += len(a.running)
	}
	expect(runs == result.Containers, "applications have %d containers, and nodes %d", runs, result.Containers)
	return result
}
