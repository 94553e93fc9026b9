package nodemanager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/nodemanager/keeper"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

const (
	// goodbyeTime bounds the wait for the ResourceManager to store that a node has left.
	goodbyeTime = 3 * time.Second
	// backlog is more events than a node has containers, so neither the keeper nor a worker waits for the session.
	backlog = 1 << 14
	// tenantsEvery is how many beats pass between asking whether idle applications have ended.
	tenantsEvery = 3
)

var (
	errKeeperGone = errors.New("the keeper process ended")
	errNoSession  = api.Errorf(api.CodeUnavailable, "the node is not connected to the ResourceManager")
)

// session joins one stream to one keeper connection. When either ends both do,
// and the next session starts from the keeper's full state. So the agent itself
// holds nothing that a crash could lose. Its fields belong to the goroutine in relay.
type session struct {
	*Agent
	// ctx ends with the session.
	ctx    context.Context
	stream nodepb.Stream
	keeper *keeper.Conn
	// events holds what other goroutines want done on the session's.
	events chan func() error

	containers map[api.ContainerID]*tracked
	// awaitingGPUs lists those that are ready but for devices, which a container that is being killed still has.
	awaitingGPUs []*tracked
	// order and beat gather what is sent after the events that are waiting.
	order *keeperpb.Order
	beat  *nodepb.Beat

	registered, leaving, keeperGone bool
	lastSickness                    string

	// lastBeat and beatGap say when an exit may be reported, and gapOver fires then if one waits.
	lastBeat time.Time
	beatGap  time.Duration
	gapOver  <-chan time.Time
}

func isRefusal(err error) bool {
	if err == nil {
		return false
	}
	_, untrusted := errors.AsType[*auth.UntrustedError](err)
	return untrusted || slices.Contains([]api.ErrorCode{api.CodeForbidden, api.CodeUnauthenticated}, api.AsError(err).Code) ||
		errors.Is(err, auth.ErrOtherCluster) || errors.Is(err, keeper.ErrOtherProtocol)
}

// session runs until the connection fails, a later leader calls, or stop ends.
func (a *Agent) session(stop, summoned context.Context) (registered bool, err error) {
	// The stream outlasts stop by the time that a goodbye may take.
	ctx, cancel := context.WithCancel(summoned)
	defer cancel()
	giveUp := context.AfterFunc(stop, cancel)
	hello, err := a.rm.AsNode(a.registration.Id).Hello(ctx)
	if giveUp(); err != nil {
		return false, err
	}
	a.rememberMembers(hello.Hadoop.Members)
	if err := hadoop.WriteSite(a.hadoopConf(), hello.Hadoop, a.rm.Secure()); err != nil {
		slog.Warn("containers of Flink may not find the ResourceManager", "cause", err)
	}
	defer context.AfterFunc(stop, func() { time.AfterFunc(a.settings.KillGrace+goodbyeTime, cancel) })()
	stream, err := nodepb.Dial(ctx, net.JoinHostPort(a.rm.Host(), strconv.Itoa(hello.StreamPort)), a.trust.Bearer(), a.dialStream)
	if err != nil {
		return false, err
	}

	registration := proto.CloneOf(a.registration)
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return false, err
	}
	registration.Session = uptime.Nano()
	s := &session{Agent: a, ctx: ctx, stream: stream, events: make(chan func() error, backlog), containers: map[api.ContainerID]*tracked{},
		order: &keeperpb.Order{}, beat: &nodepb.Beat{Registration: registration, Report: &nodepb.Report{}, Sickness: a.sickness.Load()}}
	attached := time.Now()
	var state *keeperpb.Status
	if s.keeper, state, err = keeper.Attach(stop, a.layout, keeper.Lifetime(a.options.Development)); err != nil {
		return false, err
	}
	defer s.keeper.Close()
	s.adopt(state, attached)
	a.current.Store(s)
	go s.receiveCommands()
	go s.receiveStatuses()
	err = s.relay(stop)
	return s.registered, err
}

func (s *session) post(event func() error) {
	select {
	case s.events <- event:
	case <-s.ctx.Done():
	}
}

// inSession runs work on the goroutine of the session, if there is one.
func (a *Agent) inSession(work func(*session) error) error {
	s, result := a.current.Load(), make(chan error, 1)
	if s == nil {
		return errNoSession
	}
	s.post(func() error { result <- work(s); return nil })
	select {
	case err := <-result:
		return err
	case <-s.ctx.Done():
		return errNoSession
	}
}

func (s *session) receiveCommands() {
	for {
		command := &nodepb.Command{}
		err := s.stream.Receive(command)
		if err == nil {
			err = cmp.Or(command.Err(), s.leaders.admit(command.Epoch))
		}
		if err != nil {
			s.post(func() error { return err })
			return
		}
		s.post(func() error { s.obey(command); return nil })
	}
}

func (s *session) receiveStatuses() {
	for state, err := s.keeper.Receive(); err == nil; state, err = s.keeper.Receive() {
		s.post(func() error {
			for _, record := range state.Records {
				s.finish(record)
			}
			return nil
		})
	}
	s.post(func() error {
		if s.keeperGone = true; s.leaving {
			return nil
		}
		return errKeeperGone
	})
}

// relay beats every second, and as soon as it may when something has ended.
func (s *session) relay(stop context.Context) error {
	ticks, stopping := time.Tick(nodepb.BeatInterval), stop.Done()
	for due, beats := true, 0; ; {
		if err := s.flush(due); err != nil {
			return err
		}
		due = false
		select {
		case <-ticks:
			if due, beats = true, beats+1; beats%tenantsEvery == 0 {
				s.beat.Report.Idle = s.idleTenants()
			}
		case <-s.gapOver:
			s.gapOver = nil
		case <-stopping:
			if stopping = nil; !s.leave() {
				return nil
			}
		case <-s.ctx.Done():
			return s.ctx.Err()
		case event := <-s.events:
			err := event()
			for waiting := len(s.events); waiting > 0 && err == nil; waiting-- {
				err = (<-s.events)()
			}
			if err != nil {
				return err
			}
		}
	}
}

func (s *session) flush(beatDue bool) error {
	if order := s.order; (order.Stop || len(order.Start)+len(order.Kill)+len(order.Signal)+len(order.Forget) > 0) && !s.keeperGone {
		s.order = &keeperpb.Order{}
		if err := s.keeper.Send(order); err != nil && !s.leaving {
			return fmt.Errorf("%w: %w", errKeeperGone, err)
		}
	}
	beat := s.beat
	beat.Leaving = s.keeperGone && s.count(finishing) == 0
	if sickness := s.sickness.Load(); *sickness != s.lastSickness {
		beat.Sickness, s.lastSickness = sickness, *sickness
	}
	if !beatDue && !beat.Leaving && (len(beat.Report.Exits) == 0 || s.mustWait()) {
		return nil
	}
	s.beat, s.lastBeat = &nodepb.Beat{Report: &nodepb.Report{}}, time.Now()
	s.metrics.running.Set(float64(s.count(running)))
	return s.stream.Send(beat)
}

func (s *session) mustWait() bool {
	left := s.beatGap - time.Since(s.lastBeat)
	if left > 0 && s.gapOver == nil {
		s.gapOver = time.After(left)
	}
	return left > 0
}

// leave stops the keeper, unless there are containers that should outlive the agent.
func (s *session) leave() bool {
	if live := s.count(running) + s.count(finishing); live > 0 && !s.options.Development {
		slog.Info("stopping; the containers keep running, and the next agent on this directory takes them over", "containers", live)
		return false
	}
	s.leaving, s.order.Stop = true, true
	return true
}

func (s *session) obey(command *nodepb.Command) {
	if s.beatGap = time.Duration(command.BeatGapMs) * time.Millisecond; !s.registered {
		s.registered = true
		slog.Info("registered", "node", s.registration.Id, "rm", s.rm.Address())
		s.metrics.connected.Set(1)
		if s.options.Registered != nil {
			s.options.Registered()
		}
	}
	for _, launch := range command.Launch {
		if !s.leaving {
			s.launch(launch)
		}
	}
	for _, kill := range command.Kill {
		s.kill(kill)
	}
	for _, ended := range command.Ended {
		s.tenants.evict(ended.Value().App)
	}
	s.order.Signal = append(s.order.Signal, command.Signal...)
	s.forget(command.Forget)
	s.metrics.running.Set(float64(s.count(running)))
}
