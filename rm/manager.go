// Package rm is the ResourceManager: the loop that drives the state machine,
// and the operations that every API translates onto.
package rm

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// Config is what a Manager needs besides its store.
type Config struct {
	Machine machine.Config
	Queues  *QueueFile
	// NodeAddress is where nodes open their streams.
	NodeAddress string
}

// Store is where a Manager keeps its state. Commit takes a whole batch, so that replication can stand in front.
type Store interface {
	Load() (*store.Snapshot, error)
	Commit(*store.Batch) error
	Ended(app uint32) (*store.App, error)
	History(*api.AppFilter) ([]api.App, error)
	Runs(app uint32, next uint64, visit func(*storepb.Run)) (uint64, error)
}

// Manager is a running ResourceManager. Its methods are safe for concurrent use.
type Manager struct {
	config  Config
	store   Store
	started time.Time
	timings Timings

	// recovered is the machine that Run takes over next, and policy what a recovery starts from.
	recovered *machine.Machine
	policy    atomic.Pointer[schedulers.Policy]

	events   chan event
	stopped  chan struct{}
	watchers watchers
}

// New recovers from the store. Nothing is served until Run.
func New(state Store, config Config) (*Manager, error) {
	m := &Manager{
		config: config, store: state, started: time.Now().UTC(), timings: newTimings(),
		events: make(chan event, 4*eventsPerRound), stopped: make(chan struct{}),
	}
	m.policy.Store(&config.Queues.initial)
	return m, m.recoverMachine()
}

// Cluster reports on the cluster as a whole.
func (m *Manager) Cluster(ctx context.Context) (api.Cluster, error) {
	cluster, err := read(ctx, m, (*machine.Machine).Cluster)
	cluster.Version, cluster.Started, cluster.NodeAddress = api.Version(), m.started, m.config.NodeAddress
	m.config.Queues.describe(&cluster)
	return cluster, err
}

// Queues reports on the queue tree.
func (m *Manager) Queues(ctx context.Context) (api.QueueList, error) {
	return read(ctx, m, (*machine.Machine).Queues)
}

// Nodes reports on every known node.
func (m *Manager) Nodes(ctx context.Context) ([]api.Node, error) {
	return read(ctx, m, (*machine.Machine).Nodes)
}

// NodeAddress is where a node serves logs, or empty if the node is unknown.
func (m *Manager) NodeAddress(ctx context.Context, id string) (string, error) {
	return read(ctx, m, func(state *machine.Machine) string { return state.NodeAddress(id) })
}

// Register takes a node's first beat.
func (m *Manager) Register(ctx context.Context, link machine.Link, beat *nodepb.Beat) error {
	return m.post(ctx, event{apply: func(state *machine.Machine) { state.Register(link, beat.Registration, beat.Report) }})
}

// Beat takes each later one.
func (m *Manager) Beat(ctx context.Context, link machine.Link, beat *nodepb.Beat) error {
	return m.post(ctx, event{apply: func(state *machine.Machine) { state.Beat(link, beat) }})
}

// Disconnect says that a link has ended.
func (m *Manager) Disconnect(link machine.Link) {
	_ = m.post(context.Background(), event{apply: func(state *machine.Machine) { state.Disconnect(link) }}) // fails only after the stop
}
