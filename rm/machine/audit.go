package machine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heddle-rm/heddle/api"
)

// Audit recounts the books of the engine and of every application.
func (m *Machine) Audit() api.Audit {
	result := m.AuditTotals()
	result.Faults = append(result.Faults, m.AuditPart(0, 1)...)
	return result
}

type faults []string

func (f *faults) add(err error) {
	const most = 20
	if err != nil && len(*f) < most {
		*f = append(*f, strings.Split(err.Error(), "\n")...)
	}
}

// AuditTotals is the part of that which visits no container.
func (m *Machine) AuditTotals() api.Audit {
	found, runs, containers := faults{}, 0, m.engine.Totals().Containers
	found.add(m.engine.AuditTotals())
	for _, a := range m.appOrder {
		runs += len(a.running)
	}
	if runs != containers {
		found.add(fmt.Errorf("applications have %d containers, and nodes %d", runs, containers))
	}
	return api.Audit{Apps: len(m.apps), Containers: containers, Faults: found}
}

// AuditPart is one of several parts of the rest, so that a large cluster can be audited without stopping.
func (m *Machine) AuditPart(part, parts int) []string {
	var found faults
	for i := part; i < len(m.nodeOrder); i += parts {
		if n := m.nodeOrder[i]; n.engine != nil {
			found.add(m.engine.AuditNode(n.engine))
		}
	}
	for _, a := range m.appOrder {
		if int(a.ID.Seq)%parts == part {
			found.add(cmp.Or(m.engine.AuditApp(a.engine), m.auditApp(a)))
		}
	}
	return found
}

func (m *Machine) auditApp(a *app) error {
	var sum api.TaskCounts
	for _, s := range a.stages {
		t := s.Tasks
		if sum.Add(t); min(t.Waiting, t.Running, t.Succeeded, t.Failed, t.Killed, t.Skipped) < 0 || t.Waiting+t.Running+t.Succeeded+t.Failed+t.Killed+t.Skipped != t.Total {
			return fmt.Errorf("the tasks of stage %q of %s do not add up: %+v", s.Name, a.ID, t)
		}
	}
	if sum != a.Tasks || sum.Running != len(a.running) {
		return fmt.Errorf("%s counts %+v, and has %+v with %d containers", a.ID, a.Tasks, sum, len(a.running))
	} else if a.over() {
		return fmt.Errorf("%s is live with nothing left to run", a.ID)
	}
	for number := range a.kills {
		if _, runs := a.running[number]; !runs {
			return fmt.Errorf("%s is killing a container that has ended", a.ID)
		}
	}
	tasks := make(map[[2]uint32]bool, len(a.running))
	for _, r := range a.running {
		task := [2]uint32{r.Stage, r.Task}
		if tasks[task] || a.stages[r.Stage].repeats.byTask[r.Task] != nil {
			return fmt.Errorf("task %d of %s runs, and runs or waits a second time", r.Task, a.ID)
		} else if c, n := m.engine.Container(r.container), m.nodeOf(r); c.Node != n.engine || c.Ask.App != a.engine || c.Tag != r.Container {
			return fmt.Errorf("task %d of %s is not on node %s", r.Task, a.ID, n.ID)
		}
		tasks[task] = true
	}
	return nil
}
