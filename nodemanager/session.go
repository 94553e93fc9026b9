package nodemanager

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/nodemanager/keeper"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// goodbyeTime bounds the wait for the ResourceManager to store that a node has left.
const goodbyeTime = 2 * time.Second

var errKeeperGone = errors.New("the keeper process ended")

// session joins one stream to one keeper connection. When either ends both do,
// and the next session starts from the keeper's full state. So the agent itself
// holds nothing that a crash could lose.
type session struct {
	*Agent
	stream     nodepb.Tracker_ConnectClient
	keeper     *keeper.Conn
	registered atomic.Bool
	// running counts the containers that have not been reported as ended.
	running atomic.Int64

	// mu orders what is sent to the keeper. Once leaving is set, no launch is passed on.
	mu      sync.Mutex
	leaving bool
}

func isRefusal(err error) bool {
	_, untrusted := errors.AsType[*auth.UntrustedError](err)
	code := status.Code(err)
	return untrusted || code == codes.PermissionDenied || code == codes.InvalidArgument || api.AsError(err).Code == api.CodeForbidden
}

// session runs until the connection fails or stop ends.
func (a *Agent) session(stop context.Context) (registered bool, err error) {
	cluster, err := a.rm.Cluster(stop)
	if err != nil {
		return false, err
	}
	conn, err := grpc.NewClient("passthrough:///"+cluster.NodeAddress, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return a.trust.Dial(ctx, "tcp", address) }),
		grpc.WithStaticStreamWindowSize(nodepb.WindowBytes), grpc.WithStaticConnWindowSize(nodepb.WindowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(nodepb.MaxMessageBytes)))
	if err != nil {
		return false, err
	}
	defer conn.Close()
	// The stream outlasts stop by the time that a goodbye may take.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(stop, func() { time.AfterFunc(a.settings.KillGrace+goodbyeTime, cancel) })()

	s := &session{Agent: a}
	if s.stream, err = nodepb.NewTrackerClient(conn).Connect(ctx); err != nil {
		return false, err
	}
	var state *nodepb.Report
	if s.keeper, state, err = keeper.Attach(stop, a.layout, keeper.Lifetime(a.options.Development)); err != nil {
		return false, err
	}
	defer s.keeper.Close()
	s.running.Store(int64(len(state.Running)))
	a.metrics.running.Set(float64(len(state.Running)))
	err = s.relay(ctx, stop, state)
	return s.registered.Load(), err
}

// relay beats every second, and at once when the keeper reports.
func (s *session) relay(ctx, stop context.Context, state *nodepb.Report) error {
	reports, streamEnded := make(chan *nodepb.Report), make(chan error, 1)
	go func() { streamEnded <- s.passCommands() }()
	go s.passReports(ctx, reports)
	ticks, stopping := time.Tick(nodepb.BeatInterval), stop.Done()
	for beat := (&nodepb.Beat{Registration: s.registration, Report: state}); ; {
		// A stream that has ended gives its cause only to the receiving side.
		if err := s.stream.Send(beat); errors.Is(err, io.EOF) || err == nil && beat.Leaving {
			return <-streamEnded
		} else if err != nil {
			return err
		}
		beat = &nodepb.Beat{}
		select {
		case <-ticks:
		case beat.Report = <-reports:
			if beat.Report == nil && stopping != nil {
				return errKeeperGone
			}
			beat.Leaving = beat.Report == nil
		case <-stopping:
			if stopping = nil; !s.leave() {
				return nil
			}
		case err := <-streamEnded:
			return err
		}
	}
}

// leave stops the keeper, unless it has containers that should outlive the agent.
func (s *session) leave() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaving = true
	if running := s.running.Load(); running > 0 && !s.options.Development {
		slog.Info("stopping; the containers keep running, and the next agent on this directory takes them over", "containers", running)
		return false
	}
	return s.keeper.Send(&keeperpb.Order{Stop: true}) == nil
}

func (s *session) passReports(ctx context.Context, reports chan<- *nodepb.Report) {
	defer close(reports)
	for report, err := s.keeper.Receive(); err == nil; report, err = s.keeper.Receive() {
		s.metrics.countExits(report.Exits)
		s.metrics.running.Set(float64(s.running.Add(-int64(len(report.Exits)))))
		select {
		case reports <- report:
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) passCommands() error {
	for {
		command, err := s.stream.Recv()
		if err != nil {
			return err
		}
		if !s.registered.Swap(true) {
			slog.Info("registered", "node", s.registration.Id, "rm", s.rm.Address())
			s.metrics.connected.Set(1)
			if s.options.Registered != nil {
				s.options.Registered()
			}
		}
		if err := s.pass(command); err != nil {
			return fmt.Errorf("%w: %w", errKeeperGone, err)
		}
	}
}

func (s *session) pass(command *nodepb.Command) error {
	order := &keeperpb.Order{Kill: command.Kill, Forget: command.Forget}
	for _, launch := range command.Launch {
		order.Start = append(order.Start, s.startFor(launch))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leaving {
		return nil
	}
	s.metrics.launches.Add(float64(len(order.Start)))
	s.metrics.running.Set(float64(s.running.Add(int64(len(order.Start)))))
	return s.keeper.Send(order)
}
