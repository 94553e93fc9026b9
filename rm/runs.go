package rm

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// RunFilter selects runs. A zero field selects all.
type RunFilter struct {
	State api.RunState
	Task  *int
	Limit int
}

// Records visits an application's durable records from an index, and returns the index after the last.
func (m *Manager) Records(app api.AppID, next uint64, visit func(*storepb.Run)) (uint64, error) {
	return m.store.Runs(app.Seq, next, visit)
}

// CompareRuns orders runs by task and try.
func CompareRuns(a, b *storepb.Run) int {
	return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Try, b.Try))
}

// Runs lists the first of an application's runs. Its memory follows the limit
// and the running tasks, however many tasks there are.
func (m *Manager) Runs(ctx context.Context, id api.AppID, filter RunFilter) (api.RunPage, error) {
	page := api.RunPage{Runs: []api.Run{}}
	app, err := m.App(ctx, id)
	if err != nil {
		return page, err
	}
	limit := min(filter.Limit, api.MaxPage)
	var kept []*storepb.Run
	trim := func() {
		slices.SortFunc(kept, CompareRuns)
		kept = kept[:min(limit, len(kept))]
	}
	keep := func(run *storepb.Run) {
		if (filter.State == "" || string(filter.State) == run.State.String()) && (filter.Task == nil || *filter.Task == int(run.Task)) {
			page.Total++
			if kept = append(kept, run); len(kept) > 2*limit {
				trim()
			}
		}
	}
	// A lost run may yet be taken back, so it stays open like a running one.
	open := map[uint32]*storepb.Run{}
	_, err = m.Records(app.ID, 0, func(run *storepb.Run) {
		if open[run.Container] = run; run.State != storepb.Run_RUNNING && run.State != storepb.Run_LOST {
			delete(open, run.Container)
			keep(run)
		}
	})
	for run := range maps.Values(open) {
		keep(run)
	}
	trim()
	for _, run := range kept {
		page.Runs = append(page.Runs, run.Report(app.ID.Cluster))
	}
	return page, err
}
