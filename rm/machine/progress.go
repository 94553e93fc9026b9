package machine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
)

// advance asks for what the app's stirred stages need, and ends the app when that is nothing.
func (m *Machine) advance(a *app) {
	for _, s := range a.stirred {
		m.request(a, s)
	}
	if a.stirred = a.stirred[:0]; !a.over() {
		return
	}
	m.appCounts[a.State]--
	a.conclude(m.stamp())
	m.appCounts[a.State]++
	m.noteEnd(a)
	m.save(a)
	m.engine.Remove(a.engine)
	delete(m.apps, a.ID.Seq)
	if m.appsByUser[a.User]--; m.appsByUser[a.User] == 0 {
		delete(m.appsByUser, a.User)
	}
	i := m.appIndex(a.ID.Seq)
	m.appOrder = slices.Delete(m.appOrder, i, i+1)
}

func (m *Machine) request(a *app, s *stage) {
	if s.State != api.StageRunning {
		if s.ask != nil {
			m.engine.DropAsk(s.ask)
			s.ask = nil
		}
		return
	}
	if s.ask == nil {
		s.ask = m.engine.NewAsk(a.engine, a.askSpec(s))
		s.ask.Tag = s.index
	}
	nowMs := m.now.UnixMilli()
	s.repeats.release(nowMs)
	wanted := s.wanted(nowMs)
	// What a master asked for lapses while there is no master.
	if a.Killing || s.index > 0 && a.isMaster(a.stages[0]) && a.stages[0].Tasks.Running == 0 {
		wanted = 0
	}
	m.engine.Shun(s.ask, s.repeats.nodesToShun())
	m.engine.SetCount(s.ask, wanted)
	if s.coolsUntil(nowMs) != 0 {
		m.cooling[a.ID.Seq] = struct{}{}
	}
	if s.round.broken && !a.Killing {
		m.killGang(a, s)
	}
}

// requestAll looks at every stage again.
func (m *Machine) requestAll(a *app) {
	a.stirred = append(a.stirred[:0], a.stages...)
	m.advance(a)
}

// killGang ends the other members' containers.
func (m *Machine) killGang(a *app, s *stage) {
	for r := range a.runs() {
		if int(r.Stage) == s.index {
			m.stop(a, r, &nodepb.Kill{Ending: nodepb.Ending_KILLED, Message: "another member of its gang ended"})
		}
	}
}

// dying is a killed app, and the nodes that have not been told.
type dying struct {
	*app
	untold []*node
}

// killRuns ends an app's containers: most apps' at once, and a huge one's over the next rounds.
func (m *Machine) killRuns(a *app) {
	if len(a.running) > placementsPerRound {
		m.dying = append(m.dying, dying{a, slices.Clone(m.nodeOrder)})
		return
	}
	for r := range a.runs() {
		m.stopKilled(a, r)
	}
}

// tellNextNodes goes node by node, so that each gets one command and not one for each container.
func (m *Machine) tellNextNodes() {
	d := &m.dying[0]
	for seen := 0; seen < placementsPerRound && len(d.untold) > 0; d.untold = d.untold[1:] {
		if n := d.untold[0].engine; n != nil {
			seen += n.Count()
			for c := range m.engine.ContainersOn(n) {
				if c.Ask.App == d.engine {
					m.stopKilled(d.app, d.running[c.Tag])
				}
			}
		}
	}
	if len(d.untold) == 0 {
		m.dying = slices.Delete(m.dying, 0, 1)
	}
}

func (m *Machine) stopKilled(a *app, r run) {
	m.stop(a, r, &nodepb.Kill{Ending: nodepb.Ending_KILLED, Message: a.Diagnostics})
}

// stop has a container ended. A node that is not connected is told when it reports.
func (m *Machine) stop(a *app, r run, kill *nodepb.Kill) {
	if a.kills[r.Container] != nil {
		return
	} else if a.kills == nil {
		a.kills = map[uint32]*nodepb.Kill{}
	}
	kill.Id, a.kills[r.Container] = m.wireID(r), kill
	if n := m.nodeOf(r); n.link != nil {
		m.sendKill(n, kill)
	}
}

func (m *Machine) sendKill(n *node, kill *nodepb.Kill) {
	command := m.commandFor(n, idBytes+len(kill.Message))
	command.Kill = append(command.Kill, kill)
}

// kill begins the end of an app.
func (m *Machine) kill(a *app, diagnostics string) {
	if !a.Killing {
		a.Killing, a.Diagnostics = true, diagnostics
		m.save(a)
		m.killRuns(a)
		m.requestAll(a)
	}
}

// checkTimers ends back-offs and lifetimes.
func (m *Machine) checkTimers() {
	cooling := slices.Sorted(maps.Keys(m.cooling))
	clear(m.cooling)
	for _, seq := range cooling {
		if a := m.apps[seq]; a != nil {
			m.requestAll(a)
		}
	}
	for _, a := range slices.Backward(m.appOrder) { // backwards, since an app may leave the list
		if a.Deadline.IsZero() || !m.now.After(a.Deadline) {
			m.checkMaster(a)
		} else if lifetime := a.Deadline.Sub(a.Submitted); lifetime == a.engine.Lifetime() {
			m.kill(a, fmt.Sprintf("killed after %s, the lifetime that its queue allows", lifetime))
		} else {
			m.kill(a, fmt.Sprintf("killed after %s, the lifetime that it was given", lifetime))
		}
	}
}

func (m *Machine) preempt() {
	graceMs := m.config.Options.PreemptionGrace.Milliseconds()
	for _, victim := range m.engine.Preempt() {
		loser, r := m.runOf(victim.Container)
		if loser.stages[r.Stage].class != nil {
			loser.dialogue.doomed = append(loser.dialogue.doomed, r)
		}
		winner := m.apps[victim.For.Seq]
		m.notePreemption(loser, winner, r)
		m.stop(loser, r, &nodepb.Kill{Ending: nodepb.Ending_PREEMPTED, GraceMs: &graceMs,
			Message: fmt.Sprintf("preempted by scheduler, to make room for %s in queue %s", winner.ID, winner.Queue)})
	}
}
