package machine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/schedulers"
)

// Limits on what one master may name: the places that it wants containers at, and those on its blacklist.
const mostPlaces, longestBlacklist = 200_000, 10_000

// Anywhere is the place of the ask that gives a class's total.
const Anywhere = "*"

// Demand is what a master tells the ResourceManager each time.
type Demand struct {
	ResponseID  int32
	Progress    float32
	TrackingURL string
	Asks        []ClassAsk
	Releases    []api.ContainerID
	// Shun and Forgive change the hosts and racks that its containers never use.
	Shun, Forgive []string
}

// ClassAsk replaces how many more containers of a class are wanted at a place: a host, a rack, or Anywhere.
type ClassAsk struct {
	Class  store.Class
	Place  string
	Count  int
	Strict bool
}

// Demand takes a master's asks and releases, or refuses them all. Collect gives the answer, once they have had a chance to be placed.
// That answer is worth a short wait if the master has just asked for more.
func (m *Machine) Demand(id api.AttemptID, demand Demand) (worthWaiting bool, err error) {
	a, repeated, err := m.inTurn(id, demand.ResponseID)
	if err != nil || repeated || a.verdict() != "" {
		return false, err
	}
	stages, err := m.stagesFor(a, &demand)
	if err != nil {
		return false, err
	}
	m.steer(a, stages, demand.Asks)
	m.changeBlacklist(a, &demand)
	for i, ask := range demand.Asks {
		if ask.Place == Anywhere {
			worthWaiting = worthWaiting || ask.Count > stages[i].Tasks.Waiting
			a.want(stages[i], ask.Count)
		}
	}
	for _, released := range demand.Releases {
		if r, runs := a.running[released.Seq]; runs && a.stages[r.Stage].class != nil && r.ContainerID(m.meta.Cluster) == released {
			m.stop(a, r, &nodepb.Kill{Ending: nodepb.Ending_KILLED, Status: api.StatusLost, Message: "released by its application master"})
		}
	}
	m.hear(a, &demand)
	m.advance(a)
	// Flink's first call is empty, and its next comes 5 s later unless it has wanted a container by then.
	return worthWaiting || demand.ResponseID == 0 && a.Type == "Apache Flink", nil
}

func (m *Machine) hear(a *app, demand *Demand) {
	if told := a.dialogue.last.Completed; len(told) > 0 {
		a.dialogue.heard = told[len(told)-1].Index + 1
	}
	before, now := a.Attempt, *a.Attempt // reports share the one before
	now.Progress, now.TrackingURL = demand.Progress, cmp.Or(demand.TrackingURL, now.TrackingURL)
	if a.Attempt, a.dialogue.deadline = &now, m.now.Add(m.config.MasterExpiry); now.TrackingURL != before.TrackingURL {
		m.save(a)
	}
}

// stagesFor does all that can refuse a demand, and returns the stage of each ask.
func (m *Machine) stagesFor(a *app, demand *Demand) (stages []*stage, err error) {
	places := len(demand.Asks)
	for _, s := range a.stages {
		if s.ask != nil {
			places += s.ask.Places()
		}
	}
	switch {
	case places > mostPlaces || len(a.dialogue.blacklist)+len(demand.Shun) > longestBlacklist:
		return nil, api.Invalid("containers", "an application may name %d places to run at, and %d to avoid", mostPlaces, longestBlacklist)
	case slices.Contains(demand.Shun, Anywhere):
		return nil, api.Invalid("blacklist", "cannot hold %s", Anywhere)
	}
	stages = make([]*stage, len(demand.Asks))
	for i, ask := range demand.Asks {
		if ask.Count < 0 || ask.Count > api.MaxTasks {
			return nil, api.Invalid("containers", "is %d; it must be from 0 to %d", ask.Count, api.MaxTasks)
		} else if i > 0 && ask.Class.Equal(&demand.Asks[i-1].Class) {
			stages[i] = stages[i-1]
		} else if stages[i], err = m.stageFor(a, ask.Class); err != nil {
			return nil, err
		}
	}
	return stages, nil
}

// stageFor finds the stage of a class, or adds one.
func (m *Machine) stageFor(a *app, class store.Class) (*stage, error) {
	if i := slices.IndexFunc(a.stages, func(s *stage) bool { return s.class != nil && s.class.Equal(&class) }); i >= 0 {
		return a.stages[i], nil
	} else if len(a.stages) >= api.MaxStages {
		return nil, api.Invalid("containers", "an application may ask for %d kinds", api.MaxStages)
	}
	s, err := m.newGrantedStage(len(a.stages), class)
	if err == nil {
		err = m.engine.CheckAsk(a.engine, a.askSpec(s))
	}
	if err != nil {
		return nil, err
	}
	a.stages, a.Classes = append(a.stages, s), append(slices.Clip(a.Classes), class)
	m.request(a, s)
	m.engine.SetExcluded(s.ask, m.blacklisted(a))
	m.save(a)
	return s, nil
}

func (m *Machine) newGrantedStage(index int, class store.Class) (*stage, error) {
	size := api.Request{Memory: api.Scalar(strconv.FormatInt(class.Size.MemoryMB, 10) + "MiB"), VCores: &class.Size.VCores, Named: class.Size.Named}
	s, err := m.newStage(index, &api.Stage{Name: api.GrantedStage(index), Tasks: new(0), Resources: size, Label: class.Label})
	s.class, s.State, s.Priority = &class, api.StageRunning, class.Priority
	return s, err
}

func (m *Machine) steer(a *app, stages []*stage, asks []ClassAsk) {
	wants := map[*stage][]schedulers.Want{}
	for i, ask := range asks {
		s, want := stages[i], schedulers.Want{Count: ask.Count, Strict: ask.Strict}
		if strings.HasPrefix(ask.Place, "/") {
			want.Rack = ask.Place
		} else if ask.Place != Anywhere {
			for _, want.Host = range m.hostsCalled(ask.Place) {
				wants[s] = append(wants[s], want)
			}
			continue
		}
		wants[s] = append(wants[s], want)
	}
	for _, s := range a.stages {
		if wants[s] != nil {
			m.engine.Steer(s.ask, wants[s])
		}
	}
}

func (m *Machine) changeBlacklist(a *app, demand *Demand) {
	if len(demand.Shun)+len(demand.Forgive) == 0 {
		return
	} else if a.dialogue.blacklist == nil {
		a.dialogue.blacklist = map[string]bool{}
	}
	for _, name := range demand.Shun {
		a.dialogue.blacklist[name] = true
	}
	for _, name := range demand.Forgive {
		delete(a.dialogue.blacklist, name)
	}
	names := m.blacklisted(a)
	for _, s := range a.stages {
		if s.class != nil {
			m.engine.SetExcluded(s.ask, names)
		}
	}
}

func (m *Machine) blacklisted(a *app) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(a.dialogue.blacklist)) {
		names = append(names, m.hostsCalled(name)...)
	}
	return names
}

// unsteer forgets where an attempt that has ended wanted its containers.
func (m *Machine) unsteer(a *app) {
	for _, s := range a.stages {
		if s.class != nil {
			m.engine.Unsteer(s.ask)
		}
	}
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
