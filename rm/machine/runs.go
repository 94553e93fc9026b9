package machine

import (
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// placementsPerRound bounds how long placing keeps other events waiting.
const placementsPerRound = 5000

// Place starts waiting tasks wherever there is room. It reports whether it stopped with work left.
func (m *Machine) Place() (more bool) {
	placed := m.engine.Schedule(placementsPerRound)
	if len(placed) > 0 && !m.epochStored {
		m.epochStored = true
		m.saveMeta()
	}
	for _, c := range placed {
		a, n := m.apps[c.Ask.App.Seq], m.nodes[c.Node.ID]
		record := a.nextRun()
		record.Epoch, record.Attempt, record.Container = m.meta.Epoch, 1, a.lastContainer+1
		if a.Master {
			record.Attempt = record.Try
		}
		record.Node, record.StartedUnixMs = n.ID, m.now.UnixMilli()
		m.record(a, record)
		a.running[record.Container].bind(n, c)
		m.launch(n, a, record)
	}
	return len(placed) == placementsPerRound
}

// record stores a change in a run, and applies it.
func (m *Machine) record(a *app, record *storepb.Run) {
	record.App, record.Index = a.ID.Seq, a.records
	m.effects.Batch.Runs = append(m.effects.Batch.Runs, record)
	m.appCounts[a.State]--
	a.apply(record)
	m.appCounts[a.State]++
	m.markChanged(a)
}

func (m *Machine) launch(n *node, a *app, record *storepb.Run) {
	spec := a.stage.spec
	env := make([]string, 0, len(spec.Env)+4)
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		env = append(env, name+"="+spec.Env[name])
	}
	env = append(env, "HEDDLE_APP_ID="+a.ID.String(),
		"HEDDLE_TASK_INDEX="+strconv.Itoa(int(record.Task)),
		"HEDDLE_TASK_COUNT="+strconv.Itoa(a.Tasks.Total),
		"HEDDLE_TASK_TRY="+strconv.Itoa(int(record.Try)))
	launch := &nodepb.Launch{
		Id: m.wireID(record), User: a.User, ByAdmin: a.ByAdmin,
		Argv: spec.Command, Env: env, Workdir: spec.Workdir, Master: a.Master,
	}
	command := m.commandFor(n, proto.Size(launch))
	command.Launch = append(command.Launch, launch)
}

func (m *Machine) wireID(record *storepb.Run) *nodepb.ContainerID {
	return nodepb.NewContainerID(record.ContainerID(m.meta.Cluster))
}

func (m *Machine) killRuns(a *app) {
	for _, seq := range slices.Sorted(maps.Keys(a.running)) {
		// A node that is not connected is told when it reports.
		if r := a.running[seq]; r.node.link != nil {
			m.killContainer(r.node, m.wireID(r.Run))
		}
	}
}

func (m *Machine) killContainer(n *node, id *nodepb.ContainerID) {
	command := m.commandFor(n, idBytes)
	command.Kill = append(command.Kill, id)
}

// runOf returns the run in one of the engine's containers.
func (m *Machine) runOf(c *schedulers.Container) (*app, *run) {
	a := m.apps[c.Ask.App.Seq]
	return a, a.running[uint32(c.Tag)]
}

// claim returns the run that a node says it has, or nil if that run is superseded
// or unknown. A run that was given up for lost is taken back if its task still waits.
func (m *Machine) claim(n *node, id api.ContainerID) (*app, *run) {
	a, err := m.liveApp(id.App)
	if err != nil {
		return nil, nil
	}
	same := func(record *storepb.Run) bool { return record.Node == n.ID && record.ContainerID(m.meta.Cluster) == id }
	if r := a.running[id.Seq]; r != nil && same(r.Run) {
		return a, r
	}
	i := slices.IndexFunc(a.stage.again, func(last *storepb.Run) bool { return last.State == storepb.Run_LOST && same(last) })
	if i < 0 {
		return nil, nil
	}
	resumed := proto.CloneOf(a.stage.again[i])
	resumed.State, resumed.Message, resumed.ExitCode = storepb.Run_RUNNING, "", 0
	resumed.StartedUnixMs, resumed.FinishedUnixMs = resumed.FinishedUnixMs, 0
	m.record(a, resumed)
	r := a.running[id.Seq]
	r.bind(n, m.engine.Adopt(a.stage.ask, n.engine))
	m.advance(a)
	return a, r
}

// lostStatus is YARN's exit status for a container that went with its node.
const lostStatus = -100

func (m *Machine) end(a *app, r *run, exit *nodepb.Exit) {
	outcome := &storepb.Run{
		Task: r.Task, Try: r.Try, Failures: r.Failures,
		Epoch: r.Epoch, Attempt: r.Attempt, Container: r.Container, Node: r.Node,
		StartedUnixMs: r.StartedUnixMs, FinishedUnixMs: m.now.UnixMilli(),
		ExitCode: exit.Code, Message: exit.Message, StdoutBytes: exit.StdoutBytes, StderrBytes: exit.StderrBytes,
	}
	switch {
	case exit.Lost:
		outcome.State, outcome.ExitCode = storepb.Run_LOST, lostStatus
	case exit.Code == 0:
		outcome.State = storepb.Run_SUCCEEDED
	case a.Killing:
		outcome.State = storepb.Run_KILLED
	default:
		outcome.State = storepb.Run_FAILED
	}
	m.engine.Release(r.container)
	m.record(a, outcome)
	m.advance(a)
}
