// Package tracker serves the NodeManagers' streams.
package tracker

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
)

const action = "register a node"

// registrationTime is how long a stream may be open without its first beat.
const registrationTime = time.Minute

// Admit refuses, before any message is read, whoever could not be some node.
func Admit(caller auth.Caller, _ *http.Request) error { return caller.RequireNode(caller.User, action) }

// Handler opens streams that last until ctx ends.
func Handler(ctx context.Context, manager *rm.Manager) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc(nodepb.StreamPath, func(w http.ResponseWriter, r *http.Request) {
		if stream, err := nodepb.Accept(w, r); err == nil {
			// Returning frees the request's buffers, and its deep stack.
			go serve(ctx, manager, auth.From(r.Context()), stream)
		}
	})
	return routes
}

func serve(term context.Context, manager *rm.Manager, caller auth.Caller, stream nodepb.Stream) {
	defer stream.Close()
	ctx, release := caller.Bound(term)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	l := &link{stream: stream, cancel: cancel}
	spare := context.AfterFunc(ctx, func() { l.end(whyEnded(term, ctx)) })
	defer manager.Disconnect(l)
	defer spare()
	unregistered := time.AfterFunc(registrationTime, stream.Close)
	// What comes after the end is dropped until the node hangs up.
	for beat := new(nodepb.Beat); stream.Receive(beat) == nil; beat = new(nodepb.Beat) {
		var err error
		switch {
		case ctx.Err() != nil:
		case unregistered != nil:
			unregistered.Stop()
			unregistered, err = nil, register(ctx, manager, caller, l, beat)
		default:
			err = manager.Beat(ctx, l, beat)
		}
		if err != nil {
			cancel(err)
		}
	}
}

func whyEnded(term, stream context.Context) error {
	switch cause := context.Cause(stream); {
	case term.Err() != nil:
		return errors.New("the ResourceManager is stopping, or no longer leads")
	case errors.Is(cause, context.Canceled):
		return errors.New("the node's token has ended")
	default:
		return cause
	}
}

func register(ctx context.Context, manager *rm.Manager, caller auth.Caller, l *link, first *nodepb.Beat) error {
	if err := check(first.Registration); err != nil {
		return err
	} else if err := manager.RequireNode(caller, first.Registration.Id, action); err != nil {
		return err
	}
	return manager.Register(ctx, l, first)
}

func check(r *nodepb.Registration) error {
	if r.GetId() == "" {
		return api.Invalid("id", "the first beat must carry a registration that has one")
	}
	if min(r.MemoryMb, r.Vcores) < 1 || max(r.MemoryMb, r.Vcores) > api.MaxAmount {
		return api.Invalid("capacity", "memory in MiB and vcores must each be from 1 to %d", api.MaxAmount)
	}
	for name, amount := range r.NamedResources {
		if err := api.CheckName("resources", name); err != nil || amount < 0 || amount > api.MaxAmount {
			return api.Invalid("resources", "%q must be from 0 to %d", name, api.MaxAmount)
		}
	}
	return errors.Join(api.CheckName("label", r.Label), api.CheckName("limits", r.Limits), api.CheckName("id", r.Id), api.CheckName("host", r.Host), api.CheckName("address", r.Address),
		api.CheckName("rack", r.Rack), api.CheckName("version", r.Version), api.CheckName("instance", r.Instance), api.CheckName("boot", r.Boot))
}
