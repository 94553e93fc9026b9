package rm

import (
	"cmp"
	"context"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// mostContainers bounds a list of them.
const mostContainers = 100_000

// containers lists an application's containers with what YARN's clients ask about them.
func (m *Manager) containers(ctx context.Context, app *api.App, selects func(*storepb.Run) bool) (list []api.Container, err error) {
	runs, _, err := m.selectRuns(app.ID, mostContainers, func(run *storepb.Run) bool { return int(run.Stage) < len(app.Stages) && selects(run) })
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		stage := &app.Stages[run.Stage]
		list = append(list, api.Container{Run: run.Report(app), ID: run.ContainerID(app.ID.Cluster), Size: stage.Size, Priority: stage.Priority})
	}
	return read(ctx, m, func(state *machine.Machine) []api.Container {
		for i := range list {
			list[i].Address = state.NodeAddress(list[i].Node)
		}
		return list
	})
}

// Container reports on one container, running or ended, and on its application.
func (m *Manager) Container(ctx context.Context, id api.ContainerID) (api.App, api.Container, error) {
	app, err := m.App(ctx, id.App)
	if err != nil {
		return app, api.Container{}, err
	}
	list, err := m.containers(ctx, &app, func(run *storepb.Run) bool { return run.Container == id.Seq && run.Attempt == id.Attempt })
	if len(list) == 0 {
		return app, api.Container{}, cmp.Or(err, api.Errorf(api.CodeNotFound, "there is no container with id %s", id))
	}
	return app, list[0], nil
}

// RunningContainers lists those of an attempt. The latest has taken over those that earlier ones left.
func (m *Manager) RunningContainers(ctx context.Context, app *api.App, attempt uint32) ([]api.Container, error) {
	if attempt != max(app.Attempts, 1) || app.State.Ended() {
		return nil, nil
	}
	return m.containers(ctx, app, func(run *storepb.Run) bool { return run.State == storepb.Run_RUNNING })
}

// Attempts reports on an application and on each of its attempts. A job has one, as has a master that has not started.
func (m *Manager) Attempts(ctx context.Context, id api.AppID) (api.App, []api.AttemptReport, error) {
	app, err := m.App(ctx, id)
	var masters []api.Container
	if err == nil && app.LaunchesMaster() {
		masters, err = m.containers(ctx, &app, func(run *storepb.Run) bool { return run.Stage == 0 })
	}
	var reports []api.AttemptReport
	for i := range masters {
		reports = append(reports, app.ReportAttempt(&masters[i]))
	}
	if reports == nil || reports[len(reports)-1].Number < app.Attempts {
		reports = append(reports, app.ReportAttempt(nil))
	}
	return app, reports, err
}

// Attempt reports on an application and on one of its attempts.
func (m *Manager) Attempt(ctx context.Context, id api.AttemptID) (api.App, api.AttemptReport, error) {
	app, reports, err := m.Attempts(ctx, id.App)
	i := slices.IndexFunc(reports, func(report api.AttemptReport) bool { return report.Number == id.Number })
	if err != nil || i < 0 {
		return app, api.AttemptReport{}, cmp.Or(err, api.Errorf(api.CodeNotFound, "there is no attempt with id %s", id))
	}
	return app, reports[i], nil
}
