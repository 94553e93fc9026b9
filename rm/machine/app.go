package machine

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// app is a live application. Its progress changes only through apply, so
// replaying its records after a restart gives the same state.
type app struct {
	store.App
	engine *schedulers.App
	stage  stage
	// running is keyed by container number.
	running       map[uint32]*run
	lastContainer uint32
	records       uint64
	firstFailure  *storepb.Run
	changed       bool
}

// stage is a number of like tasks. Those that have never run cost no memory.
type stage struct {
	spec *api.Stage
	size schedulers.Vector
	ask  *schedulers.Ask
	// next is the first task that has never run.
	next uint32
	// again holds the last record of each task that must run again.
	again []*storepb.Run
	// busyMs is the time that ended runs took, less the running ones' start times.
	busyMs int64
}

// run is a task in a container.
type run struct {
	*storepb.Run
	node      *node
	container *schedulers.Container
}

func (r *run) bind(n *node, c *schedulers.Container) {
	r.node, r.container, c.Tag = n, c, uint64(r.Container)
}

func (m *Machine) newApp(row store.App, job *api.Job) (*app, error) {
	spec := &job.Stages[0]
	size, err := m.config.Options.Extras.Vector(row.Size)
	row.State = api.StateAccepted
	row.Tasks = api.TaskCounts{Total: spec.TaskCount(), Waiting: spec.TaskCount()}
	return &app{App: row, stage: stage{spec: spec, size: size}, running: map[uint32]*run{}}, err
}

func (a *app) engineSpec() schedulers.AppSpec {
	return schedulers.AppSpec{Seq: a.ID.Seq, User: a.User, Priority: a.Priority}
}

// nextRun is the record that would start the next waiting task. Repeats go first.
func (a *app) nextRun() *storepb.Run {
	if len(a.stage.again) == 0 {
		return &storepb.Run{Task: a.stage.next, Try: 1}
	}
	last := a.stage.again[0]
	next := &storepb.Run{Task: last.Task, Try: last.Try + 1, Failures: last.Failures}
	if last.State == storepb.Run_FAILED {
		next.Failures++
	}
	return next
}

func (a *app) apply(record *storepb.Run) {
	a.records = record.Index + 1
	if record.State == storepb.Run_RUNNING {
		a.applyStart(record)
	} else {
		a.applyEnd(record)
	}
}

func (a *app) applyStart(record *storepb.Run) {
	s := &a.stage
	if record.Task == s.next {
		s.next++
	} else if i := slices.IndexFunc(s.again, func(last *storepb.Run) bool { return last.Task == record.Task }); i == 0 {
		s.again = s.again[1:]
	} else {
		s.again = slices.Delete(s.again, i, i+1)
	}
	a.running[record.Container] = &run{Run: record}
	a.lastContainer = max(a.lastContainer, record.Container)
	a.Tasks.Waiting--
	a.Tasks.Running++
	s.busyMs -= a.sinceSubmission(record.StartedUnixMs)
	if a.State == api.StateAccepted {
		a.State, a.Started = api.StateRunning, time.UnixMilli(record.StartedUnixMs).UTC()
	}
	if a.Master {
		a.MasterNode = record.Node
	}
}

func (a *app) applyEnd(record *storepb.Run) {
	s := &a.stage
	delete(a.running, record.Container)
	a.Tasks.Running--
	s.busyMs += a.sinceSubmission(record.FinishedUnixMs)
	switch {
	case record.State == storepb.Run_SUCCEEDED:
		a.Tasks.Succeeded++
	case record.State == storepb.Run_KILLED:
		a.Tasks.Killed++
	case record.State == storepb.Run_FAILED && int(record.Failures) >= s.spec.Retries:
		a.Tasks.Failed++
		if a.firstFailure == nil {
			a.firstFailure = record
		}
	default:
		a.Tasks.Waiting++
		s.again = append(s.again, record)
	}
}

func (a *app) sinceSubmission(unixMs int64) int64 { return unixMs - a.Submitted.UnixMilli() }

// snapshot is the app's row with its amounts as of now.
func (a *app) snapshot(now time.Time, extras schedulers.Extras) store.App {
	row := a.App
	seconds := float64(a.stage.busyMs+int64(a.Tasks.Running)*a.sinceSubmission(now.UnixMilli())) / 1000
	row.MemorySeconds, row.VCoreSeconds = int64(seconds*float64(a.Size.MemoryMB)), int64(seconds*float64(a.Size.VCores))
	row.Used = extras.Resources(a.stage.size.Times(a.Tasks.Running))
	return row
}

// conclude gives an app that has nothing left to run its final state.
func (a *app) conclude(now time.Time) {
	a.Finished = now
	switch {
	case a.Killing:
		a.State, a.Killing = api.StateKilled, false
		a.Tasks.Killed, a.Tasks.Waiting = a.Tasks.Killed+a.Tasks.Waiting, 0
	case a.firstFailure != nil:
		a.State, a.ExitCode, a.Diagnostics = api.StateFailed, int(a.firstFailure.ExitCode), a.describeFailure()
	default:
		a.State = api.StateFinished
	}
}

func (a *app) describeFailure() string {
	first := a.firstFailure
	text := fmt.Sprintf("task %d", first.Task)
	if a.Master {
		text = "the application master"
	}
	text += fmt.Sprintf(" failed with status %d on %s", first.ExitCode, first.Node)
	if first.Failures > 0 {
		text += fmt.Sprintf(" after %d tries", first.Failures+1)
	}
	if first.Message != "" {
		text += ": " + first.Message
	}
	if a.Tasks.Total > 1 {
		text = fmt.Sprintf("%d of %d tasks failed; first, %s", a.Tasks.Failed, a.Tasks.Total, text)
	}
	return text
}
