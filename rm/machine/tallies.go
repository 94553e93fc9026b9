package machine

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/schedulers"
)

// preemptionsKept is how many of the latest are remembered.
const preemptionsKept = 100

// tally counts something for an application's queue and for those above it.
func (m *Machine) tally(a *app, count func(*api.Tally)) {
	for path := a.Queue; path != ""; path = schedulers.ParentPath(path) {
		if m.tallies[path] == nil {
			m.tallies[path] = &api.Tally{}
		}
		count(m.tallies[path])
	}
}

func (m *Machine) noteStart(a *app) {
	wait := a.Started.Sub(a.Submitted)
	m.effects.Waits = append(m.effects.Waits, wait)
	m.tally(a, func(t *api.Tally) { t.Started, t.WaitedSeconds = t.Started+1, t.WaitedSeconds+wait.Seconds() })
}

func (m *Machine) noteEnd(a *app) {
	m.tally(a, func(t *api.Tally) {
		switch a.State {
		case api.StateFinished:
			t.Finished++
		case api.StateFailed:
			t.Failed++
		default:
			t.Killed++
		}
	})
}

func (m *Machine) notePreemption(loser, winner *app, r run) {
	m.preemptions = append(m.preemptions[max(0, len(m.preemptions)+1-preemptionsKept):],
		api.Preemption{Time: m.stamp(), App: loser.ID, Queue: loser.Queue, Node: m.nodeOf(r).ID, Size: loser.stages[r.Stage].Size, For: winner.ID, ForQueue: winner.Queue})
}

// Preemptions lists the latest.
func (m *Machine) Preemptions() api.PreemptionList {
	latest := append([]api.Preemption{}, m.preemptions...)
	slices.Reverse(latest)
	return api.PreemptionList{Preemptions: latest}
}

// noteChange adds to what someone has done to an application. Only the latest are kept.
func (m *Machine) noteChange(a *app, caller auth.Caller, format string, args ...any) {
	const kept = 20
	event := api.Event{Time: m.stamp(), Message: fmt.Sprintf(format, args...) + " by " + caller.User}
	a.Changes = append(slices.Clone(a.Changes[max(0, len(a.Changes)+1-kept):]), event) // reports share the list before
}

// QueueDetails reports on the queue tree in full.
func (m *Machine) QueueDetails() []api.QueueDetail {
	oldest := map[string]time.Time{}
	for _, a := range m.appOrder {
		for path := a.Queue; a.State == api.StateAccepted && path != "" && (oldest[path].IsZero() || a.Submitted.Before(oldest[path])); path = schedulers.ParentPath(path) {
			oldest[path] = a.Submitted
		}
	}
	details := m.engine.Details()
	for i := range details {
		q := &details[i]
		if t := m.tallies[q.Path]; t != nil {
			q.Tally = *t
		}
		if since, waits := oldest[q.Path]; waits {
			q.LongestWaitSeconds = m.now.Sub(since).Seconds()
		}
	}
	return details
}
