package machine

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// lingerLimit is how long a master may outlast unregistering.
const lingerLimit = time.Minute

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
	granted   []Grant
	completed []*storepb.Run
	last      Allocation
	// heard is the index after the last completion that the master is known to have got.
	heard uint64
	// doomed lists the victims of preemption, and nodeNews counts the changes to nodes that have been told.
	doomed    []run
	nodeNews  uint64
	blacklist map[string]bool
}

// forgetHeard drops, during a replay, the completions that an earlier ResourceManager had told.
func (d *dialogue) forgetHeard(heard uint64) {
	for d.heard = max(d.heard, heard); len(d.completed) > 0 && d.completed[0].Index < heard; {
		d.completed = d.completed[1:]
	}
}

func (m *Machine) liveAttempt(id api.AttemptID) (*app, error) {
	a, err := m.liveApp(id.App)
	if err != nil || !a.Master || a.dialogue.attempt != id.Number || id.Number == 0 || a.Abandoned {
		return nil, fmt.Errorf("%s: %w", id, ErrNoAttempt)
	}
	return a, nil
}

// Secret is that from which a live application's tokens are derived.
func (m *Machine) Secret(id api.AppID) (hadoop.Secret, error) {
	a, err := m.liveApp(id)
	if err != nil || a.secret == nil {
		return nil, ErrNoAttempt
	}
	return a.secret, nil
}

// Welcome is what a master is told when it registers.
type Welcome struct {
	Queue string
	// Kept lists the containers of earlier attempts that it takes over.
	Kept   []Grant
	Secret hadoop.Secret
}

// RegisterMaster begins the talk with a master. A repeat before the first allocation is harmless.
func (m *Machine) RegisterMaster(id api.AttemptID, said api.Attempt) (Welcome, error) {
	a, err := m.liveAttempt(id)
	if err != nil {
		return Welcome{}, err
	} else if a.dialogue.last.ResponseID != 0 {
		return Welcome{}, ErrOutOfTurn
	}
	if a.dialogue.registered, a.dialogue.nodeNews = true, m.nodeNews.count; a.verdict() == "" {
		said.Number = id.Number
		a.Attempt, a.dialogue.deadline = &said, m.now.Add(m.config.MasterExpiry)
		m.save(a)
	}
	welcome := Welcome{Queue: a.Queue, Secret: a.secret}
	for _, r := range a.granted() {
		if r.Attempt != id.Number && a.kills[r.Container] == nil {
			welcome.Kept = append(welcome.Kept, m.grant(a, r))
		}
	}
	return welcome, nil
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
	m.windUp(a)
	return nil
}

func nextResponseID(id int32) int32 { return (id + 1) & math.MaxInt32 }

// inTurn returns the application, and whether the request repeats the last one.
func (m *Machine) inTurn(id api.AttemptID, responseID int32) (a *app, repeated bool, err error) {
	if a, err = m.liveAttempt(id); err != nil {
		return nil, false, err
	}
	switch last := a.dialogue.last.ResponseID; {
	case !a.dialogue.registered:
		return nil, false, ErrNotRegistered
	case responseID != last && nextResponseID(responseID) != last:
		return nil, false, ErrOutOfTurn
	default:
		return a, responseID != last, nil
	}
}
