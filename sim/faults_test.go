package sim

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/schedulers"
)

var (
	seedCount = flag.Uint64("seeds", 20, "how many seeds to simulate")
	firstSeed = flag.Uint64("seed", 1, "the first of them")
)

const (
	faultySteps, calmSteps = 600, 3000
	simulatedExpiry        = 20 * time.Second
)

var admin = auth.Caller{User: "admin", Role: api.RoleAdmin}

// storm is a whole cluster around the real state machine, with everything that can go wrong between them.
type storm struct {
	*testing.T
	*rand.Rand
	now     time.Time
	options schedulers.Options
	policy  schedulers.Policy
	machine *machine.Machine
	disk    *memoryStore
	nodes   []*simulatedNode

	// harsh allows what may make a task run again. Without it there are only crashes and message faults, and none may.
	harsh, calm bool
	// promises is what has been acknowledged, and unacknowledged what will be with the next commit.
	promises       map[uint32]promise
	unacknowledged map[uint32]promise
	// excuses counts by task the runs that ended in a way that allows another.
	starts, excuses, successes map[task]int
}

type promise struct {
	queue    string
	priority api.Priority
	killed   bool
}

type task struct {
	app          uint32
	stage, index string
}

func (s *storm) chance(oneIn int) bool { return !s.calm && s.IntN(oneIn) == 0 }

func (s *storm) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func TestAClusterSurvivesFaults(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &storm{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), now: origin, disk: newMemoryStore(), harsh: seed%2 == 0,
				promises: map[uint32]promise{}, starts: map[task]int{}, excuses: map[task]int{}, successes: map[task]int{}}
			s.options = schedulers.NewOptions(conf.Scheduler{Preemption: &s.harsh, PreemptionGrace: time.Second, LocalityWait: time.Second})
			for i := range 2 + s.IntN(3) {
				s.nodes = append(s.nodes, &simulatedNode{storm: s, name: fmt.Sprint("n", i), containers: map[api.ContainerID]*simulatedContainer{}})
			}
			s.policy = s.drawPolicy()
			s.restart()
			for range faultySteps {
				s.step()
			}
			s.calm = true
			for i, idle := 0, 0; i < calmSteps && idle < 300; i++ {
				if s.step(); len(s.disk.live) == 0 {
					idle++ // nodes that are away return meanwhile
				}
			}
			s.judge()
		})
	}
}

func (s *storm) drawPolicy() schedulers.Policy {
	class, file := "fair", fmt.Sprintf("defaultFairSharePreemptionTimeout: 2\nuserMaxAppsDefault: %d\nqueues: {a: {weight: %d, maxRunningApps: 2}, b: {minResources: 50%%}}", 1+s.IntN(4), 1+s.IntN(3))
	switch s.IntN(5) {
	case 0:
		class, file = "capacity", "user-limit-factor: -1\nqueues: {a: {capacity: 30}, b: {capacity: 70, ordering-policy: fair}}"
	case 1:
		file = "queues: {a: {queues: {inner: {}}}}"
	}
	driver, err := schedulers.Lookup(class)
	s.check(err)
	if s.IntN(8) == 0 {
		driver, err = schedulers.Lookup("fifo")
		s.check(err)
	}
	policy, _, err := driver.Read("queues", []byte(file), s.options)
	s.check(err)
	return policy
}

// restart loses all that the machine has not stored, and checks that it has kept its promises.
func (s *storm) restart() {
	for _, n := range s.nodes {
		if n.stale = nil; n.link != nil {
			n.link.up, n.link.closed = nil, true
		}
	}
	var err error
	s.machine, err = machine.New(s.disk.snapshot(), s.policy, machine.Config{Options: s.options, NodeExpiry: simulatedExpiry}, s.now)
	s.check(err)
	for _, seq := range slices.Sorted(maps.Keys(s.unacknowledged)) {
		delete(s.promises, seq) // it may go either way
	}
	s.unacknowledged = map[uint32]promise{}
	for seq, want := range s.promises {
		app, err := s.machine.App(api.AppID{Seq: seq})
		if _, ended := s.disk.ended[seq]; !ended && (err != nil || want != promiseOf(app)) {
			s.Fatalf("application %d was acknowledged as %+v, and is %+v: %v", seq, want, promiseOf(app), err)
		}
	}
}

func promiseOf(app api.App) promise {
	return promise{app.Queue, app.Priority, app.Killing || app.State == api.StateKilled}
}

func (s *storm) step() {
	s.now = s.now.Add(time.Duration(s.IntN(400)) * time.Millisecond)
	s.machine.Tick(s.now)
	if s.chance(12) {
		s.request()
	}
	if s.chance(80) {
		s.policy = s.drawPolicy()
		s.machine.SetPolicy(s.policy)
	}
	for _, n := range s.nodes {
		n.step()
	}
	s.machine.Place()
	if audit := s.machine.Audit(); len(audit.Faults) > 0 {
		s.Fatal(audit.Faults)
	}
	if s.chance(3) {
		return // a commit is under way, so this step's effects join the next
	}
	effects := s.machine.Take()
	if s.chance(60) {
		s.restart()
		return
	}
	s.disk.commit(&effects.Batch)
	maps.Copy(s.promises, s.unacknowledged)
	clear(s.unacknowledged)
	for _, dispatch := range effects.Commands {
		if s.chance(60) {
			s.restart()
			return
		}
		dispatch.Link.Send(dispatch.Command)
	}
	for _, hangup := range effects.Hangups {
		hangup.Link.Close(hangup.Cause)
	}
}

// request is a user's. A refusal, as by a queue that has gone, promises nothing.
func (s *storm) request() {
	id, queue := api.AppID{Seq: uint32(1 + s.IntN(len(s.promises)+1))}, []string{"a", "b"}[s.IntN(2)]
	var err error
	switch s.IntN(8) {
	case 0:
		err = s.machine.Kill(admin, id)
	case 1:
		err = s.machine.Move(admin, id, queue)
	case 2:
		err = s.machine.SetPriority(admin, id, api.Priority(s.IntN(3)))
	default:
		id, err = s.machine.Submit(machine.Submission{Caller: auth.Caller{User: fmt.Sprint("user", s.IntN(3))}, Job: s.drawJob(queue)})
	}
	if app, notLive := s.machine.App(id); err == nil && notLive == nil {
		s.unacknowledged[id.Seq] = promiseOf(app)
	} else if err == nil {
		s.unacknowledged[id.Seq] = promise{killed: true}
	}
}

func (s *storm) drawJob(queue string) *api.Job {
	job := &api.Job{Queue: queue}
	for i := range 1 + s.IntN(3) {
		stage := api.Stage{Name: fmt.Sprint("s", i), Command: api.Command{"work"}, Tasks: new(1 + s.IntN(6)), Retries: api.MaxRetries, Backoff: "1ms",
			Resources: api.Request{Memory: "1GiB", VCores: new(int64(1 + s.IntN(2)))}}
		if i > 0 && s.IntN(3) > 0 {
			stage.After = []string{fmt.Sprint("s", s.IntN(i))}
		}
		switch s.IntN(5) {
		case 0:
			stage.Gang, stage.Tasks = true, new(2+s.IntN(3))
		case 1:
			stage.Parallel = 2
		case 2:
			stage.Prefer.Hosts = []string{"n1"}
		}
		job.Stages = append(job.Stages, stage)
	}
	return job
}

func (s *storm) judge() {
	for _, app := range s.machine.Apps(&api.AppFilter{Limit: 10}) {
		s.Errorf("%s never ends: %+v, %+v", app.ID, app.Tasks, app.Reason)
	}
	for seq, app := range s.disk.ended {
		if promised, known := s.promises[seq]; known && promised.killed != (app.State == api.StateKilled) || app.State == api.StateFailed {
			s.Errorf("application %d ended as %s: %s", seq, app.State, app.Diagnostics)
		}
		for _, stage := range app.Stages {
			for index := range stage.Tasks.Total {
				if id := (task{seq, stage.Name, fmt.Sprint(index)}); app.State == api.StateFinished && (s.successes[id] == 0 || stage.Tasks.Succeeded != stage.Tasks.Total) {
					s.Errorf("task %v never succeeded, and its stage counts %+v", id, stage.Tasks)
				}
			}
		}
	}
	for _, n := range s.nodes {
		if len(n.containers) > 0 {
			s.Errorf("node %s still has %d containers", n.name, len(n.containers))
		}
	}
	if len(s.disk.ended) == 0 {
		s.Error("no application ran")
	}
}
