package machine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
)

// Roster says which nodes may take work, by host or id in lower case. With no Include list, all may that Exclude does not name.
type Roster struct{ Include, Exclude map[string]bool }

func (r Roster) bars(n *node) bool {
	host, id := strings.ToLower(n.Host), strings.ToLower(n.ID)
	return r.Exclude[host] || r.Exclude[id] || len(r.Include) > 0 && !r.Include[host] && !r.Include[id]
}

// SetRoster drains the nodes that it bars and brings back those that it no longer does, and lists them.
// A timeout that is set also applies to those that were barred already.
func (m *Machine) SetRoster(roster Roster, timeout *time.Duration) (changed []api.Node) {
	m.config.Roster = roster
	for _, n := range m.nodeOrder {
		if barred := roster.bars(n); barred != n.barred || barred && timeout != nil {
			n.barred = barred
			m.setDrainTime(n, timeout)
			changed = append(changed, m.reportNode(n))
		}
	}
	return changed
}

func (m *Machine) setDrainTime(n *node, timeout *time.Duration) {
	if n.DrainBy = (time.Time{}); timeout != nil && n.draining() {
		n.DrainBy = m.stamp().Add(*timeout)
	}
	m.saveNode(n)
	m.refreshNode(n)
}

// ChangeNode applies an admin's change to the node with that id, or to all on that host.
func (m *Machine) ChangeNode(name string, change *api.NodeChange) (changed []api.Node, err error) {
	var memory api.Memory
	timeout, err := change.Timeout.Duration("timeout", 0)
	if err == nil && change.Memory != "" {
		if memory, err = api.ParseSize(string(change.Memory)); err != nil {
			err = api.Invalid("memory", "%v", err)
		}
	}
	if change.VCores != nil {
		_, invalid := api.Request{VCores: change.VCores}.Size()
		err = cmp.Or(err, invalid)
	}
	if err = cmp.Or(err, checkOptionalName("label", change.Label), checkOptionalName("rack", change.Rack)); err != nil {
		return nil, err
	}
	var names []string
	for _, n := range m.nodeOrder {
		if names = append(names, n.ID); n.ID == name || n.Host == name {
			m.changeNode(n, change, int64(memory), timeout)
			changed = append(changed, m.reportNode(n))
		}
	}
	if changed == nil {
		return nil, api.Errorf(api.CodeNotFound, "there is no node or host %q%s", name, api.Suggest(name, names))
	}
	return changed, nil
}

func checkOptionalName(field string, name *string) error {
	if name == nil {
		return nil
	}
	return api.CheckName(field, *name)
}

func (m *Machine) changeNode(n *node, change *api.NodeChange, memoryMB int64, timeout time.Duration) {
	if change.Reset {
		n.Override = store.Override{}
	}
	n.Override = store.Override{
		Label: cmp.Or(change.Label, n.Override.Label), Rack: cmp.Or(change.Rack, n.Override.Rack),
		MemoryMB: cmp.Or(memoryMB, n.Override.MemoryMB), VCores: *cmp.Or(change.VCores, &n.Override.VCores),
	}
	if n.engine != nil {
		m.enlist(n)
	}
	if change.Drain == nil {
		m.saveNode(n)
		return
	}
	if n.Draining = *change.Drain; change.Timeout == "" {
		m.setDrainTime(n, nil)
	} else {
		m.setDrainTime(n, &timeout)
	}
}

// enforceDrain ends what still runs on a node whose time to drain is up. Those tasks run elsewhere and use no retry.
func (m *Machine) enforceDrain(n *node) {
	if n.DrainBy.IsZero() || m.now.Before(n.DrainBy) || !n.draining() {
		return
	}
	for c := range m.engine.ContainersOn(n.engine) {
		a, r := m.runOf(c)
		m.stop(a, r, &nodepb.Kill{Ending: nodepb.Ending_LOST, Message: "its node's time to drain was up"})
	}
}

// DropAbsentNodes gives up at once on the nodes that are not connected. It is for a cluster that knows that they will not return.
func (m *Machine) DropAbsentNodes() {
	for _, n := range slices.Clone(m.nodeOrder) {
		if n.engine != nil && n.link == nil {
			m.remove(n, api.NodeShutdown, "the node was not started again")
		}
	}
}
