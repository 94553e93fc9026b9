package machine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// app is a live application. Its progress changes only through apply, so
// replaying its records after a restart gives the same state.
type app struct {
	store.App
	job    *api.Job
	engine *schedulers.App
	stages []*stage
	// stirred lists the stages whose demand may have changed.
	stirred []*stage
	// running is keyed by container number.
	running map[uint32]run
	// kills has the containers that must end. Each is sent again if its node reconnects.
	kills         map[uint32]*nodepb.Kill
	lastContainer uint32
	records       uint64
	changed       bool
	// meter covers the runs that have ended.
	meter storepb.Meter

	// The rest is for an application master.
	context []byte
	secret  hadoop.Secret
	terms   store.Terms
	// failuresMs is when each attempt that still counts failed.
	failuresMs []int64
	dialogue   dialogue
}

func (m *Machine) newApp(row store.App, spec *store.Spec) (*app, error) {
	row.State, row.Tasks, row.Preempted, row.Flawless = api.StateAccepted, api.TaskCounts{}, 0, true
	a := &app{App: row, job: spec.Job, context: spec.Context, secret: spec.Secret, terms: spec.Terms, running: map[uint32]run{}}
	if a.Unmanaged {
		a.Attempts, a.dialogue = 1, dialogue{attempt: 1, deadline: m.now.Add(m.config.MasterExpiry)}
	}
	byName := map[string]*stage{}
	for i := range spec.Job.Stages {
		s, err := m.newStage(i, &spec.Job.Stages[i])
		if err != nil {
			return nil, err
		}
		a.stages, byName[s.Name] = append(a.stages, s), s
		a.Tasks.Add(s.Tasks)
	}
	for i, spans := range spec.Reused {
		a.stages[i].reused = spans
		a.stages[i].skipReused()
		for _, span := range spans {
			a.count(a.stages[i], api.TaskCounts{Waiting: -int(span[1] - span[0]), Succeeded: int(span[1] - span[0])})
		}
	}
	for _, s := range a.stages {
		for _, parent := range s.After {
			byName[parent].children = append(byName[parent].children, s)
		}
	}
	for _, s := range a.stages {
		if len(s.After) == 0 {
			a.begin(s)
		}
	}
	for _, class := range row.Classes {
		s, err := m.newGrantedStage(len(a.stages), class)
		if err != nil {
			return nil, err
		}
		a.stages = append(a.stages, s)
	}
	return a, nil
}

func (m *Machine) newStage(index int, spec *api.Stage) (*stage, error) {
	s := &stage{index: index, spec: spec, blockers: len(spec.After)}
	asked, sizeErr := spec.Resources.Size()
	size, nameErr := m.config.Options.Extras.Vector(asked)
	var backoffErr, timeErr error
	s.backoff, backoffErr = spec.Backoff.Duration("backoff", api.DefaultBackoff)
	s.timeLimit, timeErr = spec.Time.Duration("time", 0)
	s.size = m.config.Options.Normalize(size)
	s.StageReport = api.StageReport{Name: spec.Name, After: spec.After, State: api.StageBlocked,
		Size: m.config.Options.Extras.Resources(s.size), Tasks: api.TaskCounts{Total: spec.TaskCount(), Waiting: spec.TaskCount()}}
	return s, api.Within(api.StageField(index), cmp.Or(api.Within("resources", cmp.Or(sizeErr, nameErr)), backoffErr, timeErr))
}

// isMaster reports whether a stage is the application master's.
func (a *app) isMaster(s *stage) bool { return a.Master && s.index == 0 && len(a.job.Stages) > 0 }

func (a *app) engineSpec() schedulers.AppSpec {
	spec := schedulers.AppSpec{Seq: a.ID.Seq, User: a.User, Priority: a.Priority}
	if len(a.stages) > 0 && a.isMaster(a.stages[0]) {
		spec.Master = a.stages[0].size
	}
	return spec
}

func (a *app) askSpec(s *stage) schedulers.AskSpec {
	return schedulers.AskSpec{Size: s.size, Label: s.spec.Label, Gang: s.spec.Gang, Master: a.isMaster(s), Turn: s.Priority,
		Hosts: s.spec.Prefer.Hosts, Racks: s.spec.Prefer.Racks, Exclude: s.spec.Exclude}
}

func (a *app) count(s *stage, change api.TaskCounts) {
	s.Tasks.Add(change)
	a.Tasks.Add(change)
}

func (a *app) stir(s *stage) {
	if !slices.Contains(a.stirred, s) {
		a.stirred = append(a.stirred, s)
	}
}

func (a *app) apply(record *storepb.Run, at berth) {
	s := a.stages[record.Stage]
	a.records = record.Index + 1
	a.follow(s, record)
	if record.State != storepb.Run_RUNNING {
		delete(a.running, record.Container)
		delete(a.kills, record.Container)
		a.Flawless = a.Flawless && (record.State == storepb.Run_SUCCEEDED || record.State == storepb.Run_KILLED)
		a.meter.Add(record, s.Size, record.FinishedUnixMs-record.StartedUnixMs)
		if s.startsMs -= a.sinceSubmission(record.StartedUnixMs); record.State == storepb.Run_PREEMPTED {
			a.Preempted++
		}
		a.count(s, s.ended(record))
		if a.settle(s); a.isMaster(s) && s.Tasks.Waiting > 0 && !a.Killing {
			a.Attempts++
		}
		return
	}
	if s.started(record); s.class != nil && s.Tasks.Waiting == 0 {
		a.want(s, 1) // asks are not stored
	}
	s.startsMs += a.sinceSubmission(record.StartedUnixMs)
	a.running[record.Container], a.lastContainer = newRun(record, at), max(a.lastContainer, record.Container)
	a.count(s, api.TaskCounts{Waiting: -1, Running: 1})
	if a.State == api.StateAccepted {
		a.State, a.Started = api.StateRunning, time.UnixMilli(record.StartedUnixMs).UTC()
	}
}

func (a *app) begin(s *stage) {
	s.State = api.StageRunning
	a.settle(s)
}

// settle ends a stage that has nothing left to run, and starts or skips those after it.
func (a *app) settle(s *stage) {
	if a.stir(s); s.Tasks.Waiting+s.Tasks.Running > 0 || s.class != nil {
		return
	}
	switch {
	case s.Tasks.Failed > s.spec.Tolerate:
		s.State = api.StageFailed
		a.skipAfter(s)
	case s.Tasks.Killed > 0:
		s.State = api.StageKilled
	default:
		s.State = api.StageSucceeded
		for _, child := range s.children {
			if child.blockers--; child.blockers == 0 {
				a.begin(child)
			}
		}
	}
}

func (a *app) skipAfter(s *stage) {
	for _, child := range s.children {
		if child.State == api.StageBlocked {
			child.State = api.StageSkipped
			a.count(child, api.TaskCounts{Waiting: -child.Tasks.Waiting, Skipped: child.Tasks.Waiting})
			a.skipAfter(child)
		}
	}
}

func (a *app) sinceSubmission(unixMs int64) int64 { return unixMs - a.Submitted.UnixMilli() }

func (a *app) spent(now time.Time) api.Spent {
	meter := a.meter
	for _, s := range a.stages {
		meter.Hold(s.Size, int64(s.Tasks.Running)*a.sinceSubmission(now.UnixMilli())-s.startsMs)
	}
	return meter.Spent()
}

// snapshot is the app's row with its amounts as of now.
func (a *app) snapshot(now time.Time, extras schedulers.Extras) store.App {
	row := a.App
	row.Stages, row.Spent = make([]api.StageReport, len(a.stages)), a.spent(now)
	for i, s := range a.stages {
		row.Stages[i] = s.StageReport
		row.Stages[i].MeanVCores = float64(s.cpuMs) / float64(max(s.endedMs, 1))
	}
	row.Used, row.Held = extras.Resources(a.engine.Used()), extras.Resources(a.engine.Held())
	return row
}

// over reports whether the app has nothing left to run. One that the simulator plays ends only by a kill.
func (a *app) over() bool {
	return a.Tasks.Running == 0 && (a.Killing || a.Tasks.Waiting == 0 && len(a.job.Stages) > 0 || a.Unmanaged && a.masterless())
}

// conclude gives an app that is over its final state.
func (a *app) conclude(now time.Time) {
	a.Finished = now
	for _, s := range a.stages {
		if s.class != nil && !a.Killing {
			s.State = api.StageSucceeded
		}
	}
	failed := slices.IndexFunc(a.stages, func(s *stage) bool { return s.State == api.StageFailed })
	switch {
	case a.Killing:
		a.State, a.Killing = api.StateKilled, false
		for _, s := range a.stages {
			if s.State == api.StageBlocked || s.State == api.StageRunning {
				s.State = api.StageKilled
				a.count(s, api.TaskCounts{Waiting: -s.Tasks.Waiting, Killed: s.Tasks.Waiting})
			}
		}
	case a.Abandoned:
		a.State = api.StateFailed
	case a.verdict() != "":
		a.State, a.Diagnostics = a.verdict(), a.Attempt.Diagnostics
	case failed >= 0:
		a.State, a.ExitCode, a.Diagnostics = api.StateFailed, int(a.stages[failed].firstFailure.ExitCode), a.describeFailure(a.stages[failed])
		a.FailedTask = new(int(a.stages[failed].firstFailure.Task))
	case a.Tasks.Failed > 0 && !a.Master:
		a.State, a.Diagnostics = api.StateFinished, fmt.Sprintf("%s failed, which the job tolerates", api.Count(a.Tasks.Failed, "task"))
	default:
		a.State = api.StateFinished
	}
}

func (a *app) describeFailure(s *stage) string {
	first := s.firstFailure
	text := fmt.Sprintf("task %d", first.Task)
	if a.isMaster(s) {
		text = "the application master"
	}
	text += fmt.Sprintf(" failed with status %d on %s", first.ExitCode, first.Node)
	if first.Failures > 0 {
		text += fmt.Sprintf(" after %d tries", first.Failures+1)
	}
	if first.Message != "" {
		text += ": " + first.Message
	}
	if s.Tasks.Total > 1 {
		text = fmt.Sprintf("%d of %d tasks failed; first, %s", s.Tasks.Failed, s.Tasks.Total, text)
	}
	if len(a.job.Stages) > 1 {
		text = "in stage " + s.Name + ", " + text
	}
	return text
}
