package machine

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/schedulers"
	_ "github.com/heddle-rm/heddle/schedulers/fifo"
)

type testLink struct{ id int }

func (testLink) Send(*nodepb.Command) {}
func (testLink) Close(error)          {}

const hugeNodes, hugeSlots = 100, 300

// hugeJob fills a cluster with one job, and returns the launches.
func hugeJob(t *testing.T) (m *Machine, id api.AppID, commands []Dispatch) {
	driver, err := schedulers.Lookup("fifo")
	if err == nil {
		m, err = New(&store.Snapshot{}, driver.Default(schedulers.Options{}), Config{NodeExpiry: time.Second}, time.Unix(0, 0))
	}
	if err != nil {
		t.Fatal(err)
	}
	for i := range hugeNodes {
		m.Register(testLink{i}, &nodepb.Beat{Registration: &nodepb.Registration{Id: fmt.Sprint(i), MemoryMb: 1 << 30, Vcores: hugeSlots}})
	}
	if id, err = m.Submit(Submission{Caller: auth.Caller{User: "ana"}, Job: &api.Job{Stages: []api.Stage{{Command: api.Command{"work"}, Tasks: new(hugeNodes * hugeSlots)}}}}); err != nil {
		t.Fatal(err)
	}
	for m.Place() {
		continue
	}
	return m, id, m.Take().Commands
}

func TestAHugeJobIsKilledInBoundedSteps(t *testing.T) {
	m, id, _ := hugeJob(t)
	if err := m.Kill(auth.Caller{User: "ana", Role: api.RoleUser}, id); err != nil {
		t.Fatal(err)
	}
	killed := map[uint32]bool{}
	for more := true; more; {
		more = m.Place()
		before := len(killed)
		for _, dispatch := range m.Take().Commands {
			if len(dispatch.Command.Kill) != hugeSlots {
				t.Fatalf("a node was told of %d of its containers", len(dispatch.Command.Kill))
			}
			for _, kill := range dispatch.Command.Kill {
				killed[kill.Id.Seq] = true
			}
		}
		if len(killed)-before > 2*placementsPerRound {
			t.Fatalf("one round killed %d", len(killed)-before)
		}
	}
	if len(killed) != hugeNodes*hugeSlots {
		t.Errorf("%d containers were killed", len(killed))
	}
}

func TestNodesThatExpireTogetherAreLostInBoundedSteps(t *testing.T) {
	m, _, _ := hugeJob(t)
	var lost []int
	for tick := range time.Duration(10) {
		m.Tick(time.Unix(0, 0).Add(tick * TickInterval))
		lost = append(lost, m.Cluster().Nodes[api.NodeLost])
	}
	if lost = slices.Compact(lost); len(lost) < 3 || lost[len(lost)-1] != hugeNodes || len(m.Audit().Faults) > 0 {
		t.Errorf("the lost nodes were %v, and the audit found %q", lost, m.Audit().Faults)
	}
}

func TestBeatsAreSpacedOnlyWhileContainersEndFast(t *testing.T) {
	m, _, commands := hugeJob(t)
	m.config.NodeExpiry = time.Hour
	gapAt := func(now time.Duration) uint32 {
		m.Tick(time.Unix(0, 0).Add(now))
		m.Take()
		m.Beat(testLink{0}, &nodepb.Beat{Report: &nodepb.Report{Exits: []*nodepb.Exit{{Id: &nodepb.ContainerID{}}}}})
		return m.Take().Commands[0].Command.BeatGapMs
	}
	for _, dispatch := range commands {
		for _, launch := range dispatch.Command.Launch {
			m.Beat(dispatch.Link, &nodepb.Beat{Report: &nodepb.Report{Exits: []*nodepb.Exit{{Id: launch.Id}}}})
		}
	}
	if busy, quiet := gapAt(time.Second), gapAt(time.Minute); busy != hugeNodes/10 || quiet != 0 {
		t.Errorf("the gap is %d ms when busy, and %d when quiet", busy, quiet)
	}
}
