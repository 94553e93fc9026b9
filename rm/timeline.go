package rm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

const timelineSteps, mishapsListed = 120, 30

// Timeline tells an application's course from its records.
func (m *Manager) Timeline(ctx context.Context, id api.AppID) (api.Timeline, error) {
	app, err := m.App(ctx, id)
	if err != nil {
		return api.Timeline{}, err
	}
	t := &teller{app: &app, begun: map[uint32]bool{}, lastEnds: map[uint32]moment{},
		Timeline: api.Timeline{End: cmp.Or(app.Finished, time.Now().UTC()), Running: make([]int, timelineSteps)}}
	t.note(app.Submitted.UnixMilli(), false, "submitted by %s", app.User)
	_, err = m.Records(app.ID, 0, t.visit)
	t.fill(timelineSteps - 1)
	if app.Type == api.JobType && len(app.Stages) > 1 {
		t.noteStageEnds()
	}
	if t.Events = append(t.Events, app.Changes...); app.State.Ended() {
		t.note(app.Finished.UnixMilli(), app.State == api.StateFailed, "%s", strings.ToLower(string(app.State)))
	}
	slices.SortStableFunc(t.Events, func(a, b api.Event) int { return a.Time.Compare(b.Time) })
	return t.Timeline, err
}

type teller struct {
	api.Timeline
	app *api.App
	// begun and lastEnds are by stage.
	begun            map[uint32]bool
	lastEnds         map[uint32]moment
	running, mishaps int
	// step is the first whose count may still rise.
	step int
}

func (t *teller) note(ms int64, bad bool, format string, args ...any) {
	t.Events = append(t.Events, api.Event{Time: time.UnixMilli(ms).UTC(), Bad: bad, Message: fmt.Sprintf(format, args...)})
}

// moment is when something happened to a stage, and how many events came before it.
type moment struct {
	stage  uint32
	ms     int64
	events int
}

// noteStageEnds puts each before the starts that it led to, which share its millisecond.
func (t *teller) noteStageEnds() {
	for _, end := range slices.SortedFunc(maps.Values(t.lastEnds), func(a, b moment) int { return cmp.Or(b.events-a.events, cmp.Compare(b.stage, a.stage)) }) {
		if stage := t.app.Stages[end.stage]; stage.State != api.StageRunning {
			t.Events = slices.Insert(t.Events, end.events, api.Event{Time: time.UnixMilli(end.ms).UTC(), Bad: stage.State == api.StageFailed,
				Message: fmt.Sprintf("stage %s %s", stage.Name, strings.ToLower(string(stage.State)))})
		}
	}
}

// fill carries the count on up to a step.
func (t *teller) fill(step int) {
	for ; t.step < min(step, timelineSteps-1); t.step++ {
		t.Running[t.step+1] = t.running
	}
}

func (t *teller) visit(run *storepb.Run) {
	ms, startMs := max(run.StartedUnixMs, run.FinishedUnixMs), t.app.Submitted.UnixMilli()
	t.fill(int((ms - startMs) * timelineSteps / max(t.End.UnixMilli()-startMs, 1)))
	isMaster := run.Stage == 0 && t.app.LaunchesMaster()
	if run.State != storepb.Run_RUNNING {
		if t.running--; run.State != storepb.Run_SUCCEEDED && run.State != storepb.Run_KILLED {
			t.noteMishap(run, isMaster)
		}
		t.lastEnds[run.Stage] = moment{run.Stage, ms, len(t.Events)}
		return
	}
	t.running++
	t.Running[t.step] = max(t.Running[t.step], t.running)
	switch name := t.app.StageName(run.Stage); {
	case isMaster:
		t.note(ms, false, "attempt %d started on %s", run.Attempt, run.Node)
	case t.begun[run.Stage]:
	case name == "":
		t.note(ms, false, "the first task started, on %s", run.Node)
	default:
		t.note(ms, false, "stage %s started, on %s", name, run.Node)
	}
	t.begun[run.Stage] = true
}

func (t *teller) noteMishap(run *storepb.Run, isMaster bool) {
	if t.mishaps++; t.mishaps > mishapsListed {
		t.Omitted++
		return
	}
	who, what := strings.TrimSpace(fmt.Sprint(t.app.StageName(run.Stage), " task ", run.Task)), "was "+strings.ToLower(run.State.String())
	if isMaster {
		who = fmt.Sprint("attempt ", run.Attempt)
	}
	if run.State == storepb.Run_FAILED {
		what = fmt.Sprint("failed with status ", run.ExitCode)
	}
	t.note(run.FinishedUnixMs, true, "%s", strings.TrimSuffix(fmt.Sprintf("%s %s on %s: %s", who, what, run.Node, run.Message), ": "))
}
