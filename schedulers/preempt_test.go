package schedulers_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/heddle-rm/heddle/schedulers"
)

// settle lets time pass under steady demand, with victims ending at once, until nothing has happened for a while.
func (w *world) settle() (killed, placed int) {
	const quietSteps, mostSteps = 8, 400
	for quiet, steps := 0, 0; quiet < quietSteps; quiet, steps = quiet+1, steps+1 {
		if steps > mostSteps {
			w.t.Fatalf("still preempting after %d steps and %d kills", steps, killed)
		}
		w.pass(time.Second)
		gained := w.scheduleWithinMaximums()
		w.Preempt()
		lost := w.end(Container.Doomed, true)
		if killed, placed = killed+lost, placed+gained; gained+lost > 0 {
			quiet = 0
		}
		w.audit()
	}
	return killed, placed
}

// scheduleWithinMaximums fails if placing takes a queue over its maximum, or starts part of a gang.
func (w *world) scheduleWithinMaximums() int {
	placed := w.Schedule(math.MaxInt)
	w.containers = append(w.containers, placed...)
	queues := w.Queues().Queues
	for _, c := range placed {
		if c.Ask.Gang && c.Ask.Count() > 0 {
			w.t.Fatalf("part of a gang of app %d started", c.Ask.App.Seq)
		} else if slices.Contains(c.Ask.Exclude, c.Node.Host) {
			w.t.Fatalf("app %d was placed on %s, which it excludes", c.Ask.App.Seq, c.Node.Host)
		}
		for _, q := range w.Lineage(c.Ask.App) {
			if !w.counted(vectorOf(q.Used)).Fits(vectorOf(q.Max)) && q.Max.MemoryMB+q.Max.VCores < queues[0].Guarantee.MemoryMB+queues[0].Guarantee.VCores {
				w.t.Fatalf("%s was given %v, over its maximum of %v", q.Path, q.Used, q.Max)
			}
		}
	}
	return len(placed)
}

func TestTheBooksBalanceAndSteadyDemandEndsInNoMoreKills(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, features{limits: true, shapes: true, preemption: true, gangs: true, locality: true})
		actions := w.actions()
		actions["reload"] = func(*rapid.T) {
			next := w.randomPolicy()
			w.Rehearse(next)
			w.audit()
			w.policy = next
			w.SetPolicy(next)
			w.RemoveIdleQueues()
		}
		actions["time passes"] = func(*rapid.T) {
			for range 3 {
				w.pass(time.Second)
				w.scheduleWithinMaximums()
				w.Preempt()
			}
		}
		actions["victims end"] = func(*rapid.T) { w.end(Container.Doomed, true) }
		actions[""] = func(t *rapid.T) {
			w.scheduleWithinMaximums()
			w.audit()
			for _, ask := range w.asks {
				if ask.Count() > 0 && w.Explain().Why(ask.App) == nil {
					t.Fatalf("app %d waits for no reason", ask.App.Seq)
				}
			}
		}
		t.Repeat(actions)
		w.settle()
	})
}

func TestPreemptionReachesGuaranteesAndKillsNoneInVain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, features{preemption: true})
		for range w.between(2, 8) {
			w.submit()
			w.schedule()
			if killed, placed := w.settle(); killed != placed {
				t.Fatalf("%d containers were killed to place %d", killed, placed)
			}
		}
		// A queue gives up no container that would take it below its share, so each may keep part of one.
		queues := w.Queues().Queues
		for _, q := range queues {
			owed := min(q.Guarantee.MemoryMB, q.Share.MemoryMB, q.Used.MemoryMB+q.Pending.MemoryMB)
			if q.Leaf && q.Used.MemoryMB+1024*int64(len(queues)-2) < owed {
				t.Fatalf("%s holds %v, and is owed %d MiB", q.Path, q.Used, owed)
			}
		}
	})
}
