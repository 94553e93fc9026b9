package machine

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
)

// New returns a machine that carries on from a snapshot. Containers that were
// running count as running until their nodes report or are lost.
func New(snapshot *store.Snapshot, policy schedulers.Policy, config Config, now time.Time) (*Machine, error) {
	m := &Machine{
		config: config, engine: schedulers.New(policy, config.Options), meta: snapshot.Meta,
		now: now, lastChores: now, lastPrune: now,
		apps: map[uint32]*app{}, nodes: map[string]*node{}, nodesByNumber: map[nodeNumber]*node{}, links: map[Link]*node{},
		tickets: newTickets(snapshot.Tickets), appCounts: map[api.AppState]int{}, appsByUser: map[string]int{},
		cooling: map[uint32]struct{}{}, hostsByName: map[string][]string{}, tallies: map[string]*api.Tally{}, anySilent: true,
	}
	m.engine.Tick(now)
	if m.meta.Epoch++; config.Shared {
		m.epochStored = true
		m.saveMeta()
	}
	for _, row := range snapshot.Nodes {
		if n := m.addNode(row); row.Gone == "" {
			m.enlist(n)
		}
	}
	apps, err := m.replay(snapshot.Apps)
	if err != nil {
		return nil, err
	}
	var started, waiting []*app
	for _, a := range apps {
		if a.State == api.StateRunning {
			started = append(started, a)
		} else {
			waiting = append(waiting, a)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *app) int { return int(b.Priority) - int(a.Priority) })
	for _, a := range slices.Concat(started, waiting) {
		m.restore(a)
	}
	return m, nil
}

// replay uses every core, since an app's records touch nothing but that app.
func (m *Machine) replay(stored []store.LiveApp) ([]*app, error) {
	apps, workers := make([]*app, len(stored)), runtime.GOMAXPROCS(0)
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() (err error) {
			for i := worker; i < len(stored); i += workers {
				if apps[i], err = m.replayApp(&stored[i]); err != nil {
					return fmt.Errorf("restoring %s: %w", stored[i].ID, err)
				}
			}
			return nil
		})
	}
	return apps, group.Wait()
}

func (m *Machine) replayApp(stored *store.LiveApp) (*app, error) {
	a, err := m.newApp(stored.App, stored.Spec)
	if err != nil {
		return nil, err
	}
	// Runs that have ended may have been on nodes that are gone.
	unlisted := map[uint32]string{}
	err = stored.Runs(func(record *storepb.Run) {
		var at berth
		if record.State == storepb.Run_RUNNING {
			if n := m.nodes[record.Node]; n != nil && n.engine != nil {
				at.node = n.number
			} else {
				unlisted[record.Container] = record.Node
			}
		}
		a.apply(record, at)
	})
	for _, r := range a.running {
		if r.node == 0 && err == nil {
			err = fmt.Errorf("it runs on node %s, which the store does not list", unlisted[r.Container])
		}
	}
	return a, err
}

func (m *Machine) restore(a *app) {
	a.engine = m.engine.Restore(a.engineSpec(), a.Queue, a.State == api.StateRunning)
	m.list(a)
	for _, s := range a.stages {
		m.request(a, s)
	}
	for r := range a.runs() {
		n := m.nodeOf(r)
		r.berth = moor(r.Container, n, m.engine.Adopt(a.stages[r.Stage].ask, n.engine))
		if a.running[r.Container] = r; a.isMaster(a.stages[r.Stage]) {
			a.MasterAddress = n.Address
		}
	}
	if m.endOrphans(a); a.Attempt != nil && a.Attempt.Number == a.dialogue.attempt {
		a.dialogue.deadline = m.now.Add(m.config.MasterExpiry)
	}
	if a.Killing {
		m.killRuns(a)
	}
	m.requestAll(a)
}
