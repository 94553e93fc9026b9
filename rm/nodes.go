package rm

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/rm/machine"
)

// Nodes reports on every known node.
func (m *Manager) Nodes(ctx context.Context) ([]api.Node, error) {
	return read(ctx, m, (*machine.Machine).Nodes)
}

// NodeAddress is where a node serves logs, or empty if the node is unknown or has left.
func (m *Manager) NodeAddress(ctx context.Context, id string) (string, error) {
	return read(ctx, m, func(state *machine.Machine) string { return state.NodeAddress(id) })
}

// Register takes a node's first beat.
func (m *Manager) Register(ctx context.Context, link machine.Link, beat *nodepb.Beat) error {
	return m.post(ctx, m.reports, event{apply: func(state *machine.Machine) { state.Register(link, beat) }})
}

// Beat takes each later one.
func (m *Manager) Beat(ctx context.Context, link machine.Link, beat *nodepb.Beat) error {
	return m.post(ctx, m.reports, event{heard: time.Now(), apply: func(state *machine.Machine) { state.Beat(link, beat) }})
}

// Disconnect says that a link has ended.
func (m *Manager) Disconnect(link machine.Link) {
	_ = m.post(context.Background(), m.reports, event{apply: func(state *machine.Machine) { state.Disconnect(link) }}) // fails only after the stop
}

// DropAbsentNodes gives up at once on the nodes that are not connected.
func (m *Manager) DropAbsentNodes(ctx context.Context) error {
	return do(ctx, m, func(state *machine.Machine) error { state.DropAbsentNodes(); return nil })
}

// ChangeNode applies an admin's change to the node with that id, or to all on that host.
func (m *Manager) ChangeNode(ctx context.Context, caller auth.Caller, name string, change *api.NodeChange) ([]api.Node, error) {
	if err := m.require(caller, auth.Administer, "change a node"); err != nil {
		return nil, err
	}
	nodes, err := call(context.WithoutCancel(ctx), m, func(state *machine.Machine) ([]api.Node, error) { return state.ChangeNode(name, change) })
	details, _ := json.Marshal(change) // it was read from JSON
	return nodes, m.noted(caller, "change node", name+" "+string(details), err)
}

// Labels lists those that admins have declared, and those that nodes have.
func (m *Manager) Labels(ctx context.Context) ([]string, error) {
	return read(ctx, m, (*machine.Machine).Labels)
}

// AddLabels declares labels.
func (m *Manager) AddLabels(ctx context.Context, caller auth.Caller, labels []string) error {
	return m.changeLabels(ctx, caller, "add labels", labels, (*machine.Machine).AddLabels)
}

// RemoveLabels forgets labels, and takes them off their nodes.
func (m *Manager) RemoveLabels(ctx context.Context, caller auth.Caller, labels []string) error {
	return m.changeLabels(ctx, caller, "remove labels", labels, (*machine.Machine).RemoveLabels)
}

func (m *Manager) changeLabels(ctx context.Context, caller auth.Caller, action string, labels []string, change func(*machine.Machine, []string) error) error {
	err := caller.Require(auth.Administer, action)
	if err == nil {
		err = do(context.WithoutCancel(ctx), m, func(state *machine.Machine) error { return change(state, labels) })
	}
	return m.noted(caller, action, strings.Join(labels, ","), err)
}

// RefreshNodes rereads the include and exclude files, and lists the nodes that this changes.
func (m *Manager) RefreshNodes(ctx context.Context, caller auth.Caller, timeout *time.Duration) ([]api.Node, error) {
	if err := m.require(caller, auth.Administer, "refresh the nodes"); err != nil {
		return nil, err
	}
	if m.config.IncludeFile+m.config.ExcludeFile == "" {
		return nil, api.Errorf(api.CodeConflict, "neither rm.include-file nor rm.exclude-file is set; 'rmadmin drain' needs no file")
	}
	roster, err := m.readRoster()
	var changed []api.Node
	if err == nil {
		changed, err = read(context.WithoutCancel(ctx), m, func(state *machine.Machine) []api.Node {
			m.machineConfig.Roster = roster
			return state.SetRoster(roster, timeout)
		})
	}
	return changed, m.noted(caller, "refresh nodes", "", err)
}

// RefreshNodeSizes applies the sizes in Hadoop's dynamic-resources.xml, which lies beside the settings file.
func (m *Manager) RefreshNodeSizes(ctx context.Context, caller auth.Caller) error {
	if err := m.require(caller, auth.Administer, "refresh the nodes' sizes"); err != nil {
		return err
	}
	changes, err := m.Settings().NodeSizes()
	if err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	for _, node := range slices.Sorted(maps.Keys(changes)) {
		_, refusal := m.ChangeNode(ctx, caller, node, changes[node])
		err = errors.Join(err, refusal)
	}
	return err
}

func (m *Manager) readRoster() (roster machine.Roster, err error) {
	if roster.Include, err = readHosts("rm.include-file", m.config.IncludeFile); err == nil {
		roster.Exclude, err = readHosts("rm.exclude-file", m.config.ExcludeFile)
	}
	return roster, err
}

// readHosts reads names that white space or commas separate. A # starts a comment.
func readHosts(setting, path string) (map[string]bool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := markup.ReadBeside("", path)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot read %s: %v", setting, err)
	} else if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return nil, api.Errorf(api.CodeInvalid, "%s: %s is XML; list one host on each line", setting, path)
	}
	hosts := map[string]bool{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for host := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
			hosts[strings.ToLower(host)] = true
		}
	}
	return hosts, nil
}
