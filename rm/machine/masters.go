package machine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

const (
	// masterExpiry is how long a master that has registered may be silent, and lingerLimit how long it may outlast unregistering.
	masterExpiry = 10 * time.Minute
	lingerLimit  = time.Minute
)

// What an application master can get wrong.
var (
	ErrNoAttempt     = errors.New("that attempt is not running")
	ErrNotRegistered = errors.New("the application master is not registered with this ResourceManager")
	ErrOutOfTurn     = errors.New("the application master has registered already, or its response id is neither the last nor the next")
)

// dialogue is the state of the talk with a master. Only its completions outlast the
// ResourceManager, by being replayed: a master registers with a new one, and repeats its asks.
type dialogue struct {
	attempt    uint32
	registered bool
	// deadline is when the master is ended unless it is heard from, or zero.
	deadline time.Time
	// granted and completed are yet to be told, and last is the answer that a repeated request gets again.
	granted   []*run
	completed []*storepb.Run
	last      Allocation
}

func (m *Machine) liveAttempt(id api.AttemptID) (*app, error) {
	a, err := m.liveApp(id.App)
	if err != nil || !a.Master || a.dialogue.attempt != id.Number || id.Number == 0 {
		return nil, fmt.Errorf("%s: %w", id, ErrNoAttempt)
	}
	return a, nil
}

// Secret is that from which a live application's tokens are derived.
func (m *Machine) Secret(id api.AppID) ([]byte, error) {
	a, err := m.liveApp(id)
	if err != nil || a.secret == nil {
		return nil, ErrNoAttempt
	}
	return a.secret, nil
}

// RegisterMaster begins the talk with a master, and reports on its application. A repeat before the first allocation is harmless.
func (m *Machine) RegisterMaster(id api.AttemptID, said api.Attempt) (api.App, error) {
	a, err := m.liveAttempt(id)
	if err != nil {
		return api.App{}, err
	} else if a.dialogue.last.ResponseID != 0 {
		return api.App{}, ErrOutOfTurn
	}
	if a.dialogue.registered = true; a.verdict() == "" {
		said.Number = id.Number
		a.Attempt, a.dialogue.deadline = &said, m.now.Add(masterExpiry)
		m.save(a)
	}
	return a.App.App, nil
}

// FinishMaster takes a master's verdict. The application ends with it once the master's process has.
func (m *Machine) FinishMaster(id api.AttemptID, verdict api.AppState, diagnostics, trackingURL string) error {
	a, err := m.liveAttempt(id)
	if err != nil {
		return err
	}
	if a.Attempt == nil || a.Attempt.Number != id.Number {
		return ErrNotRegistered
	} else if a.verdict() != "" {
		return nil
	}
	last := *a.Attempt // reports share the one before
	last.Verdict, last.Diagnostics, last.TrackingURL, last.Progress = verdict, diagnostics, trackingURL, 1
	a.Attempt, a.dialogue.deadline = &last, m.now.Add(lingerLimit)
	a.dropAsks()
	m.save(a)
	m.advance(a)
	return nil
}

func (a *app) verdict() api.AppState {
	if a.Attempt == nil {
		return ""
	}
	return a.Attempt.Verdict
}

// follow keeps the dialogue in step with a record.
func (a *app) follow(s *stage, record *storepb.Run) {
	switch running := record.State == storepb.Run_RUNNING; {
	case a.isMaster(s) && running:
		a.dialogue = dialogue{attempt: record.Attempt}
	case a.isMaster(s):
		a.dialogue = dialogue{}
		a.dropAsks()
	case s.class != nil && !running && record.Attempt == a.dialogue.attempt:
		completion := brief(record)
		completion.ExitCode, completion.Message = record.ExitCode, record.Message
		a.dialogue.completed = append(a.dialogue.completed, completion)
	}
}

// judgeMaster settles the outcome of a master that has registered: its verdict counts, and not its exit status.
func (a *app) judgeMaster(outcome *storepb.Run) {
	switch {
	case a.Attempt == nil || a.Attempt.Number != outcome.Attempt || a.Killing:
	case a.verdict() != "":
		outcome.State = storepb.Run_SUCCEEDED // so that it does not run again
	case outcome.State == storepb.Run_SUCCEEDED:
		outcome.State, outcome.Message = storepb.Run_FAILED, "it exited without unregistering"
	}
}

// endOrphans stops the containers of the attempts that are over.
func (m *Machine) endOrphans(a *app) {
	for _, seq := range slices.Sorted(maps.Keys(a.running)) {
		if r := a.running[seq]; r.node != nil && a.stages[r.Stage].class != nil && r.Attempt != a.dialogue.attempt {
			m.stop(r, &nodepb.Kill{Ending: nodepb.Ending_KILLED, Message: "its application master ended"})
		}
	}
}

// checkMaster ends a master that is past its deadline, as one that failed.
func (m *Machine) checkMaster(a *app) {
	if a.dialogue.deadline.IsZero() || m.now.Before(a.dialogue.deadline) {
		return
	}
	a.dialogue.deadline = time.Time{}
	for _, r := range a.running {
		if r.Stage == 0 {
			m.stop(r, &nodepb.Kill{Message: "the ResourceManager no longer heard from it"})
		}
	}
}
