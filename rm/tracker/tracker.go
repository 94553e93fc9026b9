// Package tracker serves the NodeManagers' streams.
package tracker

import (
	"context"
	"errors"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
)

// NewServer returns a gRPC server for a listener made by auth.Listen.
func NewServer(manager *rm.Manager) *grpc.Server {
	// Most streams are idle, so none gets buffers of its own or probes for bandwidth.
	server := grpc.NewServer(grpc.ReadBufferSize(0), grpc.MaxRecvMsgSize(nodepb.MaxMessageBytes),
		grpc.StaticStreamWindowSize(nodepb.WindowBytes), grpc.StaticConnWindowSize(nodepb.WindowBytes))
	nodepb.RegisterTrackerServer(server, &service{manager: manager})
	return server
}

type service struct {
	nodepb.UnimplementedTrackerServer
	manager *rm.Manager
}

// link is the outbox of one stream. The loop fills it and never waits for the node.
type link struct {
	cancel context.CancelCauseFunc
	filled chan struct{}

	mu     sync.Mutex
	outbox []*nodepb.Command
}

func (l *link) Send(command *nodepb.Command) {
	l.mu.Lock()
	l.outbox = append(l.outbox, command)
	l.mu.Unlock()
	select {
	case l.filled <- struct{}{}:
	default:
	}
}

func (l *link) Close(cause error) { l.cancel(cause) }

func (l *link) flush(stream nodepb.Tracker_ConnectServer) error {
	l.mu.Lock()
	commands := l.outbox
	l.outbox = nil
	l.mu.Unlock()
	for _, command := range commands {
		if err := stream.Send(command); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) Connect(stream nodepb.Tracker_ConnectServer) error {
	if err := authorize(stream.Context()); err != nil {
		return status.Error(codes.PermissionDenied, err.Error())
	}
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if err := check(first.Registration); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	l := &link{cancel: cancel, filled: make(chan struct{}, 1)}
	go func() {
		err := s.manager.Register(ctx, l, first)
		for err == nil {
			var beat *nodepb.Beat
			if beat, err = stream.Recv(); err == nil {
				err = s.manager.Beat(ctx, l, beat)
			}
		}
		s.manager.Disconnect(l)
		cancel(err)
	}()
	for {
		select {
		case <-l.filled:
			if err := l.flush(stream); err != nil {
				return err
			}
		case <-ctx.Done():
			if cause := api.AsError(context.Cause(ctx)); cause.Code == api.CodeConflict {
				return status.Error(codes.AlreadyExists, cause.Message)
			}
			return status.Error(codes.Unavailable, errors.Join(context.Cause(ctx), l.flush(stream)).Error())
		}
	}
}

func authorize(ctx context.Context) error {
	if remote, ok := peer.FromContext(ctx); ok {
		if owner, known := remote.Addr.(*auth.Peer); known {
			if auth.IsAdmin(owner.UID) {
				return nil
			}
			return owner.Caller().RequireAdmin("register a node")
		}
	}
	return errors.New("the caller is unknown")
}

func check(r *nodepb.Registration) error {
	if r.GetId() == "" {
		return errors.New("the first beat must carry a registration with an id")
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
		api.CheckName("rack", r.Rack), api.CheckName("version", r.Version))
}
