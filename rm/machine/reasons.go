package machine

import (
	"fmt"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/schedulers"
)

// reason says why an app waits: the engine's answer, or one of those that only the machine knows.
func (m *Machine) reason(a *app, explainer *schedulers.Explainer) *api.Reason {
	if silent := m.onSilentNode(a); silent != nil {
		return silent
	}
	if a.Killing {
		return &api.Reason{Code: api.ReasonStopping, WaitingHelps: true,
			Message: fmt.Sprintf("killed; waiting for %s to stop", api.Count(a.Tasks.Running, "container"))}
	}
	if reason := explainer.Why(a.engine); reason != nil {
		if reason.Code == api.ReasonNoNodes || reason.Code == api.ReasonNoRoom {
			reason.Message += m.idleNodes()
		}
		return reason
	}
	for _, s := range a.stages {
		if reason := s.holdsBack(m.now); reason != nil {
			return reason
		}
	}
	return nil
}

func (s *stage) holdsBack(now time.Time) *api.Reason {
	if s.State != api.StageRunning || s.Tasks.Waiting == 0 {
		return nil
	}
	if until := s.coolsUntil(now.UnixMilli()); until != 0 {
		return &api.Reason{Code: api.ReasonBackoff, Setting: "backoff", WaitingHelps: true,
			Message: fmt.Sprintf("a task failed, and runs again in %s (backoff)", max(0, time.UnixMilli(until).Sub(now)).Round(100*time.Millisecond))}
	}
	if s.spec.Parallel > 0 {
		return &api.Reason{Code: api.ReasonParallelLimit, Setting: "parallel", WaitingHelps: true,
			Message: fmt.Sprintf("the job runs at most %s at a time (parallel)", api.Count(s.spec.Parallel, "task"))}
	}
	return nil
}

// onSilentNode is the reason of an app that has nothing left to wait for but nodes that do not answer.
func (m *Machine) onSilentNode(a *app) *api.Reason {
	if !m.anySilent || len(a.running) == 0 {
		return nil
	}
	var first *node
	for _, r := range a.running {
		if n := m.nodeOf(r); n.state() != api.NodeSilent {
			return nil
		} else if first == nil || n.ID < first.ID {
			first = n
		}
	}
	return &api.Reason{Code: api.ReasonSilentNode, Setting: "rm.node-expiry", WaitingHelps: true,
		Message: fmt.Sprintf("its running tasks are on nodes that do not answer; %s %s (rm.node-expiry)", first.ID, m.whyIdle(first))}
}

func (m *Machine) whyIdle(n *node) string {
	switch state := n.state(); {
	case state == api.NodeSilent:
		return fmt.Sprintf("is lost in %s unless it reports", max(0, m.config.NodeExpiry-n.silence).Round(time.Second))
	case state == api.NodeUnhealthy:
		return n.sickness
	case n.Gone != "" || !n.draining():
		return ""
	case n.barred:
		return "ruled out by the include or exclude file"
	case state == api.NodeDraining && !n.DrainBy.IsZero():
		return fmt.Sprintf("its containers are ended in %s", max(0, n.DrainBy.Sub(m.now)).Round(time.Second))
	default:
		return "until rmadmin undrain"
	}
}

// idleNodes describes the nodes that take no work. It is worked out once for all the reports of one moment.
func (m *Machine) idleNodes() string {
	if m.idleNodesAt.Equal(m.now) {
		return m.idleNodesText
	}
	counts, example := map[api.NodeState]int{}, ""
	for _, n := range m.nodeOrder {
		if counts[n.state()]++; n.state() == api.NodeUnhealthy && example == "" {
			example = fmt.Sprintf(" (%s: %s)", n.ID, n.sickness)
		}
	}
	var parts []string
	for _, state := range []api.NodeState{api.NodeSilent, api.NodeDraining, api.NodeDrained, api.NodeUnhealthy} {
		if counts[state] > 0 {
			parts = append(parts, api.Count(counts[state], "node")+" "+strings.ToLower(string(state)))
		}
	}
	if m.idleNodesAt, m.idleNodesText = m.now, ""; parts != nil {
		m.idleNodesText = "; " + strings.Join(parts, ", ") + example
	}
	return m.idleNodesText
}
