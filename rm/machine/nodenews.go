package machine

import (
	"cmp"
	"container/list"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-rm/heddle/api"
)

// nodeNews orders the nodes by their latest change of state, so that a master's update costs only what has changed.
type nodeNews struct {
	count  uint64
	latest list.List
}

// nodeChange is a node's place in that order.
type nodeChange struct {
	state   string
	number  uint64
	element *list.Element
}

// announce notes a node's state as YARN's masters know states.
func (m *Machine) announce(n *node) {
	state := n.state().InYARN()
	if state == n.change.state {
		return
	} else if n.change.element == nil {
		n.change.element = m.nodeNews.latest.PushFront(n)
	}
	m.nodeNews.count++
	m.nodeNews.latest.MoveToFront(n.change.element)
	n.change.state, n.change.number = state, m.nodeNews.count
}

func (m *Machine) changedNodes(since uint64) (changed []api.Node) {
	for e := m.nodeNews.latest.Front(); e != nil && e.Value.(*node).change.number > since; e = e.Next() {
		n := e.Value.(*node)
		report := m.reportNode(n)
		report.ID = n.rpcAddress()
		changed = append(changed, report)
	}
	return changed
}

// rpcAddress is the node's id to masters, which connect to it.
func (n *node) rpcAddress() string {
	host := cmp.Or(n.RPCHost, n.Host)
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return host + ":" + strconv.Itoa(int(n.RPCPort))
}

// shortName is a host's name without its domain. An address stays whole.
func shortName(host string) string {
	if first, _, _ := strings.Cut(host, "."); strings.Trim(first, "0123456789") != "" {
		host = first
	}
	return strings.ToLower(host)
}

// learnNames notes what masters may call a node's host: HDFS gives them names with or without a domain, and grants give its address.
func (m *Machine) learnNames(n *node) {
	for _, name := range []string{strings.ToLower(n.Host), shortName(n.Host), strings.ToLower(n.RPCHost)} {
		if name != "" && !slices.Contains(m.hostsByName[name], n.Host) {
			m.hostsByName[name] = append(m.hostsByName[name], n.Host)
		}
	}
}

func (m *Machine) hostsCalled(name string) []string {
	for _, known := range []string{strings.ToLower(name), shortName(name)} {
		if hosts := m.hostsByName[known]; hosts != nil {
			return hosts
		}
	}
	return []string{name}
}
