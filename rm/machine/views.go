package machine

import (
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// Skim visits the live applications that a filter selects, whatever its limit. What visit gets has its amounts, and neither stages nor a reason.
func (m *Machine) Skim(filter *api.AppFilter, visit func(*api.App)) {
	var row api.App
	for _, a := range m.appOrder {
		if filter.Matches(&a.App.App) {
			row = a.App.App
			used := a.engine.Used()
			row.Spent, row.Used, row.Stages = a.spent(m.now), api.Resources{MemoryMB: used.MemoryMB, VCores: used.VCores}, nil
			visit(&row)
		}
	}
}

// AppsNumbered reports on those of the applications that are live.
func (m *Machine) AppsNumbered(seqs []uint32) []api.App {
	reports, explainer := []api.App{}, m.engine.Explain()
	for _, seq := range seqs {
		if a := m.apps[seq]; a != nil {
			reports = append(reports, m.report(a, explainer))
		}
	}
	return reports
}

// StageSizes has, for those of the applications that are live, what each container of each stage takes.
func (m *Machine) StageSizes(seqs []uint32) map[uint32][]api.Resources {
	sizes := map[uint32][]api.Resources{}
	for _, seq := range seqs {
		if a := m.apps[seq]; a != nil {
			for _, s := range a.stages {
				sizes[seq] = append(sizes[seq], s.Size)
			}
		}
	}
	return sizes
}

// Queue reports on one queue, and on up to limit of its applications.
func (m *Machine) Queue(path string, limit int) (view api.QueueView, err error) {
	details := m.QueueDetails()
	i := slices.IndexFunc(details, func(q api.QueueDetail) bool { return q.Path == api.FullQueuePath(path) })
	if i < 0 {
		return view, api.Errorf(api.CodeNotFound, "there is no queue %s; one that is made on demand goes when it is idle", api.FullQueuePath(path))
	}
	settings, line := m.engine.Line(details[i].Path)
	return api.QueueView{Queue: details[i], Total: m.config.Options.Extras.Resources(m.engine.Totals().Capacity), Settings: settings, Apps: m.AppsNumbered(line[:min(limit, len(line))])}, nil
}

// Node reports on one node.
func (m *Machine) Node(id string) (api.NodeView, error) {
	n := m.nodes[id]
	if n == nil {
		return api.NodeView{}, api.Errorf(api.CodeNotFound, "there is no node with id %s", id)
	}
	view := api.NodeView{Node: m.reportNode(n), Draining: n.Draining, Containers: []api.Tenant{}, Reservations: []api.Tenant{}}
	if n.engine == nil {
		return view, nil
	}
	tenant := func(ask *schedulers.Ask) api.Tenant {
		a := m.apps[ask.App.Seq]
		return api.Tenant{App: a.ID, Name: a.Name, User: a.User, Queue: a.Queue, Size: a.stages[ask.Tag].Size}
	}
	for c := range m.engine.ContainersOn(n.engine) {
		a, r := m.runOf(c)
		entry := tenant(c.Ask)
		entry.Container, entry.Started = r.ContainerID(m.meta.Cluster).String(), time.UnixMilli(r.StartedUnixMs).UTC()
		entry.Preempting = a.kills[r.Container].GetEnding() == nodepb.Ending_PREEMPTED
		view.Containers = append(view.Containers, entry)
	}
	for ask, preempting := range m.engine.HeldOn(n.engine) {
		entry := tenant(ask)
		entry.Preempting = preempting
		view.Reservations = append(view.Reservations, entry)
	}
	return view, nil
}

// Absentees is the nodes that are not connected, and this leader's epoch.
type Absentees struct {
	Epoch uint32
	Nodes []Absentee
}

// Absentee is one, with the address of its listener.
type Absentee struct{ ID, Address string }

// Absentees includes those that are lost, which may still be waiting on an earlier leader.
func (m *Machine) Absentees() Absentees {
	absent := Absentees{Epoch: m.meta.Epoch}
	for _, n := range m.nodeOrder {
		if n.link == nil && n.Gone != api.NodeShutdown && n.Address != "" {
			absent.Nodes = append(absent.Nodes, Absentee{n.ID, n.Address})
		}
	}
	return absent
}
