package machine

import (
	"iter"
	"maps"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// run is a task in a container. There are very many, so it keeps only the small part of its record that a running task has,
// and no pointer for the garbage collector to follow.
type run struct {
	App, Stage, Task, Try, Failures uint32
	Epoch, Attempt, Container       uint32
	StartedUnixMs                   int64
	berth
}

// berth is where a run is. During a replay it has no container yet.
type berth struct {
	node      nodeNumber
	container schedulers.Handle
}

func newRun(r *storepb.Run, at berth) run {
	return run{App: r.App, Stage: r.Stage, Task: r.Task, Try: r.Try, Failures: r.Failures,
		Epoch: r.Epoch, Attempt: r.Attempt, Container: r.Container, StartedUnixMs: r.StartedUnixMs, berth: at}
}

// moor ties one of the engine's containers to the run with a number.
func moor(number uint32, n *node, c schedulers.Container) berth {
	c.Tag = number
	return berth{n.number, c.Handle}
}

func (m *Machine) nodeOf(r run) *node { return m.nodesByNumber[r.node] }

// runs yields those that are running, oldest first. None may end meanwhile.
func (a *app) runs() iter.Seq[run] {
	return func(yield func(run) bool) {
		numbers := slices.AppendSeq(make([]uint32, 0, len(a.running)), maps.Keys(a.running))
		slices.Sort(numbers)
		for _, number := range numbers {
			if !yield(a.running[number]) {
				return
			}
		}
	}
}

// fill makes a blank record that of the run's start.
func (r run) fill(x *storepb.Run, node string) *storepb.Run {
	x.App, x.Stage, x.Task, x.Try, x.Failures = r.App, r.Stage, r.Task, r.Try, r.Failures
	x.Epoch, x.Attempt, x.Container, x.StartedUnixMs, x.Node = r.Epoch, r.Attempt, r.Container, r.StartedUnixMs, node
	return x
}

// blankRecord is for the batch. Nothing else may keep it.
func (m *Machine) blankRecord() *storepb.Run {
	last := len(m.spare) - 1
	if last < 0 {
		return &storepb.Run{}
	}
	record := m.spare[last]
	m.spare, *record = m.spare[:last], storepb.Run{}
	return record
}

// Recycle takes back the records of effects that nothing reads any more, which spares the garbage collector much of its work.
func (m *Machine) Recycle(effects *Effects) {
	const mostSpare = 20_000
	m.spare = append(m.spare, effects.Batch.Runs[:min(len(effects.Batch.Runs), mostSpare-len(m.spare))]...)
}

func (r run) ContainerID(cluster int64) api.ContainerID {
	return api.ContainerID{App: api.AppID{Cluster: cluster, Seq: r.App}, Epoch: r.Epoch, Attempt: r.Attempt, Seq: r.Container}
}

// record stores a change in a run, and applies it. Only a start has a berth.
func (m *Machine) record(a *app, record *storepb.Run, at berth) {
	record.App, record.Index, record.Heard = a.ID.Seq, a.records, a.dialogue.heard
	m.effects.Batch.Runs = append(m.effects.Batch.Runs, record)
	before := a.State
	if a.apply(record, at); a.State != before {
		m.appCounts[before]--
		m.appCounts[a.State]++
		m.noteStart(a)
	}
	m.markChanged(a)
}

func (m *Machine) wireID(r run) *nodepb.ContainerID {
	return nodepb.NewContainerID(r.ContainerID(m.meta.Cluster))
}

// runOf returns the run in one of the engine's containers.
func (m *Machine) runOf(c schedulers.Container) (*app, run) {
	a := m.apps[c.Ask.App.Seq]
	return a, a.running[c.Tag]
}

// claim returns the run that a node says it has, or no app if that run is superseded
// or unknown. A run that was given up for lost is taken back if its task still waits.
func (m *Machine) claim(n *node, id api.ContainerID) (*app, run) {
	a, err := m.liveApp(id.App)
	if err != nil {
		return nil, run{}
	}
	if r := a.running[id.Seq]; r.node == n.number && r.ContainerID(m.meta.Cluster) == id {
		return a, r
	}
	for _, s := range a.stages {
		if lost := s.repeats.lost[id.Seq]; lost != nil && lost.last.Node == n.ID && lost.last.ContainerID(m.meta.Cluster) == id && !a.Killing {
			resumed := brief(lost.last)
			resumed.State, resumed.StartedUnixMs, resumed.FinishedUnixMs = storepb.Run_RUNNING, resumed.FinishedUnixMs, 0
			m.record(a, resumed, moor(id.Seq, n, m.engine.Adopt(s.ask, n.engine)))
			m.request(a, s)
			return a, a.running[id.Seq]
		}
	}
	return nil, run{}
}

func (m *Machine) end(a *app, r run, exit *nodepb.Exit) {
	outcome := r.fill(m.blankRecord(), m.nodeOf(r).ID)
	outcome.FinishedUnixMs, outcome.ExitCode, outcome.Message = m.now.UnixMilli(), exit.Code, exit.Message
	outcome.StdoutBytes, outcome.StderrBytes, outcome.StderrTail = exit.StdoutBytes, exit.StderrBytes, exit.StderrTail
	outcome.PeakMemoryBytes, outcome.CpuMs = exit.PeakMemoryBytes, exit.CpuMs
	outcome.Outputs, outcome.Kept, outcome.Item, outcome.Unstarted = exit.Outputs, exit.Kept, exit.Item, exit.Unstarted
	switch {
	case exit.Ending == nodepb.Ending_LOST:
		outcome.State, outcome.ExitCode = storepb.Run_LOST, api.StatusLost
	case exit.Ending == nodepb.Ending_PREEMPTED:
		outcome.State, outcome.ExitCode = storepb.Run_PREEMPTED, api.StatusPreempted
	case exit.Ending == nodepb.Ending_KILLED && a.stages[r.Stage].class != nil:
		outcome.State, outcome.ExitCode = storepb.Run_KILLED, exit.Status()
	case exit.Ending == nodepb.Ending_KILLED && (a.Killing || a.stages[r.Stage].spec.Gang):
		outcome.State = storepb.Run_KILLED
	case exit.Ending == nodepb.Ending_KILLED:
		// It was killed as a stray before it was taken back.
		outcome.State, outcome.ExitCode = storepb.Run_LOST, api.StatusLost
	case exit.Code == 0:
		outcome.State = storepb.Run_SUCCEEDED
	case a.kills[r.Container].GetEnding() == nodepb.Ending_PREEMPTED && a.stages[r.Stage].spec.Gang:
		// A member may fail for the loss of another before its own notice arrives.
		outcome.State, outcome.ExitCode, outcome.Message = storepb.Run_PREEMPTED, api.StatusPreempted, a.kills[r.Container].Message
	default:
		outcome.State = storepb.Run_FAILED
	}
	if outcome.State == storepb.Run_PREEMPTED {
		m.tally(a, func(t *api.Tally) { t.Preempted++ })
	} else if a.Master && exit.Code == api.StatusOverMemory {
		outcome.Message = overMemory(exit.PeakMemoryBytes, a.stages[r.Stage].size.MemoryMB)
	}
	master := a.isMaster(a.stages[r.Stage])
	if master {
		a.judgeMaster(outcome)
	}
	m.engine.Release(m.engine.Container(r.container))
	if m.record(a, outcome, berth{}); master {
		m.unsteer(a)
		m.endOrphans(a)
	}
	m.advance(a)
}

func (m *Machine) lose(c schedulers.Container, cause string) {
	a, r := m.runOf(c)
	m.end(a, r, &nodepb.Exit{Ending: nodepb.Ending_LOST, Message: cause})
}
