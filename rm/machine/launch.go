package machine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// placementsPerRound bounds how long placing keeps other events waiting.
const placementsPerRound = 5000

// Place starts waiting tasks wherever there is room. It reports whether it may have work left.
func (m *Machine) Place() (more bool) {
	placed := m.engine.Schedule(placementsPerRound)
	if len(placed) > 0 && !m.epochStored {
		m.epochStored = true
		m.saveMeta()
	}
	runs := make([]run, len(placed))
	for i, c := range placed {
		runs[i] = m.assign(c)
	}
	for _, r := range runs {
		m.launch(r)
	}
	for _, r := range runs {
		// A master's asks apply once it runs, and a repeat that has been placed shuns no node any more.
		if a := m.apps[r.App]; len(a.stages) > 1 && a.isMaster(a.stages[r.Stage]) {
			m.requestAll(a)
			more = true
		} else if r.Try > 1 {
			m.request(a, a.stages[r.Stage])
			more = true
		}
	}
	if more = more || len(placed) >= placementsPerRound; m.preemptDue && len(placed) < placementsPerRound {
		m.preemptDue = false
		m.preempt()
	}
	if len(m.dying) > 0 {
		m.tellNextNodes()
	}
	return more || len(m.dying) > 0
}

// assign gives a container to a waiting task.
func (m *Machine) assign(c schedulers.Container) run {
	a, n := m.apps[c.Ask.App.Seq], m.nodes[c.Node.ID]
	s := a.stages[c.Ask.Tag]
	record := s.nextRun(m.blankRecord(), n.ID)
	record.Epoch, record.Attempt, record.Container = m.meta.Epoch, 1, a.lastContainer+1
	if a.isMaster(s) {
		record.Attempt, a.MasterAddress = record.Try, n.Address
	} else if s.class != nil {
		record.Attempt = a.dialogue.attempt
	}
	record.Node, record.StartedUnixMs = n.ID, m.now.UnixMilli()
	m.record(a, record, moor(record.Container, n, c))
	return a.running[record.Container]
}

func (m *Machine) launch(r run) {
	a, n := m.apps[r.App], m.nodeOf(r)
	s := a.stages[r.Stage]
	if s.env == nil {
		s.env = a.stageEnv(s)
	}
	try := "HEDDLE_TASK_TRY=1"
	if r.Try > 1 {
		try = "HEDDLE_TASK_TRY=" + strconv.Itoa(int(r.Try))
	}
	launch := nodepb.NewLaunch(r.ContainerID(m.meta.Cluster))
	env := append(append(slices.Grow(launch.Env, len(s.env)+2), s.env...), "HEDDLE_TASK_INDEX="+strconv.Itoa(int(r.Task)), try)
	if s.spec.Gang {
		env = append(env, "HEDDLE_GANG_HOSTS="+m.gangHosts(&s.round))
	}
	*launch = nodepb.Launch{
		Id: launch.Id, User: a.User, ByAdmin: a.ByAdmin, Task: r.Task,
		Argv: s.spec.Command, Env: env, Workdir: s.spec.Workdir, Master: a.isMaster(s), Outputs: s.spec.Outputs,
		MemoryMb: s.size.MemoryMB, Vcores: s.size.VCores, Gpus: s.Size.Named[api.GPUs], TimeLimitMs: s.timeLimit.Milliseconds(),
	}
	if attempt := (api.AttemptID{App: a.ID, Number: r.Attempt}); s.class != nil {
		launch.Master, launch.NodePassword = true, a.secret.ForNode(attempt, n.ID).Password
		launch.StartPassword = a.secret.ForContainer(launch.Id.Value(), n.ID).Password
		a.dialogue.granted = append(a.dialogue.granted, m.grant(a, r))
	} else if launch.Master {
		launch.Context, launch.MasterPassword = a.context, a.secret.ForMaster(attempt).Password
		launch.Env = append(launch.Env, "APPLICATION_WEB_PROXY_BASE="+api.ProxyPath(a.ID), fmt.Sprint("APP_SUBMIT_TIME_ENV=", a.Submitted.UnixMilli()))
	}
	if s.spec.Each != nil {
		launch.Each = s.spec.Each.Upload
	}
	if s.spec.Workdir == "" {
		launch.Files, launch.Inputs = wireFiles(slices.Concat(a.job.Files, s.spec.Files)), a.parentsWithOutputs(s)
	}
	command := m.commandFor(n, launch.SizeVT())
	command.Launch = append(command.Launch, launch)
}

// stageEnv is the part of the environment that a stage's tasks share.
func (a *app) stageEnv(s *stage) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(s.spec.Env)) {
		env = append(env, name+"="+string(s.spec.Env[name]))
	}
	return append(env, "HEDDLE_APP_ID="+a.ID.String(), "HEDDLE_STAGE="+s.Name, "HEDDLE_TASK_COUNT="+strconv.Itoa(s.Tasks.Total))
}

func (m *Machine) gangHosts(round *gangRound) string {
	if round.hosts == "" {
		hosts := make([]string, len(round.nodes))
		for i, id := range round.nodes {
			if n := m.nodes[id]; n != nil {
				hosts[i] = n.Host
			}
		}
		round.hosts = strings.Join(hosts, ",")
	}
	return round.hosts
}

func wireFiles(files []api.File) (wire []*nodepb.File) {
	for _, f := range files {
		name, archive := f.Target()
		wire = append(wire, &nodepb.File{Name: name, Upload: f.Upload, Url: f.Source, Archive: archive, Executable: f.Executable})
	}
	return wire
}

func (a *app) parentsWithOutputs(s *stage) (names []string) {
	if len(s.After) == 0 {
		return nil
	}
	for _, parent := range a.stages {
		if len(parent.spec.Outputs) > 0 && slices.Contains(s.After, parent.Name) {
			names = append(names, parent.Name)
		}
	}
	return names
}
