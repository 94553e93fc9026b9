package machine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// Allocation is what a master is told in answer to its Demand.
type Allocation struct {
	ResponseID int32
	Granted    []Grant
	Completed  []*storepb.Run
	// Doomed lists the containers that are being preempted.
	Doomed []api.ContainerID
	// Changed lists the nodes whose state has, each by the address that its grants have.
	Changed  []api.Node
	Headroom api.Resources
	Priority api.Priority
	Nodes    int
	Secret   hadoop.Secret
}

// Grant is a container that the master may now start. Node is the node's id, and the addresses are those of its listeners.
type Grant struct {
	ID                        api.ContainerID
	Class                     store.Class
	Size                      api.Resources
	Node, Address, WebAddress string
}

// ErrNoNews says that a patient Collect has nothing to tell yet.
var ErrNoNews = errors.New("there is nothing to tell")

// Collect answers a master's request.
func (m *Machine) Collect(id api.AttemptID, responseID int32, patient bool) (Allocation, error) {
	a, repeated, err := m.inTurn(id, responseID)
	if err != nil {
		return Allocation{}, err
	}
	d := &a.dialogue
	if repeated {
		return d.last, nil
	} else if patient && len(d.granted)+len(d.completed) == 0 {
		return Allocation{}, ErrNoNews
	}
	answer := Allocation{ResponseID: nextResponseID(responseID), Granted: d.granted, Completed: d.completed, Changed: m.changedNodes(d.nodeNews),
		Headroom: m.config.Options.Extras.Resources(m.engine.Headroom(a.engine)), Priority: a.Priority, Nodes: len(m.links), Secret: a.secret}
	d.doomed = slices.DeleteFunc(d.doomed, func(r run) bool { return a.running[r.Container] != r })
	for _, r := range d.doomed {
		answer.Doomed = append(answer.Doomed, r.ContainerID(m.meta.Cluster))
	}
	d.last, d.granted, d.completed, d.nodeNews = answer, nil, nil, m.nodeNews.count
	return answer, nil
}

func (m *Machine) grant(a *app, r run) Grant {
	s, n := a.stages[r.Stage], m.nodeOf(r)
	return Grant{ID: r.ContainerID(m.meta.Cluster), Class: *s.class, Size: s.Size, Node: n.ID, Address: n.rpcAddress(), WebAddress: n.Address}
}

// grantEnded is stage.ended for a container that is never repeated, since its master asks again.
func grantEnded(record *storepb.Run) api.TaskCounts {
	switch record.State {
	case storepb.Run_SUCCEEDED:
		return api.TaskCounts{Running: -1, Succeeded: 1}
	case storepb.Run_FAILED:
		return api.TaskCounts{Running: -1, Failed: 1}
	default:
		return api.TaskCounts{Running: -1, Killed: 1}
	}
}

// overMemory has the form that Spark looks for in diagnostics, and quotes.
func overMemory(peakBytes, limitMB int64) string {
	return fmt.Sprintf("killed for using too much memory: %d MB of %d MB physical memory used; ask for more, as with Spark's memoryOverhead", peakBytes>>20, limitMB)
}

// endedApps returns those of the ids that are not live.
func (m *Machine) endedApps(ids []*nodepb.ContainerID) []*nodepb.ContainerID {
	return slices.DeleteFunc(ids, func(id *nodepb.ContainerID) bool {
		_, err := m.liveApp(id.Value().App)
		return err == nil
	})
}
