package rm

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
)

// YARN's defaults and limits.
const (
	defaultAttempts = 2
	mostTags        = 10
)

// MasterSpec is an application that brings its own master, as either of YARN's APIs submits it.
type MasterSpec struct {
	ID                       api.AppID
	Name, Queue, Type, Label string
	Priority                 api.Scalar
	Tags                     []string
	Attempts                 int64
	Size                     api.Request
	Command                  []string
	Env                      map[string]api.Scalar
	// Context, if set, is Hadoop's launch context, which the node reads in place of Command and Env.
	Context []byte
}

// SubmitMaster is Submit for such an application.
func (m *Manager) SubmitMaster(ctx context.Context, caller auth.Caller, spec MasterSpec) error {
	err := cmp.Or(api.CheckName("application-name", spec.Name), api.CheckName("application-type", spec.Type))
	var tags []string
	for _, tag := range spec.Tags {
		err, tags = cmp.Or(err, api.CheckName("application-tags", tag)), append(tags, strings.ToLower(tag))
	}
	if slices.Sort(tags); len(tags) > mostTags {
		err = api.Invalid("application-tags", "has %d tags; the limit is %d", len(tags), mostTags)
	}
	if err != nil {
		return m.noted(caller, "submit", "", err)
	}
	master := api.Stage{Command: api.Command{strings.TrimSpace(strings.Join(spec.Command, " "))}, Env: spec.Env, Resources: spec.Size, Label: spec.Label,
		Retries: int(min(cmp.Or(max(spec.Attempts, 0), defaultAttempts)-1, api.MaxRetries)), Backoff: "0s"}
	_, err = m.Submit(ctx, machine.Submission{
		Caller: caller, Master: true, ID: spec.ID, Type: cmp.Or(spec.Type, "YARN"), Tags: slices.Compact(tags), Context: spec.Context, Secret: []byte(rand.Text()),
		Job: &api.Job{Name: cmp.Or(spec.Name, "N/A"), Queue: api.QueueFromYARN(spec.Queue), Priority: spec.Priority, Stages: []api.Stage{master}},
	})
	return err
}

// Secret is that from which a live application's tokens are derived.
func (m *Manager) Secret(ctx context.Context, id api.AppID) ([]byte, error) {
	return call(ctx, m, func(state *machine.Machine) ([]byte, error) { return state.Secret(id) })
}

// RegisterMaster is, like Allocate and FinishMaster, for whoever has proved to hold the attempt's token.
func (m *Manager) RegisterMaster(ctx context.Context, id api.AttemptID, said api.Attempt) (api.App, error) {
	return call(ctx, m, func(state *machine.Machine) (api.App, error) { return state.RegisterMaster(id, said) })
}

// Allocate takes two turns of the loop, so that what is asked for and fits is granted in the same call.
func (m *Manager) Allocate(ctx context.Context, id api.AttemptID, demand machine.Demand) (machine.Allocation, error) {
	if err := do(ctx, m, func(state *machine.Machine) error { return state.Demand(id, demand) }); err != nil {
		return machine.Allocation{}, err
	}
	return call(ctx, m, func(state *machine.Machine) (machine.Allocation, error) { return state.Collect(id, demand.ResponseID) })
}

// FinishMaster takes a master's verdict.
func (m *Manager) FinishMaster(ctx context.Context, id api.AttemptID, verdict api.AppState, diagnostics, trackingURL string) error {
	return do(ctx, m, func(state *machine.Machine) error { return state.FinishMaster(id, verdict, diagnostics, trackingURL) })
}
