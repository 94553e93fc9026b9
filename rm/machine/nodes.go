package machine

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/schedulers"
)

const (
	// offerLifetime is how long a node's last beat stands as an offer.
	offerLifetime = 10 * nodepb.BeatInterval
	// goneNodeLifetime is how long a node that has left stays listed.
	goneNodeLifetime = 7 * 24 * time.Hour
	// commandBytes is the size past which a command is split, and idBytes about that of one id.
	commandBytes = 1 << 20
	idBytes      = 32
)

// node is a worker that the cluster knows.
type node struct {
	store.Node
	// engine is nil once the node has left, and link while it is not connected.
	engine *schedulers.Node
	link   Link

	lastBeat time.Time
	silence  time.Duration

	// command is being filled for the next effects.
	command      *nodepb.Command
	commandBytes int
}

func (n *node) state() api.NodeState {
	switch {
	case n.Gone != "":
		return n.Gone
	case n.link == nil || n.silence > offerLifetime:
		return api.NodeSilent
	default:
		return api.NodeRunning
	}
}

func (m *Machine) addNode(row store.Node) *node {
	n := &node{Node: row}
	m.nodes[n.ID] = n
	i, _ := slices.BinarySearchFunc(m.nodeOrder, n, func(a, b *node) int { return cmp.Compare(a.ID, b.ID) })
	m.nodeOrder = slices.Insert(m.nodeOrder, i, n)
	return n
}

// enlist counts a node in the cluster, at the size in its row.
func (m *Machine) enlist(n *node) {
	capacity := schedulers.Vector{MemoryMB: n.Capacity.MemoryMB, VCores: n.Capacity.VCores}
	if n.engine == nil {
		n.engine = m.engine.AddNode(schedulers.NodeSpec{ID: n.ID, Host: n.Host, Rack: n.Rack, Capacity: capacity})
	} else {
		m.engine.Resize(n.engine, capacity)
	}
}

func (m *Machine) commandFor(n *node, bytes int) *nodepb.Command {
	if n.command == nil || n.commandBytes > commandBytes {
		n.command, n.commandBytes = &nodepb.Command{}, 0
		m.addressed = append(m.addressed, n)
		m.effects.Commands = append(m.effects.Commands, Dispatch{Link: n.link, Command: n.command})
	}
	n.commandBytes += bytes
	return n.command
}

func (m *Machine) notice(n *node, warning bool, format string, args ...any) {
	m.effects.Notices = append(m.effects.Notices, Notice{Node: n.ID, Warning: warning, Message: fmt.Sprintf(format, args...)})
}

// Register takes a node's first beat on a new link, which replaces any earlier one.
func (m *Machine) Register(link Link, registration *nodepb.Registration, report *nodepb.Report) {
	row := store.Node{
		ID: registration.Id, Host: registration.Host, Address: registration.Address, Rack: registration.Rack,
		Version: registration.Version, Capacity: api.Resources{MemoryMB: registration.MemoryMb, VCores: registration.Vcores},
	}
	n := m.nodes[row.ID]
	if n == nil {
		n = m.addNode(store.Node{ID: row.ID})
	}
	if !reflect.DeepEqual(n.Node, row) {
		n.Node = row
		m.effects.Batch.Nodes = append(m.effects.Batch.Nodes, row)
		m.effects.Batch.DropNodes = slices.DeleteFunc(m.effects.Batch.DropNodes, func(id string) bool { return id == row.ID })
	}
	m.hangUp(n, errors.New("the node connected again"))
	m.enlist(n)
	n.link, m.links[link] = link, n
	m.commandFor(n, 0) // even an empty command tells the node that it is registered
	m.notice(n, false, "node registered with %s", n.Capacity)
	m.reconcile(n, report)
	m.Beat(link, &nodepb.Beat{Report: report})
}

// reconcile compares a node's full state with the books.
func (m *Machine) reconcile(n *node, report *nodepb.Report) {
	present := map[api.ContainerID]bool{}
	for _, id := range report.GetRunning() {
		present[id.Value()] = true
		if a, r := m.claim(n, id.Value()); r == nil || a.Killing {
			m.killContainer(n, id)
		}
	}
	for _, exit := range report.GetExits() {
		present[exit.Id.Value()] = true
	}
	for c := range n.engine.Containers() {
		if a, r := m.runOf(c); !present[r.ContainerID(m.meta.Cluster)] {
			m.end(a, r, &nodepb.Exit{Lost: true, Message: "the node has no record of the container"})
		}
	}
}

// Beat takes a heartbeat. It stands as an offer of the node's free room until the next.
func (m *Machine) Beat(link Link, beat *nodepb.Beat) {
	n := m.links[link]
	if n == nil {
		return
	}
	n.lastBeat, n.silence = m.now, 0
	for _, exit := range beat.Report.GetExits() {
		if a, r := m.claim(n, exit.Id.Value()); r != nil {
			m.end(a, r, exit)
		}
		command := m.commandFor(n, idBytes)
		command.Forget = append(command.Forget, exit.Id)
	}
	if beat.Leaving {
		m.notice(n, false, "node shut down")
		m.remove(n, api.NodeShutdown, "the node shut down")
		return
	}
	m.engine.Offer(n.engine, true)
}

// Disconnect says that a link has ended. The node keeps its containers and gets no new ones.
func (m *Machine) Disconnect(link Link) {
	if n := m.links[link]; n != nil {
		m.notice(n, true, "node disconnected; it is lost unless it is back within %s", m.config.NodeExpiry)
		m.hangUp(n, errors.New("the stream ended"))
	}
}

// Links lists the connections, for whoever discards the machine.
func (m *Machine) Links() (links []Link) {
	for _, n := range m.nodeOrder {
		if n.link != nil {
			links = append(links, n.link)
		}
	}
	return links
}

func (m *Machine) hangUp(n *node, cause error) {
	if n.link == nil {
		return
	}
	m.effects.Hangups = append(m.effects.Hangups, Hangup{Link: n.link, Cause: cause})
	delete(m.links, n.link)
	n.link, n.command = nil, nil
	m.engine.Offer(n.engine, false)
}

func (m *Machine) checkSilence(elapsed time.Duration) {
	for _, n := range m.nodeOrder {
		if n.engine == nil {
			continue
		}
		if n.silence += elapsed; n.silence > m.config.NodeExpiry {
			m.notice(n, true, "node lost after %s of silence; %s will run elsewhere", m.config.NodeExpiry, api.Count(n.engine.Count(), "task"))
			m.remove(n, api.NodeLost, fmt.Sprintf("the node was silent for %s", m.config.NodeExpiry))
		} else if n.silence > offerLifetime {
			m.engine.Offer(n.engine, false)
		}
	}
}

// remove takes a node out of the cluster. Its tasks run again without using a retry.
func (m *Machine) remove(n *node, state api.NodeState, cause string) {
	m.hangUp(n, errors.New(cause))
	for c := range n.engine.Containers() {
		a, r := m.runOf(c)
		m.end(a, r, &nodepb.Exit{Lost: true, Message: cause})
	}
	m.engine.RemoveNode(n.engine)
	n.engine, n.Gone, n.Left = nil, state, m.stamp()
	m.effects.Batch.Nodes = append(m.effects.Batch.Nodes, n.Node)
}

func (m *Machine) forgetLongGoneNodes() {
	m.nodeOrder = slices.DeleteFunc(m.nodeOrder, func(n *node) bool {
		if n.Gone == "" || m.now.Sub(n.Left) < goneNodeLifetime {
			return false
		}
		delete(m.nodes, n.ID)
		m.effects.Batch.DropNodes = append(m.effects.Batch.DropNodes, n.ID)
		return true
	})
}
