package machine

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// follow keeps what is known of the master in step with a record.
func (a *app) follow(s *stage, record *storepb.Run) {
	a.dialogue.forgetHeard(record.Heard)
	switch running := record.State == storepb.Run_RUNNING; {
	case a.isMaster(s) && running:
		a.dialogue = dialogue{attempt: record.Attempt}
		a.Attempts, a.MasterNode, a.MasterContainer = record.Attempt, record.Node, record.ContainerID(a.ID.Cluster).String()
	case a.isMaster(s):
		if a.dialogue = (dialogue{}); record.State == storepb.Run_FAILED {
			a.failuresMs = append(a.failuresMs, record.FinishedUnixMs)
		}
		a.dropAsks()
	case s.class != nil && !running && (record.Attempt == a.dialogue.attempt || a.terms.KeepContainers):
		completion := brief(record)
		completion.Index, completion.ExitCode, completion.Message = record.Index, record.ExitCode, record.Message
		a.dialogue.completed = append(a.dialogue.completed, completion)
	}
}

// judgeMaster settles the outcome of a master. Once it has registered its verdict counts, and not its exit status.
func (a *app) judgeMaster(outcome *storepb.Run) {
	switch {
	case a.Attempt == nil || a.Attempt.Number != outcome.Attempt || a.Killing:
	case a.verdict() != "":
		outcome.State = storepb.Run_SUCCEEDED // so that it does not run again
	case outcome.State == storepb.Run_SUCCEEDED:
		outcome.State, outcome.Message = storepb.Run_FAILED, "it exited without unregistering"
	}
	if window := a.terms.FailureWindow; window > 0 {
		a.failuresMs = slices.DeleteFunc(a.failuresMs, func(ms int64) bool { return outcome.FinishedUnixMs-ms > window.Milliseconds() })
		outcome.Failures = uint32(len(a.failuresMs))
	}
}

func (a *app) verdict() api.AppState {
	if a.Attempt == nil {
		return ""
	}
	return a.Attempt.Verdict
}

// masterless reports whether no master runs or is yet to.
func (a *app) masterless() bool {
	if a.Unmanaged {
		return a.verdict() != "" || a.Abandoned
	}
	return a.stages[0].Tasks.Running+a.stages[0].Tasks.Waiting == 0
}

// granted lists the running containers that masters asked for, oldest first.
func (a *app) granted() (runs []run) {
	for r := range a.runs() {
		if a.stages[r.Stage].class != nil {
			runs = append(runs, r)
		}
	}
	return runs
}

// endOrphans stops the containers of the attempts that are over, except those that the next is to take over.
func (m *Machine) endOrphans(a *app) {
	if !a.Master {
		return
	}
	for _, r := range a.granted() {
		kill := &nodepb.Kill{Ending: nodepb.Ending_KILLED, Status: api.StatusOrphaned, Message: "its application master ended"}
		switch earlier := r.Attempt != a.dialogue.attempt; {
		case a.masterless() || earlier && !a.terms.KeepContainers:
			m.stop(a, r, kill)
		case earlier && m.nodeOf(r).link != nil:
			kill.Id, kill.OnlyUnstarted = m.wireID(r), true
			m.sendKill(m.nodeOf(r), kill)
		}
	}
}

// checkMaster ends a master that is past its deadline.
func (m *Machine) checkMaster(a *app) {
	if !a.dialogue.deadline.IsZero() && !m.now.Before(a.dialogue.deadline) {
		m.failMaster(a, fmt.Sprintf("the ResourceManager did not hear from it for %s (rm.master-expiry)", m.config.MasterExpiry))
	}
}

// failMaster ends the attempt as one that failed. One that runs elsewhere has no other.
func (m *Machine) failMaster(a *app, cause string) {
	if a.dialogue.deadline = (time.Time{}); a.Unmanaged {
		if !a.Killing && !a.masterless() {
			a.Abandoned, a.Diagnostics = true, "the application master failed: "+cause
			m.windUp(a)
		}
		return
	}
	for _, r := range a.running {
		if r.Stage == 0 {
			m.stop(a, r, &nodepb.Kill{Status: api.StatusKilled, Message: cause})
		}
	}
}

// windUp follows a master's last word.
func (m *Machine) windUp(a *app) {
	a.dropAsks()
	m.save(a)
	m.endOrphans(a)
	m.advance(a)
}

// FailAttempt ends an attempt, which then counts as one that failed.
func (m *Machine) FailAttempt(caller auth.Caller, id api.AttemptID) error {
	a, err := m.managed(caller, "fail an attempt of", id.App)
	if err != nil {
		return err
	} else if _, err := m.liveAttempt(id); err != nil {
		return api.Errorf(api.CodeConflict, "%v", err)
	}
	m.failMaster(a, "failed by user "+caller.User)
	return nil
}

// Master is where the proxy may find an application's pages.
type Master struct {
	// Host and Address are those of its node. Origin is the submitter's address, if its own process may serve them.
	Host, Address, Origin string
}

// Master describes a live application's master.
func (m *Machine) Master(id api.AppID) (master Master, err error) {
	a, err := m.liveApp(id)
	if err != nil {
		return master, err
	}
	if n := m.nodes[a.MasterNode]; n != nil {
		master.Host, master.Address = n.Host, n.Address
	}
	master.Origin = a.terms.Origin
	return master, nil
}
