package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
)

// flatOut is the most containers that a node finishes in one beat, when it goes as fast as it is answered.
const flatOut = slotsPerNode / 2

// fleet plays nodes over the real protocol, on a connection each. Their containers are only ids.
type fleet struct {
	rig   *rig
	nodes []*fakeNode
	// due is when each node next beats, as a time since origin.
	due    []atomic.Int64
	origin time.Time
	// perBeat is how many of its oldest containers a node finishes in each beat.
	perBeat atomic.Int64
	// finished counts the exits that the ResourceManager has stored, and held the containers that run.
	finished, held atomic.Int64
	// fault is why the first stream ended.
	fault atomic.Pointer[error]

	mu sync.Mutex
	// repliesMs has the time from each beat with exits to its reply.
	repliesMs []float64
}

type fakeNode struct {
	index int

	mu      sync.Mutex
	stream  *nodepb.Stream
	running []api.ContainerID
	// unanswered is the exits that are not stored yet, and reported when they were sent.
	unanswered []*nodepb.Exit
	reported   time.Time
}

func registration(index int) *nodepb.Registration {
	return &nodepb.Registration{Id: nodeID(index), Host: hostName(index), Rack: rackName(index), Version: api.Version(),
		MemoryMb: nodeCapacity.MemoryMB, Vcores: nodeCapacity.VCores}
}

// newFleet beats until ctx ends.
func newFleet(ctx context.Context, r *rig, size int) *fleet {
	f := &fleet{rig: r, due: make([]atomic.Int64, size), origin: time.Now()}
	for i := range size {
		f.nodes = append(f.nodes, &fakeNode{index: i})
		f.due[i].Store(int64(nodepb.BeatInterval) * int64(i) / int64(size))
	}
	go f.pace(ctx)
	return f
}

// connect has every node open its stream at once, and returns when all are registered.
func (f *fleet) connect(ctx context.Context) error {
	// More at once would only overflow the listener's backlog, and wait for TCP to try again.
	const atOnce = 256
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, n := range f.nodes {
		group.Go(func() error { return f.register(ctx, n) })
	}
	return group.Wait()
}

func (f *fleet) register(ctx context.Context, n *fakeNode) error {
	stream, err := nodepb.Dial(ctx, f.rig.streamAddress, f.rig.trust.Bearer(), f.rig.trust.Dialer(f.rig.client.Secure()))
	if err != nil {
		return err
	}
	n.mu.Lock()
	report := &nodepb.Report{Exits: n.unanswered}
	for _, id := range n.running {
		report.Running = append(report.Running, nodepb.NewContainerID(id))
	}
	err = stream.Send(&nodepb.Beat{Registration: registration(n.index), Report: report})
	n.stream = &stream
	n.mu.Unlock()
	if err == nil {
		err = f.receive(n, stream)
	}
	if err == nil {
		go f.listen(n, &stream)
	}
	return err
}

func (f *fleet) listen(n *fakeNode, stream *nodepb.Stream) {
	var err error
	for err == nil {
		err = f.receive(n, *stream)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stream == stream { // else the fleet has hung up
		f.fault.CompareAndSwap(nil, &err)
	}
}

// broken spoils a figure that was measured without all nodes.
func (f *fleet) broken() error {
	if fault := f.fault.Load(); fault != nil {
		return fmt.Errorf("a node's stream ended: %w", *fault)
	}
	return nil
}

func (f *fleet) disconnect(nodes []*fakeNode) {
	for _, n := range nodes {
		n.mu.Lock()
		if n.stream != nil {
			n.stream.Close()
		}
		n.stream = nil
		n.mu.Unlock()
	}
}

func (f *fleet) receive(n *fakeNode, stream nodepb.Stream) error {
	var command commandIDs
	if err := stream.Receive(&command); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.running = append(n.running, command.launched...)
	f.held.Add(int64(len(command.launched)))
	if command.kills != nil {
		f.obey(n, command.kills)
	}
	if command.forgotten > 0 {
		f.finished.Add(int64(command.forgotten))
		f.mu.Lock()
		f.repliesMs = append(f.repliesMs, millisSince(n.reported))
		f.mu.Unlock()
		if n.unanswered = nil; f.perBeat.Load() == flatOut {
			f.due[n.index].Store(int64(n.reported.Sub(f.origin) + command.gap))
		}
	}
	return nil
}

func (f *fleet) obey(n *fakeNode, kills []*nodepb.Kill) {
	report := &nodepb.Report{}
	for _, kill := range kills {
		if i := slices.Index(n.running, kill.Id.Value()); i >= 0 {
			n.running, report.Exits = slices.Delete(n.running, i, i+1), append(report.Exits, kill.Exit())
			f.held.Add(-1)
		}
	}
	if n.stream != nil {
		_ = n.stream.Send(&nodepb.Beat{Report: report}) // as in beat
	}
}

func (f *fleet) pace(ctx context.Context) {
	for ticks := time.Tick(time.Millisecond); ctx.Err() == nil; <-ticks {
		now := int64(time.Since(f.origin))
		for i := range f.due {
			if due := f.due[i].Load(); due <= now {
				f.due[i].Store(now + int64(nodepb.BeatInterval) - (now-due)%int64(nodepb.BeatInterval))
				f.beat(f.nodes[i])
			}
		}
	}
}

func (f *fleet) beat(n *fakeNode) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stream == nil {
		return
	}
	report := &nodepb.Report{}
	if count := min(int(f.perBeat.Load()), len(n.running)); count > 0 && n.unanswered == nil {
		report.Exits = succeeded(n.running[:count])
		n.running, n.unanswered, n.reported = append(n.running[:0], n.running[count:]...), report.Exits, time.Now()
		f.held.Add(-int64(count))
	}
	_ = n.stream.Send(&nodepb.Beat{Report: report}) // a stream that has ended shows in the figures
}

// succeeded has all that a real agent reports of such an exit.
func succeeded(ids []api.ContainerID) []*nodepb.Exit {
	exits := make([]*nodepb.Exit, len(ids))
	for i, id := range ids {
		exits[i] = &nodepb.Exit{Id: nodepb.NewContainerID(id), StdoutBytes: 1200, StderrBytes: 300, PeakMemoryBytes: 900 << 20, CpuMs: 700}
	}
	return exits
}

// takeReplies returns the times since the last call.
func (f *fleet) takeReplies() (ms []float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ms, f.repliesMs = f.repliesMs, nil
	return ms
}
