package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/store"
)

const (
	step = time.Second
	// quietSteps outlasts every pause that the scheduler makes between tries of its own accord.
	quietSteps = 5
	// mostBusySteps ends a run that would never settle.
	mostBusySteps = 100_000
)

var origin = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Outcome is how things stand when nothing can change any more.
type Outcome struct {
	Apps []AppOutcome `json:"apps"`
	// Warnings are about the queue file.
	Warnings []string `json:"warnings,omitempty"`
	api.QueueList
}

// AppOutcome does not count the master among Containers or Preempted.
type AppOutcome struct {
	Name string `json:"name"`
	// State is running once admitted, accepted while a limit holds it back, rejected, or killed by its lifetime.
	State      string `json:"state"`
	Queue      string `json:"queue,omitempty"`
	Wanted     int    `json:"wanted"`
	Containers int    `json:"containers"`
	Preempted  int    `json:"preempted"`
	Reason     string `json:"reason,omitempty"`
}

// node obeys at once: it ends a container as soon as it is told to.
type node struct{ exits []*nodepb.Exit }

func (n *node) Send(command *nodepb.Command) {
	for _, kill := range command.Kill {
		n.exits = append(n.exits, &nodepb.Exit{Id: kill.Id, Ending: kill.Ending, Message: kill.Message})
	}
}

func (n *node) Close(error) {}

type world struct {
	*Scenario
	machine *machine.Machine
	now     time.Time
	nodes   []*node
	// ids and outcomes are by index in Apps, and indexes by the id's number.
	ids      []api.AppID
	indexes  map[uint32]int
	outcomes []AppOutcome
}

// Run plays a scenario that was read from path.
func Run(scenario *Scenario, path string) (*Outcome, error) {
	if err := scenario.check(); err != nil {
		return nil, err
	}
	policy, options, warnings, err := scenario.policy(path)
	if err != nil {
		return nil, err
	}
	w := &world{Scenario: scenario, now: origin, ids: make([]api.AppID, len(scenario.Apps)), indexes: map[uint32]int{}, outcomes: make([]AppOutcome, len(scenario.Apps))}
	w.machine, err = machine.New(&store.Snapshot{Meta: store.Meta{Cluster: origin.UnixMilli()}}, policy, machine.Config{Options: options, NodeExpiry: math.MaxInt64}, origin)
	if err != nil {
		return nil, err
	}
	w.addNodes()
	if err := w.play(); err != nil {
		return nil, err
	}
	w.conclude()
	return &Outcome{Apps: w.outcomes, Warnings: warnings, QueueList: w.machine.Queues()}, nil
}

func (w *world) addNodes() {
	const nodesPerRack = 40
	for _, group := range w.Nodes {
		for range group.Count {
			n, host := &node{}, fmt.Sprintf("node%06d", len(w.nodes)+1)
			w.machine.Register(n, &nodepb.Beat{Registration: &nodepb.Registration{
				Id: host + ":8042", Host: host, Rack: fmt.Sprintf("/rack%d", len(w.nodes)/nodesPerRack), Label: group.Label,
				MemoryMb: group.MemoryMB, Vcores: cmp.Or(group.VCores, 1), NamedResources: map[string]int64{api.GPUs: group.GPUs},
			}})
			w.nodes = append(w.nodes, n)
		}
	}
}

func (w *world) submitTime(index int) time.Time {
	return origin.Add(time.Duration(w.Apps[index].SubmitTimeS * float64(time.Second)))
}

// play goes a step at a time while things change, and otherwise jumps to the next submission or timeout.
func (w *world) play() error {
	coming := make([]int, len(w.Apps))
	for i := range coming {
		coming[i] = i
	}
	slices.SortStableFunc(coming, func(a, b int) int { return w.submitTime(a).Compare(w.submitTime(b)) })
	for quiet, busy := 0, 0; busy < mostBusySteps; quiet++ {
		w.machine.Tick(w.now)
		due := 0
		for due < len(coming) && !w.submitTime(coming[due]).After(w.now) {
			due++
		}
		w.submit(coming[:due])
		if coming = coming[due:]; w.settle() || due > 0 {
			quiet, busy = 0, busy+1-min(due, 1)
		}
		next, more := w.now.Add(step), true
		if quiet >= quietSteps {
			next, more = w.machine.NextTimeout()
			quiet = 0
		}
		if len(coming) > 0 && (!more || w.submitTime(coming[0]).Before(next)) {
			next, more = w.submitTime(coming[0]), true
		}
		if !more {
			return nil
		}
		w.now = next
	}
	return fmt.Errorf("the cluster was still changing after %d steps", mostBusySteps)
}

// submit lets the masters start, and then has all the applications ask before any other container is placed.
func (w *world) submit(indexes []int) {
	for _, i := range indexes {
		app := &w.Apps[i]
		w.outcomes[i] = AppOutcome{Name: cmp.Or(app.Name, fmt.Sprint("app", i+1)), Wanted: app.Count}
		job := &api.Job{Name: w.outcomes[i].Name, Queue: api.QueueFromYARN(app.Queue), Priority: app.Priority}
		if app.AM != nil {
			job.Stages = []api.Stage{{Name: "master", Command: api.Command{"master"}, Resources: app.AM.request(), Label: app.Label}}
		}
		id, err := w.machine.Submit(machine.Submission{Caller: auth.Caller{User: cmp.Or(app.User, "user"), Groups: app.Groups}, Job: job, Master: true, ID: w.machine.IssueID()})
		if err != nil {
			w.outcomes[i].State, w.outcomes[i].Reason = "rejected", api.AsError(err).Message
			continue
		}
		w.ids[i], w.indexes[id.Seq] = id, i
	}
	if len(indexes) > 0 {
		w.settle()
	}
	for _, i := range indexes {
		if app := &w.Apps[i]; !w.ids[i].IsZero() && app.Count > 0 {
			workers := &api.Stage{Name: "workers", Tasks: &app.Count, Resources: app.Container.request(), Gang: app.Gang, Label: app.Label}
			if err := w.machine.Ask(w.ids[i], workers); err != nil {
				w.outcomes[i].Reason = "its ask was refused: " + api.AsError(err).Message
			}
		}
	}
}

// settle has nodes beat and the machine place until this moment brings nothing more. It reports whether any container came or went.
func (w *world) settle() (changed bool) {
	for again := true; again; {
		for _, n := range w.nodes {
			w.machine.Beat(n, &nodepb.Beat{Report: &nodepb.Report{Exits: n.exits}})
			n.exits = nil
		}
		for more := true; more; {
			more = w.machine.Place()
			effects := w.machine.Take()
			changed = changed || len(effects.Batch.Runs) > 0
			w.observe(effects)
		}
		again = slices.ContainsFunc(w.nodes, func(n *node) bool { return n.exits != nil })
	}
	return changed
}

func (w *world) observe(effects *machine.Effects) {
	for _, dispatch := range effects.Commands {
		dispatch.Link.Send(dispatch.Command)
	}
	for _, run := range effects.Batch.Runs {
		if i := w.indexes[run.App]; run.ExitCode == api.StatusPreempted && (w.Apps[i].AM == nil || run.Stage > 0) {
			w.outcomes[i].Preempted++
		}
	}
	for _, row := range effects.Batch.Apps {
		if outcome := &w.outcomes[w.indexes[row.ID.Seq]]; row.State.Ended() {
			outcome.State, outcome.Queue, outcome.Reason = "killed", row.Queue, row.Diagnostics
		}
	}
}

func (w *world) conclude() {
	for _, app := range w.machine.Apps(&api.AppFilter{Limit: len(w.Apps)}) {
		outcome := &w.outcomes[w.indexes[app.ID.Seq]]
		if outcome.State, outcome.Queue = "accepted", app.Queue; w.machine.Admitted(app.ID) {
			outcome.State = "running"
		}
		if workers, err := app.StageIndex("workers"); err == nil {
			outcome.Containers = app.Stages[workers].Tasks.Running
		}
		outcome.Reason = cmp.Or(outcome.Reason, app.Why())
	}
}
