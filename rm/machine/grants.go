package machine

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

const releasedMessage = "released by its application master"

// Demand is what a master tells the ResourceManager each time.
type Demand struct {
	ResponseID int32
	Progress   float32
	// Asks replace the counts of their classes.
	Asks     []ClassAsk
	Releases []api.ContainerID
}

// ClassAsk is how many more containers of a class a master wants.
type ClassAsk struct {
	Class store.Class
	Count int
}

// Allocation is what a master is told in turn.
type Allocation struct {
	ResponseID int32
	Granted    []Grant
	Completed  []*storepb.Run
	Headroom   api.Resources
	Nodes      int
	Secret     []byte
}

// Grant is a container that the master may now start. Node is the node's id, and the addresses are those of its listeners.
type Grant struct {
	ID                        api.ContainerID
	Class                     store.Class
	Size                      api.Resources
	Node, Address, WebAddress string
}

func nextResponseID(id int32) int32 { return (id + 1) & math.MaxInt32 }

// inTurn returns the application, and whether the request repeats the last one.
func (m *Machine) inTurn(id api.AttemptID, responseID int32) (a *app, repeated bool, err error) {
	if a, err = m.liveAttempt(id); err != nil {
		return nil, false, err
	}
	switch last := a.dialogue.last.ResponseID; {
	case !a.dialogue.registered:
		return nil, false, ErrNotRegistered
	case responseID != last && nextResponseID(responseID) != last:
		return nil, false, ErrOutOfTurn
	default:
		return a, responseID != last, nil
	}
}

// Demand takes a master's asks and releases. Collect gives the answer, once they have had a chance to be placed.
func (m *Machine) Demand(id api.AttemptID, demand Demand) error {
	a, repeated, err := m.inTurn(id, demand.ResponseID)
	if err != nil || repeated || a.verdict() != "" {
		return err
	}
	stages := make([]*stage, len(demand.Asks))
	for i, ask := range demand.Asks {
		if stages[i], err = m.stageFor(a, ask); err != nil {
			return err
		}
	}
	for i, s := range stages {
		a.want(s, demand.Asks[i].Count)
	}
	for _, released := range demand.Releases {
		if r := a.running[released.Seq]; r != nil && a.stages[r.Stage].class != nil && r.ContainerID(m.meta.Cluster) == released {
			m.stop(r, &nodepb.Kill{Ending: nodepb.Ending_KILLED, Message: releasedMessage})
		}
	}
	heard := *a.Attempt
	heard.Progress = demand.Progress
	a.Attempt, a.dialogue.deadline = &heard, m.now.Add(masterExpiry)
	m.advance(a)
	return nil
}

// stageFor finds the stage of a class, or adds one.
func (m *Machine) stageFor(a *app, ask ClassAsk) (*stage, error) {
	if ask.Count < 0 || ask.Count > api.MaxTasks {
		return nil, api.Invalid("containers", "is %d; it must be from 0 to %d", ask.Count, api.MaxTasks)
	} else if i := slices.IndexFunc(a.stages, func(s *stage) bool { return s.class != nil && reflect.DeepEqual(*s.class, ask.Class) }); i >= 0 {
		return a.stages[i], nil
	} else if len(a.stages) >= api.MaxStages {
		return nil, api.Invalid("containers", "an application may ask for %d kinds", api.MaxStages)
	}
	s, err := m.newGrantedStage(len(a.stages), ask.Class)
	if err == nil {
		err = m.engine.CheckAsk(a.engine, a.askSpec(s))
	}
	if err != nil {
		return nil, err
	}
	a.stages, a.Classes = append(a.stages, s), append(slices.Clip(a.Classes), ask.Class)
	m.save(a)
	return s, nil
}

func (m *Machine) newGrantedStage(index int, class store.Class) (*stage, error) {
	size := api.Request{Memory: api.Scalar(strconv.FormatInt(class.Size.MemoryMB, 10) + "MiB"), VCores: &class.Size.VCores, Named: class.Size.Named}
	s, err := m.newStage(index, &api.Stage{Name: api.GrantedStage(index), Tasks: new(0), Resources: size, Label: class.Label})
	s.class, s.State = &class, api.StageRunning
	return s, err
}

// want sets how many containers a granted stage waits for.
func (a *app) want(s *stage, count int) {
	a.count(s, api.TaskCounts{Total: count - s.Tasks.Waiting, Waiting: count - s.Tasks.Waiting})
	a.stir(s)
}

func (a *app) dropAsks() {
	for _, s := range a.stages {
		if s.class != nil {
			a.want(s, 0)
		}
	}
}

// Collect answers a master's request.
func (m *Machine) Collect(id api.AttemptID, responseID int32) (Allocation, error) {
	a, repeated, err := m.inTurn(id, responseID)
	if err != nil {
		return Allocation{}, err
	} else if repeated {
		return a.dialogue.last, nil
	}
	answer := Allocation{ResponseID: nextResponseID(responseID), Completed: a.dialogue.completed, Headroom: m.headroom(a), Nodes: len(m.links), Secret: a.secret}
	for _, r := range a.dialogue.granted {
		s := a.stages[r.Stage]
		hostAndColon := strings.TrimRight(r.node.Address, "0123456789")
		answer.Granted = append(answer.Granted, Grant{ID: r.ContainerID(m.meta.Cluster), Class: *s.class, Size: s.Size,
			Node: r.Node, Address: hostAndColon + strconv.Itoa(int(r.node.RPCPort)), WebAddress: r.node.Address})
	}
	a.dialogue.last, a.dialogue.granted, a.dialogue.completed = answer, nil, nil
	return answer, nil
}

// headroom is the least that is left under the maximum of any queue above the application.
func (m *Machine) headroom(a *app) api.Resources {
	room := api.Resources{MemoryMB: math.MaxInt64, VCores: math.MaxInt64}
	for _, q := range m.engine.Lineage(a.engine) {
		room.MemoryMB, room.VCores = max(0, min(room.MemoryMB, q.Max.MemoryMB-q.Used.MemoryMB)), max(0, min(room.VCores, q.Max.VCores-q.Used.VCores))
	}
	return room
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
