package machine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/schedulers"
)

// App reports on a live application.
func (m *Machine) App(id api.AppID) (api.App, error) {
	a, err := m.liveApp(id)
	if err != nil {
		return api.App{}, err
	}
	return m.report(a, m.engine.Explain()), nil
}

// Apps reports on up to filter.Limit live applications, newest first.
func (m *Machine) Apps(filter *api.AppFilter) (reports []api.App) {
	explainer := m.engine.Explain()
	for _, a := range slices.Backward(m.appOrder) {
		if len(reports) == filter.Limit {
			break
		}
		if filter.Matches(&a.App.App) {
			reports = append(reports, m.report(a, explainer))
		}
	}
	return reports
}

func (m *Machine) report(a *app, explainer *schedulers.Explainer) api.App {
	report := a.snapshot(m.now, m.config.Options.Extras).App
	report.Reason = explainer.Why(a.engine)
	if a.Killing {
		report.Reason = &api.Reason{Code: api.ReasonStopping, WaitingHelps: true,
			Message: fmt.Sprintf("killed; waiting for %s to stop", api.Count(a.Tasks.Running, "container"))}
	}
	return report
}

// Queues reports on the queue tree.
func (m *Machine) Queues() api.QueueList { return m.engine.Queues() }

// Nodes reports on every known node, by name.
func (m *Machine) Nodes() []api.Node {
	reports := make([]api.Node, len(m.nodeOrder))
	for i, n := range m.nodeOrder {
		reports[i] = api.Node{ID: n.ID, Host: n.Host, Address: n.Address, Rack: n.Rack, Version: n.Version,
			State: n.state(), Capacity: n.Capacity, LastBeat: n.lastBeat.UTC()}
		if n.engine != nil {
			reports[i].Used, reports[i].Containers = m.config.Options.Extras.Resources(n.engine.Used()), n.engine.Count()
		}
	}
	return reports
}

// NodeAddress is where a node serves logs, or empty if the node is unknown.
func (m *Machine) NodeAddress(id string) string {
	if n := m.nodes[id]; n != nil {
		return n.Address
	}
	return ""
}

// Cluster reports the sums over the cluster.
func (m *Machine) Cluster() api.Cluster {
	totals, resources := m.engine.Totals(), m.config.Options.Extras.Resources
	cluster := api.Cluster{
		ID: m.meta.Cluster, Total: resources(totals.Capacity), Used: resources(totals.Used), Pending: resources(totals.Pending),
		MaxContainer: resources(m.engine.MaxContainer()), Containers: totals.Containers, PendingContainers: totals.PendingContainers,
		Apps: maps.Clone(m.appCounts), Nodes: map[api.NodeState]int{},
	}
	for _, n := range m.nodeOrder {
		cluster.Nodes[n.state()]++
	}
	return cluster
}
