package e2e

import (
	"io"
	"maps"
	"math"
	"net/http/httptrace"

	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
)

var failoverRounds = flag.Int("failover-rounds", 3, "how often each Failover test strikes the leader")

// load keeps jobs coming whose tasks each write a line to a ledger, and records what clients see of jobs that can never run.
type load struct {
	*group
	stop    func()
	clients sync.WaitGroup
	// longLived runs through it all.
	longLived api.AppID

	mu      sync.Mutex
	jobs    []api.AppID
	history []porcupine.Operation
}

const tasksPerJob = 3

func (g *group) startLoad() (*load, []*node) {
	l, nodes := &load{group: g}, []*node{g.join(), g.join()}
	check(g.t, errors.Join(os.WriteFile(g.path("ledger"), nil, 0o666), os.Chmod(g.path("ledger"), 0o666)))
	l.longLived = g.start("for i in $(seq 3600); do [ -e "+g.path("end")+" ] && exit; sleep 1; done", "-n", "2")
	g.awaitRunning(l.longLived, 2)
	ctx, stop := context.WithCancel(g.t.Context())
	l.stop = stop
	g.t.Cleanup(l.clients.Wait)
	l.clients.Go(func() { l.keepSubmitting(ctx) })
	for i := range g.members {
		l.clients.Go(func() { l.keepProbing(ctx, i) })
	}
	return l, nodes
}

// insist repeats a call until it is answered.
func insist[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	for ticks := time.Tick(20 * time.Millisecond); ; <-ticks {
		if answer, err := call(ctx); !client.IsOutage(err) || ctx.Err() != nil {
			return answer, err
		}
	}
}

func (l *load) submit(key string, stage api.Stage) (api.AppID, error) {
	return insist(l.t.Context(), func(ctx context.Context) (api.AppID, error) {
		return l.client.Submit(ctx, &api.Job{Stages: []api.Stage{stage}}, key)
	})
}

func (l *load) await(id api.AppID) (app api.App, err error) {
	for err == nil && !app.State.Ended() {
		app, err = insist(l.t.Context(), func(ctx context.Context) (api.App, error) { return l.client.App(ctx, id, time.Minute) })
	}
	return app, err
}

func (l *load) keepSubmitting(ctx context.Context) {
	const ahead = 3
	stage := api.Stage{Tasks: new(tasksPerJob), Outputs: []string{"out"}, Command: api.Command{"sh", "-c", "echo $HEDDLE_APP_ID $HEDDLE_TASK_INDEX | tee out >> " + l.path("ledger") + "; sleep 0.2"}}
	for n := 0; ctx.Err() == nil; n++ {
		id, err := l.submit(fmt.Sprint("job", n), stage)
		if l.jobs = append(l.jobs, id); err == nil && n >= ahead {
			_, err = l.await(l.jobs[n-ahead])
		}
		if err != nil && l.t.Context().Err() == nil {
			l.t.Errorf("job %d: %v", n, err)
			return
		}
	}
}

// probe is a submission, a kill or a read of the job with a name.
type probe struct{ action, name string }

const absent, unsure = "absent", "no answer"

// jobModel is one job's state. A change that got no answer may have happened at any later time, or never.
var jobModel = (&porcupine.NondeterministicModel{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byName := map[string][]porcupine.Operation{}
		for _, operation := range history {
			name := operation.Input.(probe).name
			byName[name] = append(byName[name], operation)
		}
		return slices.Collect(maps.Values(byName))
	},
	Init: func() []any { return []any{absent} },
	Step: func(state, input, output any) []any {
		next := state
		if action := input.(probe).action; action == "submit" && state == absent {
			next = string(api.StateAccepted)
		} else if action == "kill" && state != absent {
			next = string(api.StateKilled)
		}
		switch {
		case output == unsure:
			return []any{state, next}
		case output == next, input.(probe).action == "submit":
			return []any{next}
		}
		return nil
	},
	Equal: func(a, b any) bool { return a == b },
}).ToModel()

// keepProbing stays with one member whatever it answers, so one that wrongly takes itself for the leader is asked.
func (l *load) keepProbing(ctx context.Context, index int) {
	random, httpClient := rand.New(rand.NewPCG(uint64(index), 0)), l.trust.HTTPClient()
	defer httpClient.CloseIdleConnections()
	for ticks := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-ticks {
		own, _ := client.New(l.members[index].url, httpClient) // the URL has been used before
		p := probe{[]string{"submit", "kill", "read", "read", "read"}[random.IntN(5)], fmt.Sprint("probe", time.Now().UnixMilli()/200-random.Int64N(20))}
		l.record(ctx, own, p)
	}
}

func (l *load) record(ctx context.Context, c *client.Client, p probe) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	operation := porcupine.Operation{Input: p, Call: time.Since(testsBegan).Nanoseconds()}
	state, err := p.perform(ctx, c)
	if operation.Output, operation.Return = state, time.Since(testsBegan).Nanoseconds(); err != nil && p.action == "read" {
		return
	} else if err != nil {
		operation.Output, operation.Return = unsure, math.MaxInt64
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = append(l.history, operation)
}

// temptToReadStale returns a function that changes something through the next leader, and then
// leaves a read of it waiting on a connection that the member has already accepted.
func (l *load) temptToReadStale(m *member, name string) func() {
	own, err := client.New(m.url, l.trust.HTTPClient())
	check(l.t, err)
	l.record(l.t.Context(), own, probe{"read", name})
	return func() {
		l.record(l.t.Context(), l.client, probe{"submit", name})
		sent, done := context.WithCancel(l.t.Context())
		l.clients.Go(func() {
			defer done()
			l.record(httptrace.WithClientTrace(l.t.Context(), &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { done() }}), own, probe{"read", name})
		})
		<-sent.Done()
	}
}

var testsBegan = time.Now()

func (p probe) perform(ctx context.Context, c *client.Client) (state string, err error) {
	if p.action == "submit" {
		_, err = c.Submit(ctx, &api.Job{Name: p.name, Queue: "probes", Stages: []api.Stage{{Command: api.Command{"true"}, Label: "nowhere"}}}, p.name)
		return "", err
	}
	page, err := c.Apps(ctx, api.AppFilter{Name: p.name})
	if err != nil || len(page.Apps) == 0 {
		return absent, err
	}
	app := page.Apps[0]
	if p.action == "kill" {
		app, err = c.Kill(ctx, app.ID)
	}
	return fmt.Sprint(app.State, strings.Repeat(" twice", len(page.Apps)-1)), err
}

// finish checks every promise.
func (l *load) finish() {
	l.stop()
	l.clients.Wait()
	l.touch("end")
	var want []string
	for _, id := range l.jobs {
		equal(l.t, id.String()+"'s outputs", l.awaitEnd(id, api.StateFinished).Stages[0].Outputs, tasksPerJob)
		outputs, err := l.client.Outputs(l.t.Context(), id, api.OutputFilter{})
		check(l.t, err)
		archive, err := io.ReadAll(outputs)
		check(l.t, errors.Join(err, outputs.Close()))
		contains(l.t, string(archive), id.String())
		for task := range tasksPerJob {
			want = append(want, fmt.Sprint(id, " ", task))
		}
	}
	equal(l.t, "the ledger", sortedLines(readFile(l.path("ledger"))), slices.Sorted(slices.Values(want)))
	equal(l.t, "runs of the job that ran throughout", len(l.runs(l.awaitEnd(l.longLived, api.StateFinished).ID)), 2)
	l.rmadmin("audit").expect(l.t, 0)
	answered := len(slices.DeleteFunc(slices.Clone(l.history), func(o porcupine.Operation) bool { return o.Output == unsure }))
	if verdict := porcupine.CheckOperationsTimeout(jobModel, l.history, patience); verdict != porcupine.Ok || answered < 10 {
		l.t.Errorf("the history of %d calls, of which %d were answered, is: %s", len(l.history), answered, verdict)
	}
	l.t.Logf("%d tasks ran once each, and %d calls are linearizable", len(want), len(l.history))
}

// strikeLeaders measures the time from each blow until a job that is submitted after it has run.
func strikeLeaders(t *testing.T, strike, mend func(*member)) {
	t.Parallel()
	l, _ := newTrio(t).startLoad()
	var gaps []time.Duration
	for round := range *failoverRounds {
		l.awaitWhole()
		leader := l.leader()
		tempt, began := l.temptToReadStale(leader, fmt.Sprint("round", round, "-read")), time.Now()
		strike(leader)
		id, err := l.submit(fmt.Sprint("round", round), api.Stage{Command: api.Command{"true"}})
		check(t, err)
		app, err := l.await(id)
		if gaps = append(gaps, time.Since(began)); err != nil || app.State != api.StateFinished {
			t.Fatalf("round %d: %s, %v", round, app.Verdict(), err)
		}
		tempt()
		mend(leader)
	}
	l.finish()
	slices.Sort(gaps)
	t.Logf("over %d rounds, work resumed after %s in the median, and at worst %s", len(gaps), gaps[len(gaps)/2].Round(time.Millisecond), gaps[len(gaps)-1].Round(time.Millisecond))
}

func TestFailoverAfterAKill(t *testing.T) {
	strikeLeaders(t, func(m *member) { m.stop(syscall.SIGKILL) }, (*member).start)
}

func TestFailoverAfterAPause(t *testing.T) {
	signal := func(signal syscall.Signal) func(*member) {
		return func(m *member) { check(t, m.command.Process.Signal(signal)) }
	}
	strikeLeaders(t, signal(syscall.SIGSTOP), signal(syscall.SIGCONT))
}

func TestFailoverAfterACut(t *testing.T) {
	strikeLeaders(t, func(m *member) { cutOff.Store(m.bind, true) }, func(m *member) {
		m.get("/readyz").expect(t, 503)
		cutOff.Delete(m.bind)
	})
}

func TestFailoverThroughARollingRestart(t *testing.T) {
	t.Parallel()
	l, nodes := newTrio(t, steady).startLoad()
	for _, m := range l.members {
		equal(t, "the member's exit status", m.stop(syscall.SIGTERM), 0)
		l.heddle("run", "sleep", "0.5").expect(t, 0)
		m.start()
		l.awaitWhole()
	}
	for _, n := range nodes {
		n.stop(syscall.SIGTERM)
		l.startNode(n)
		l.heddle("run", "-n", "4", "sleep", "0.5").expect(t, 0)
	}
	l.finish()
}

func TestTheModelOfAJobRefusesAStaleRead(t *testing.T) {
	history := []porcupine.Operation{{Input: probe{"submit", "a"}, Call: 1, Return: 2, Output: ""}, {Input: probe{"read", "a"}, Call: 3, Return: 4, Output: absent}}
	equal(t, "linearizable", porcupine.CheckOperations(jobModel, history), false)
}
