package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// memoryStore keeps what a store would, without the cost of a disk for each of millions of commits.
type memoryStore struct {
	meta        store.Meta
	live, ended map[uint32]store.App
	specs       map[uint32]store.Spec
	runs        map[uint32][]*storepb.Run
	nodes       map[string]store.Node
}

func newMemoryStore() *memoryStore {
	return &memoryStore{meta: store.Meta{Cluster: 1}, live: map[uint32]store.App{}, ended: map[uint32]store.App{},
		specs: map[uint32]store.Spec{}, runs: map[uint32][]*storepb.Run{}, nodes: map[string]store.Node{}}
}

func (m *memoryStore) commit(batch *store.Batch) {
	m.meta = *cmp.Or(batch.Meta, &m.meta)
	for _, spec := range batch.Specs {
		m.specs[spec.App] = spec
	}
	for _, app := range batch.Apps {
		if m.live[app.ID.Seq] = app; app.State.Ended() {
			m.ended[app.ID.Seq] = app
			delete(m.live, app.ID.Seq)
		}
	}
	for _, run := range batch.Runs {
		m.runs[run.App] = append(m.runs[run.App], proto.CloneOf(run))
	}
	for _, row := range batch.Nodes {
		m.nodes[row.ID] = row
	}
}

func (m *memoryStore) snapshot() *store.Snapshot {
	snapshot := &store.Snapshot{Meta: m.meta}
	for _, id := range slices.Sorted(maps.Keys(m.nodes)) {
		snapshot.Nodes = append(snapshot.Nodes, m.nodes[id])
	}
	for _, seq := range slices.Sorted(maps.Keys(m.live)) {
		snapshot.Apps = append(snapshot.Apps, store.LiveApp{App: m.live[seq], Spec: new(m.specs[seq]), Runs: func(visit func(*storepb.Run)) error {
			for _, run := range m.runs[seq] {
				visit(run)
			}
			return nil
		}})
	}
	return snapshot
}

// simulatedLink is a stream: each way keeps its order, and whatever is in flight when it breaks is lost.
type simulatedLink struct {
	up     []*nodepb.Beat
	down   []*nodepb.Command
	closed bool
}

func (l *simulatedLink) Send(command *nodepb.Command) { l.down = append(l.down, command) }
func (l *simulatedLink) Close(error)                  { l.closed = true }

type simulatedContainer struct {
	task task
	gang bool
	exit *nodepb.Exit
	sent bool
}

// simulatedNode keeps the promises of an agent and its keeper.
type simulatedNode struct {
	*storm
	name            string
	boots, sessions int64
	containers      map[api.ContainerID]*simulatedContainer
	// link is the node's stream, and stale the one before, whose last beats and whose end may arrive late.
	link, stale *simulatedLink
	awayUntil   time.Time
}

func (n *simulatedNode) step() {
	switch {
	case n.chance(70), n.link != nil && n.link.closed && len(n.link.down) == 0:
		n.hangUp()
	case n.harsh && n.chance(300):
		n.hangUp()
		n.awayUntil = n.now.Add(time.Duration(n.IntN(int(2 * simulatedExpiry))))
		for _, c := range n.containers {
			n.excuses[c.task]++
		}
	case n.harsh && n.chance(250):
		n.reboot()
	}
	if n.link == nil && !n.now.Before(n.awayUntil) {
		n.connect()
	}
	n.work()
	if n.stale != nil && !n.chance(2) {
		n.deliver(n.stale)
		n.machine.Disconnect(n.stale)
		n.stale = nil
	}
	if n.link == nil {
		return
	}
	for len(n.link.down) > 0 && !n.chance(3) {
		command := n.link.down[0]
		// A repeat comes before the node is told to forget, as no later message can overtake it.
		if n.obey(command); !n.chance(10) {
			n.link.down = n.link.down[1:]
		}
	}
	n.link.up = append(n.link.up, &nodepb.Beat{Report: n.report(n.chance(10))})
	if !n.chance(3) {
		n.deliver(n.link)
	}
}

func (n *simulatedNode) hangUp() {
	if n.link == nil {
		return
	}
	if n.stale != nil {
		n.machine.Disconnect(n.stale)
	}
	n.stale, n.link = n.link, nil
	// A stream that the ResourceManager has not yet heard of never reaches it.
	if n.stale.up = n.stale.up[:n.IntN(len(n.stale.up)+1)]; len(n.stale.up) > 0 && n.stale.up[0].Registration != nil && n.IntN(2) == 0 {
		n.stale.up = nil
	}
}

func (n *simulatedNode) reboot() {
	n.hangUp()
	if n.boots++; n.stale != nil {
		n.stale.up = nil // no message is in flight for as long as a host takes to start
	}
	for _, id := range n.ids() {
		c := n.containers[id]
		if n.excuses[c.task]++; n.IntN(2) == 0 {
			delete(n.containers, id) // its record never reached the disk
		} else if c.exit == nil {
			c.exit = &nodepb.Exit{Id: nodepb.NewContainerID(id), Ending: nodepb.Ending_LOST}
		}
	}
}

func (n *simulatedNode) ids() []api.ContainerID {
	return slices.SortedFunc(maps.Keys(n.containers), func(a, b api.ContainerID) int {
		return cmp.Or(cmp.Compare(a.App.Seq, b.App.Seq), cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Epoch, b.Epoch))
	})
}

func (n *simulatedNode) connect() {
	n.sessions++
	report := n.report(true)
	for _, id := range n.ids() {
		if n.containers[id].exit == nil {
			report.Running = append(report.Running, nodepb.NewContainerID(id))
		}
	}
	n.link = &simulatedLink{up: []*nodepb.Beat{{Report: report,
		Registration: &nodepb.Registration{Id: n.name + ":1", Host: n.name, MemoryMb: 4096, Vcores: 4, Boot: fmt.Sprint(n.boots), Session: n.sessions}}}}
}

func (n *simulatedNode) report(again bool) *nodepb.Report {
	report := &nodepb.Report{}
	for _, id := range n.ids() {
		if c := n.containers[id]; c.exit != nil && (again || !c.sent) {
			report.Exits, c.sent = append(report.Exits, c.exit), true
		}
	}
	return report
}

func (n *simulatedNode) deliver(link *simulatedLink) {
	for _, beat := range link.up {
		switch {
		case link.closed:
		case beat.Registration != nil:
			n.machine.Register(link, beat)
		default:
			n.machine.Beat(link, beat)
		}
	}
	link.up = nil
}

func (n *simulatedNode) work() {
	for _, id := range n.ids() {
		if c := n.containers[id]; c.exit == nil && n.IntN(12) == 0 {
			if c.exit = (&nodepb.Exit{Id: nodepb.NewContainerID(id)}); n.harsh && n.chance(8) {
				c.exit.Code = 1
				n.excuses[c.task]++
			} else {
				n.successes[c.task]++
			}
		}
	}
}

func (n *simulatedNode) obey(command *nodepb.Command) {
	for _, launch := range command.Launch {
		if n.containers[launch.Id.Value()] != nil {
			continue
		}
		variable := func(name string) string {
			i := slices.IndexFunc(launch.Env, func(v string) bool { return strings.HasPrefix(v, name) })
			return strings.TrimPrefix(append([]string{""}, launch.Env...)[i+1], name)
		}
		c := &simulatedContainer{task: task{launch.Id.App, variable("HEDDLE_STAGE="), variable("HEDDLE_TASK_INDEX=")}, gang: variable("HEDDLE_GANG_HOSTS=") != ""}
		// Whatever ends one member of a gang excuses the others.
		if n.starts[c.task]++; n.starts[c.task] > 1+n.excuses[c.task] && (!c.gang || !n.harsh) {
			n.Fatalf("task %v starts again on %s, for no cause", c.task, n.name)
		}
		n.containers[launch.Id.Value()] = c
	}
	for _, kill := range command.Kill {
		if c := n.containers[kill.Id.Value()]; c != nil && c.exit == nil {
			if c.exit = (&nodepb.Exit{Id: kill.Id, Ending: kill.Ending, Code: 143}); kill.Ending == nodepb.Ending_PREEMPTED {
				n.excuses[c.task]++
			}
		}
	}
	for _, id := range command.Forget {
		if c := n.containers[id.Value()]; c != nil && c.exit != nil {
			delete(n.containers, id.Value())
		}
	}
}
