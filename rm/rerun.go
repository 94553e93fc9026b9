package rm

import (
	"context"
	"slices"
	"sort"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

type span = store.Span

func covers(spans []span, task uint32) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i][1] > task })
	return i < len(spans) && spans[i][0] <= task
}

// Rerun submits an ended job again. The caller must be its owner, or an admin acting in that name.
func (m *Manager) Rerun(ctx context.Context, caller auth.Caller, id api.AppID, request api.Rerun, key string) (api.AppID, error) {
	app, err := m.App(ctx, id)
	if err != nil {
		return api.AppID{}, err
	}
	switch {
	case caller.User != app.User:
		return api.AppID{}, m.noted(caller, "rerun", app.ID.String(),
			api.Errorf(api.CodeForbidden, "%s belongs to %s, who alone may rerun it; an admin may act in that name with --user", app.ID, app.User))
	case app.Type != api.JobType:
		return api.AppID{}, api.Errorf(api.CodeConflict, "%s is not a job, so only its own client can submit it again", app.ID)
	case !app.State.Ended():
		return api.AppID{}, api.Errorf(api.CodeConflict, "%s has not ended; wait for it, or kill it", app.ID)
	case request.Failed && app.Tasks.Succeeded == app.Tasks.Total:
		return api.AppID{}, api.Errorf(api.CodeConflict, "every task of %s succeeded; leave --failed out to run them all again", app.ID)
	}
	spec, err := m.store.Spec(app.ID.Seq)
	if err != nil {
		return api.AppID{}, err
	}
	s := machine.Submission{Caller: caller, Job: spec.Job, Key: key, RerunOf: app.ID}
	if err := request.Apply(s.Job); err != nil {
		return api.AppID{}, err
	}
	if request.Failed {
		if s.Reused, err = m.succeeded(ctx, app, spec); err != nil {
			return api.AppID{}, err
		}
	}
	return m.Submit(ctx, s)
}

// succeeded lists by stage the tasks that need not run again, and keeps their outputs. A gang counts whole or not at all.
func (m *Manager) succeeded(ctx context.Context, app api.App, spec *store.Spec) ([][]span, error) {
	done := make([][]bool, len(app.Stages))
	for i, stage := range app.Stages {
		done[i] = make([]bool, stage.Tasks.Total)
	}
	for i, spans := range spec.Reused {
		for task := range done[i] {
			done[i][task] = covers(spans, uint32(task))
		}
	}
	_, err := m.Records(app.ID, 0, func(run *storepb.Run) { done[run.Stage][run.Task] = run.State == storepb.Run_SUCCEEDED })
	if err != nil {
		return nil, err
	}
	reused, stale := make([][]span, len(done)), staleStages(spec.Job, done)
	for i, tasks := range done {
		if stale[i] || spec.Job.Stages[i].Gang && slices.Contains(tasks, false) {
			continue
		}
		for task, succeeded := range tasks {
			if last := len(reused[i]) - 1; succeeded && task > 0 && tasks[task-1] {
				reused[i][last][1]++
			} else if succeeded {
				reused[i] = append(reused[i], span{uint32(task), uint32(task) + 1})
			}
		}
	}
	found, err := m.harvest(ctx, app)
	for id, outputs := range found {
		if !covers(reused[id.stage], id.task) {
			continue
		} else if _, err := m.config.Blobs.Touch(app.User, outputs.hash); err != nil {
			return nil, api.Errorf(api.CodeConflict, "the outputs of the tasks that succeeded are no longer kept; leave --failed out to run them all again")
		}
	}
	return reused, err
}

// staleStages marks those that come after one with a task to repeat. If they ran, it was without that task's work.
func staleStages(job *api.Job, done [][]bool) []bool {
	children, stale := map[string][]int{}, make([]bool, len(done))
	for i, stage := range job.Stages {
		for _, parent := range stage.After {
			children[parent] = append(children[parent], i)
		}
	}
	var markAfter func(int)
	markAfter = func(parent int) {
		for _, child := range children[job.Stages[parent].Name] {
			if !stale[child] {
				stale[child] = true
				markAfter(child)
			}
		}
	}
	for i, tasks := range done {
		if slices.Contains(tasks, false) {
			markAfter(i)
		}
	}
	return stale
}
