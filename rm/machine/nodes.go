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

// nodeNumber counts the nodes that a machine has known, from 1.
type nodeNumber uint32

// node is a worker that the cluster knows.
type node struct {
	store.Node
	number nodeNumber
	// engine is nil once the node has left, and link while it is not connected.
	engine *schedulers.Node
	link   Link
	// session is that of its latest registration.
	session int64

	lastBeat time.Time
	silence  time.Duration
	// sickness is what the node reports to be wrong, and barred says that the roster rules it out.
	sickness string
	barred   bool
	change   nodeChange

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
	case n.draining() && n.engine.Count() == 0:
		return api.NodeDrained
	case n.draining():
		return api.NodeDraining
	case n.sickness != "":
		return api.NodeUnhealthy
	default:
		return api.NodeRunning
	}
}

func (n *node) draining() bool { return n.Draining || n.barred }

// effective is what the node says of itself, with the admins' overrides.
func (n *node) effective() store.Registration {
	r, o := n.Registration, n.Override
	r.Label, r.Rack = *cmp.Or(o.Label, &r.Label), *cmp.Or(o.Rack, &r.Rack)
	r.Capacity.MemoryMB, r.Capacity.VCores = cmp.Or(o.MemoryMB, r.Capacity.MemoryMB), cmp.Or(o.VCores, r.Capacity.VCores)
	return r
}

// refreshNode tells the engine whether the node takes work, and whether it counts in what is shared.
func (m *Machine) refreshNode(n *node) {
	if m.announce(n); n.engine != nil {
		m.engine.Retire(n.engine, n.draining() || n.sickness != "")
		m.engine.Offer(n.engine, n.state() == api.NodeRunning)
	}
}

func (m *Machine) saveNode(n *node) {
	m.effects.Batch.Nodes = append(m.effects.Batch.Nodes, n.Node)
	m.effects.Batch.DropNodes = slices.DeleteFunc(m.effects.Batch.DropNodes, func(id string) bool { return id == n.ID })
}

func (m *Machine) addNode(row store.Node) *node {
	m.lastNode++
	n := &node{Node: row, number: m.lastNode}
	m.nodes[n.ID], m.nodesByNumber[n.number] = n, n
	i, _ := slices.BinarySearchFunc(m.nodeOrder, n, func(a, b *node) int { return cmp.Compare(a.ID, b.ID) })
	m.nodeOrder = slices.Insert(m.nodeOrder, i, n)
	return n
}

// enlist counts a node in the cluster, as its row describes it. Named resources that the cluster does not count are left out.
func (m *Machine) enlist(n *node) {
	r := n.effective()
	spec := schedulers.NodeSpec{ID: r.ID, Host: r.Host, Rack: r.Rack, Label: r.Label,
		Capacity: schedulers.Vector{MemoryMB: r.Capacity.MemoryMB, VCores: r.Capacity.VCores}}
	for name, amount := range r.Capacity.Named {
		if d, counted := m.config.Options.Extras.Find(name); counted {
			spec.Capacity.Set(d, amount)
		}
	}
	if n.engine == nil {
		n.engine = m.engine.AddNode(spec)
	} else {
		m.engine.UpdateNode(n.engine, spec)
	}
	n.barred = m.config.Roster.bars(n)
	m.learnNames(n)
	m.refreshNode(n)
}

func (m *Machine) commandFor(n *node, bytes int) *nodepb.Command {
	if n.command == nil || n.commandBytes > commandBytes {
		n.command, n.commandBytes = &nodepb.Command{BeatGapMs: m.pace.gapMs}, 0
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
func (m *Machine) Register(link Link, beat *nodepb.Beat) {
	r := beat.Registration
	said := store.Registration{ID: r.Id, Instance: r.Instance, Host: r.Host, Address: r.Address, Rack: r.Rack, Label: r.Label,
		Version: r.Version, Limits: r.Limits, Boot: r.Boot, RPCHost: r.RpcHost, RPCPort: r.RpcPort, Capacity: api.Resources{MemoryMB: r.MemoryMb, VCores: r.Vcores, Named: r.NamedResources}}
	n := m.nodes[r.Id]
	if n == nil {
		n = m.addNode(store.Node{Registration: store.Registration{ID: r.Id}})
	} else if n.link != nil && n.Instance != r.Instance {
		m.effects.Hangups = append(m.effects.Hangups, Hangup{Link: link,
			Cause: api.Errorf(api.CodeConflict, "another agent, at %s, has the id %s; give this one another --port or node.host", n.Address, n.ID)})
		return
	}
	unbroken := n.Instance == r.Instance && n.Boot == r.Boot
	if unbroken && r.Session < n.session {
		m.effects.Hangups = append(m.effects.Hangups, Hangup{Link: link, Cause: errors.New("the node has connected again since")})
		return
	}
	n.session = r.Session
	if !reflect.DeepEqual(n.Registration, said) || n.Gone != "" {
		n.Registration, n.Gone, n.Left = said, "", time.Time{}
		m.saveNode(n)
	}
	m.hangUp(n, errors.New("the node connected again"))
	m.enlist(n)
	n.link, m.links[link] = link, n
	welcome := m.commandFor(n, 0) // this tells the node that it is registered
	if m.config.Shared {
		welcome.Epoch = m.meta.Epoch
	}
	m.notice(n, false, "node registered with %s", n.effective().Capacity)
	m.reconcile(n, beat.Report, unbroken)
	m.Beat(link, beat)
}

// reconcile compares a node's full state with the books. If its records are unbroken, a container that it does not know never started.
func (m *Machine) reconcile(n *node, report *nodepb.Report, unbroken bool) {
	present := map[api.ContainerID]bool{}
	for _, id := range report.GetRunning() {
		present[id.Value()] = true
		if a, r := m.claim(n, id.Value()); a == nil {
			m.sendKill(n, &nodepb.Kill{Id: id, Ending: nodepb.Ending_KILLED, Message: "superseded"})
		} else if kill := a.kills[r.Container]; kill != nil {
			m.sendKill(n, kill)
		}
	}
	for _, exit := range report.GetExits() {
		present[exit.Id.Value()] = true
	}
	for c := range m.engine.ContainersOn(n.engine) {
		switch a, r := m.runOf(c); {
		case present[r.ContainerID(m.meta.Cluster)]:
		case unbroken && a.kills[r.Container] == nil && a.stages[r.Stage].spec.Gang:
			m.launch(r) // losing it would run the other members a second time
		case unbroken:
			m.end(a, r, &nodepb.Exit{Ending: nodepb.Ending_LOST, Unstarted: true, Message: "a daemon restarted before it had started"})
		default:
			m.lose(c, "the node has no record of the container")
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
	m.takeExits(n, beat.Report.GetExits())
	if ended := m.endedApps(beat.Report.GetIdle()); len(ended) > 0 {
		command := m.commandFor(n, idBytes*len(ended))
		command.Ended = append(command.Ended, ended...)
	}
	if beat.Leaving {
		m.notice(n, false, "node shut down")
		m.remove(n, api.NodeShutdown, "the node shut down")
		return
	}
	if beat.Sickness != nil && *beat.Sickness != n.sickness {
		if n.sickness = *beat.Sickness; n.sickness == "" {
			m.notice(n, false, "node is healthy again")
		} else {
			m.notice(n, true, "node is unhealthy, and gets no new work: %s", n.sickness)
		}
	}
	m.refreshNode(n)
}

func (m *Machine) takeExits(n *node, exits []*nodepb.Exit) {
	if len(exits) == 0 {
		return
	}
	m.pace.exits += len(exits)
	command := m.commandFor(n, idBytes*len(exits))
	command.Forget = slices.Grow(command.Forget, len(exits))
	for _, exit := range exits {
		if a, r := m.claim(n, exit.Id.Value()); a != nil {
			m.end(a, r, exit)
		}
		command.Forget = append(command.Forget, exit.Id)
	}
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
	n.link, n.command, m.anySilent = nil, nil, true
	m.engine.Offer(n.engine, false)
}

func (m *Machine) checkNodes(elapsed time.Duration) {
	// When very many nodes expire together, the rest wait for the next ticks.
	mayLose := 4 * placementsPerRound
	m.anySilent = false
	for _, n := range m.nodeOrder {
		if n.engine == nil {
			continue
		}
		if n.silence += elapsed; n.silence > m.config.NodeExpiry && mayLose > 0 {
			mayLose -= n.engine.Count()
			m.notice(n, true, "node lost after %s of silence; %s will run elsewhere", m.config.NodeExpiry, api.Count(n.engine.Count(), "task"))
			m.remove(n, api.NodeLost, fmt.Sprintf("the node was silent for %s", m.config.NodeExpiry))
		} else {
			m.anySilent = m.anySilent || n.state() == api.NodeSilent
			m.refreshNode(n)
			m.enforceDrain(n)
		}
	}
}

// remove takes a node out of the cluster. Its tasks run again without using a retry.
func (m *Machine) remove(n *node, state api.NodeState, cause string) {
	m.hangUp(n, errors.New(cause))
	for c := range m.engine.ContainersOn(n.engine) {
		m.lose(c, cause)
	}
	m.engine.RemoveNode(n.engine)
	n.engine, n.Gone, n.Left = nil, state, m.stamp()
	m.announce(n)
	m.saveNode(n)
}

// Expel gives up at once on a node that may not return.
func (m *Machine) Expel(id string) {
	if n := m.nodes[id]; n != nil && n.engine != nil {
		m.remove(n, api.NodeLost, "the node's token was revoked")
	}
}

func (m *Machine) forgetLongGoneNodes() {
	m.nodeOrder = slices.DeleteFunc(m.nodeOrder, func(n *node) bool {
		if n.Gone == "" || m.now.Sub(n.Left) < goneNodeLifetime {
			return false
		}
		delete(m.nodesByNumber, n.number)
		if delete(m.nodes, n.ID); n.change.element != nil {
			m.nodeNews.latest.Remove(n.change.element)
		}
		m.effects.Batch.DropNodes = append(m.effects.Batch.DropNodes, n.ID)
		return true
	})
}
