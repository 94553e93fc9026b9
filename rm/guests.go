package rm

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
)

// Guest is an application that runs on a node. Its methods are all that the node may do in its owner's name.
type Guest struct {
	manager *Manager
	id      api.AppID
	owner   string
	job     *api.Job
}

// Guest refuses a caller who is not the node, and an application that has no container there.
func (m *Manager) Guest(ctx context.Context, caller auth.Caller, node string, id api.AppID) (*Guest, error) {
	if err := m.RequireNode(caller, node, "reach a node's files"); err != nil {
		return nil, err
	}
	guest, err := call(ctx, m, func(state *machine.Machine) (*Guest, error) {
		if owner, job, found := state.Guest(node, id); found {
			return &Guest{m, id, owner, job}, nil
		}
		return nil, api.Errorf(api.CodeConflict, "%s has no container on node %s", id, node)
	})
	if err != nil {
		return nil, m.noted(caller, "reach the files of", id.String(), err)
	}
	return guest, nil
}

// Download opens one of the job's uploads.
func (g *Guest) Download(hash string) (*os.File, error) {
	if !slices.ContainsFunc(filesOf(g.job), func(file api.File) bool { return file.Upload == hash }) {
		return nil, api.Errorf(api.CodeNotFound, "%s has no such file", g.id)
	}
	return g.manager.config.Blobs.Get(g.owner, hash)
}

// Inputs is the outputs of the stages' tasks that succeeded.
func (g *Guest) Inputs(ctx context.Context, stages []string) (*Outputs, error) {
	return g.manager.Outputs(ctx, auth.Caller{User: g.owner}, g.id, api.OutputFilter{Stages: stages, OnlySucceeded: true})
}

// PutOutputs stores a task's outputs, which only the owner's quota bounds.
func (g *Guest) PutOutputs(content io.Reader) (string, error) {
	hash, err := g.manager.config.Blobs.Put(g.owner, content)
	if err != nil && api.AsError(err).Code == api.CodeInternal {
		// The task is not at fault, so its node keeps the outputs and tries again.
		err = api.Errorf(api.CodeUnavailable, "the ResourceManager cannot store outputs: %v", err)
	}
	return hash, err
}
