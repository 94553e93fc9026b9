// Package machine is the ResourceManager's state machine.
//
// Events and the time go in; records to store and commands for nodes come out.
// It does no I/O, reads no clock, takes no lock and never lets map order decide
// anything. One goroutine owns it.
package machine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// Config is what the machine needs of the settings.
type Config struct {
	Options schedulers.Options
	// ChoreInterval is TickInterval unless it is set.
	ChoreInterval time.Duration
	// NodeExpiry is how long a node may be silent before it is lost. With zero, nodes need not beat.
	NodeExpiry time.Duration
	// MasterExpiry is how long a master that has registered may be.
	MasterExpiry time.Duration
	Roster       Roster
	// Shared says that other members may lead before and after, so nodes must be able to tell which is the latest.
	Shared bool
	// MaxUserApps bounds the live applications of each user. Zero does not bind.
	MaxUserApps int
}

// TickInterval is how often the machine wants to be told the time.
const TickInterval = 250 * time.Millisecond

// Machine holds the live applications and the known nodes.
type Machine struct {
	config Config
	engine *schedulers.Engine
	meta   store.Meta
	// epochStored is false until the first placement, so that a ResourceManager
	// whose disk is full can still start and answer reads.
	epochStored bool

	now, lastChores, lastPrune time.Time
	// preemptDue has the next Place look for victims, once it has used the free room.
	preemptDue bool

	apps map[uint32]*app
	// appOrder is sorted by id, and nodeOrder by name.
	appOrder      []*app
	nodes         map[string]*node
	nodeOrder     []*node
	nodesByNumber map[nodeNumber]*node
	lastNode      nodeNumber
	links         map[Link]*node
	tickets       tickets
	nodeNews      nodeNews
	// hostsByName has the hosts that each name may stand for.
	hostsByName map[string][]string
	// cooling lists the apps with a task in back-off.
	cooling map[uint32]struct{}
	dying   []dying
	// anySilent is false only when no node is, which spares reports a search.
	anySilent     bool
	idleNodesAt   time.Time
	idleNodesText string
	// appCounts covers the live applications and those that ended since the start.
	appCounts  map[api.AppState]int
	appsByUser map[string]int
	// tallies is by queue, and includes those below it.
	tallies     map[string]*api.Tally
	preemptions []api.Preemption

	pace    pace
	effects Effects
	spare   []*storepb.Run
	// addressed lists the nodes that have a command under way in effects.
	addressed []*node
}

// Link is one connection to a node. The machine only names it: whoever carries out the effects calls it.
type Link interface {
	Send(*nodepb.Command)
	Close(cause error)
}

// Effects is what events led to. Nothing in it may be acted on until Batch is durable.
type Effects struct {
	Batch    store.Batch
	Commands []Dispatch
	Hangups  []Hangup
	// Changed lists the applications whose state or runs changed.
	Changed []uint32
	// Notices are for the daemon's log.
	Notices []Notice
	// Waits has, for each application that has started, the time since its submission.
	Waits []time.Duration
}

// Dispatch is a command for a node.
type Dispatch struct {
	Link    Link
	Command *nodepb.Command
}

// Hangup ends a node's connection.
type Hangup struct {
	Link  Link
	Cause error
}

// Notice is something that happened to a node.
type Notice struct {
	Node, Message string
	Warning       bool
}

// Take returns the effects since the last call.
func (m *Machine) Take() *Effects {
	for _, n := range m.addressed {
		n.command = nil
	}
	for _, seq := range m.effects.Changed {
		if a := m.apps[seq]; a != nil {
			a.changed = false
		}
	}
	m.addressed = m.addressed[:0]
	effects := m.effects
	m.effects = Effects{}
	return &effects
}

// Tick sets the time for the events that follow, and does the chores that are due.
func (m *Machine) Tick(now time.Time) {
	const pruneInterval = time.Minute
	m.now = now
	elapsed := now.Sub(m.lastChores)
	if elapsed < cmp.Or(m.config.ChoreInterval, TickInterval/2) {
		return
	}
	m.lastChores = now
	if m.engine.Tick(now); m.config.NodeExpiry > 0 {
		// Time in which the ResourceManager itself stood still does not count against nodes.
		m.checkNodes(min(elapsed, 4*TickInterval))
	}
	m.checkTimers()
	m.pace.adjust(elapsed, len(m.links))
	m.preemptDue = true
	if now.Sub(m.lastPrune) >= pruneInterval {
		m.lastPrune = now
		m.engine.RemoveIdleQueues()
		maps.DeleteFunc(m.tallies, func(path string, _ *api.Tally) bool { return !m.engine.HasQueue(path) })
		m.expireTickets()
		m.forgetLongGoneNodes()
	}
}

// SetPolicy puts a new reading of the queue file in force.
func (m *Machine) SetPolicy(policy schedulers.Policy) { m.engine.SetPolicy(policy) }

// SetMaxPriority changes the cap on the priorities that are given from now on.
func (m *Machine) SetMaxPriority(most *api.Priority) { m.engine.SetMaxPriority(most) }

// SaveQueueFile passes on a row that the machine itself has no use for.
func (m *Machine) SaveQueueFile(row *store.QueueFile) { m.effects.Batch.QueueFile = row }

// SaveTokens likewise adds some rows and drops others.
func (m *Machine) SaveTokens(added []store.Token, dropped []string) {
	batch := &m.effects.Batch
	batch.Tokens, batch.DropTokens = append(batch.Tokens, added...), append(batch.DropTokens, dropped...)
}

// NextTimeout is when the passing of time alone may next change what is placed, if it ever may.
func (m *Machine) NextTimeout() (time.Time, bool) { return m.engine.NextTimeout() }

// stamp is the time as it is stored.
func (m *Machine) stamp() time.Time { return time.UnixMilli(m.now.UnixMilli()).UTC() }

func (m *Machine) saveMeta() { m.effects.Batch.Meta = new(m.meta) }

func (m *Machine) appIndex(seq uint32) int {
	i, _ := slices.BinarySearchFunc(m.appOrder, seq, func(a *app, seq uint32) int { return cmp.Compare(a.ID.Seq, seq) })
	return i
}
