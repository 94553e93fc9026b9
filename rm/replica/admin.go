package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"github.com/heddle-rm/heddle/api"
)

const mostMembers = 7

// administer makes one change at a time, and lists the members after it.
func (g *Group) administer(change func(*member) error) ([]api.Member, error) {
	m := g.member.Load()
	if m == nil {
		return nil, api.Errorf(api.CodeConflict, "this ResourceManager is the only one; run 'heddle init --join' on another host first")
	} else if !g.administering.TryLock() {
		return nil, api.Errorf(api.CodeConflict, "another change to the members is under way")
	}
	defer g.administering.Unlock()
	err := change(m)
	if errors.Is(err, raft.ErrLeadershipLost) {
		err = api.Errorf(api.CodeConflict, "the leadership changed meanwhile, and the change may have been made; see 'rmadmin members list'")
	} else if errors.Is(err, raft.ErrNotLeader) || errors.Is(err, raft.ErrLeadershipTransferInProgress) {
		err = api.Errorf(api.CodeUnavailable, "%v", errDeposed)
	}
	g.poll(m)
	return g.List(), err
}

func checkAddress(address string) error {
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(address, "/") {
		return api.Invalid("member", "%q is not a host and its rm.member-port, such as rm2.example:8034", address)
	}
	return nil
}

// nameFor gives one that joins again after losing its disk the name that it had, unless a lower one is free.
func (g *Group) nameFor(address string) string {
	var taken []string
	for _, card := range g.Cards() {
		if card.Address == address {
			return card.Name
		}
		taken = append(taken, card.Name)
	}
	return api.MemberName(taken...)
}

// Enrol prepares for a member with an empty disk at an address, and returns the group's name.
// One that is listed there is removed, since it has forgotten how it voted and what it stored.
func (g *Group) Enrol(address string) (group string, err error) {
	if err := checkAddress(address); err != nil {
		return "", err
	} else if err := g.found(); err != nil {
		return "", err
	}
	m := g.member.Load()
	if !slices.Contains(m.others(), address) && address != m.card.Address {
		return m.group, nil
	} else if address == m.card.Address || g.askReport(m.life, m, address).fault == nil {
		return "", api.Errorf(api.CodeConflict, "the member at %s is running; give the new one another --host or rm.member-port", address)
	}
	_, err = g.Remove(m.life, address)
	return m.group, err
}

// Add gives a member its vote only once it has the store and the files, so the quorum is never the weaker for it.
func (g *Group) Add(ctx context.Context, address string) ([]api.Member, error) {
	if err := checkAddress(address); err != nil {
		return nil, err
	}
	return g.administer(func(m *member) error {
		err := g.add(ctx, m, address)
		if err != nil && (ctx.Err() != nil || m.State() != raft.Leader || errors.Is(err, raft.ErrLeadershipLost)) {
			return api.Errorf(api.CodeUnavailable, "the leadership changed while %s was being added; add it again", address)
		}
		return err
	})
}

// add may be repeated from any point.
func (g *Group) add(ctx context.Context, m *member, address string) error {
	r := g.askReport(ctx, m, address)
	for tries := 1; errors.Is(r.fault, context.DeadlineExceeded) && tries < 5; tries++ { // one that has just started may be slow
		r = g.askReport(ctx, m, address)
	}
	if r.fault != nil {
		return api.Errorf(api.CodeConflict, "no member answers at %s: %v; give its rm.member-port, after 'heddle init --join' and starting heddle-rm there", address, r.fault)
	}
	card := parseCard(raft.ServerAddress(r.Card))
	server := card.named(g.nameFor(card.Address)).server()
	if listed, err := m.find(card.Address); err == nil && listed.Suffrage == raft.Voter {
		return nil
	} else if err != nil && len(m.servers()) >= mostMembers {
		return api.Errorf(api.CodeConflict, "there may be %d members", mostMembers)
	} else if err := m.AddNonvoter(server.ID, server.Address, 0, commitPatience).Error(); err != nil {
		return err
	}
	if err := g.awaitCatchUp(ctx, m, card.Address); err != nil {
		return api.Errorf(api.CodeConflict, "%s has not caught up, and so has no vote: %v; add it again, or remove it", card.Address, err)
	}
	return m.AddVoter(server.ID, server.Address, 0, commitPatience).Error()
}

func (g *Group) awaitCatchUp(ctx context.Context, m *member, address string) error {
	const mostMisses = 10
	goal, misses := max(g.ledger.applied.Load(), 1), 0
	for ticks := time.Tick(50 * time.Millisecond); ; <-ticks {
		r := g.askReport(ctx, m, address)
		if misses++; r.fault == nil {
			misses = 0
		}
		switch {
		case m.State() != raft.Leader:
			return errDeposed
		case misses > mostMisses:
			return cmp.Or(ctx.Err(), r.fault)
		case r.Applied >= goal:
			return Files{g}.haveFetch(ctx, m, address, time.Time{})
		}
	}
}

// Remove refuses to leave too few members that answer.
func (g *Group) Remove(ctx context.Context, name string) ([]api.Member, error) {
	return g.administer(func(m *member) error {
		server, err := m.find(name)
		if err != nil {
			return err
		}
		g.poll(m)
		voters, answering := 0, []string{}
		for _, other := range m.servers() {
			if other.ID != server.ID && other.Suffrage == raft.Voter {
				if voters++; g.reportOf(m, other).fault == nil {
					answering = append(answering, string(other.ID))
				}
			}
		}
		if len(answering) <= voters/2 {
			return api.Errorf(api.CodeConflict, "without %s, only %d of %d members would answer, which is no majority", server.ID, len(answering), voters)
		}
		for _, address := range answering {
			if err := (Files{g}).haveFetch(ctx, m, address, time.Time{}); err != nil {
				return fmt.Errorf("%s could not fetch the files of the others: %w", address, err)
			}
		}
		return m.RemoveServer(server.ID, 0, commitPatience).Error()
	})
}

// Failover hands the leadership to the member that is named, or else to whichever is furthest along.
func (g *Group) Failover(name string) ([]api.Member, error) {
	return g.administer(func(m *member) error {
		transfer := m.LeadershipTransfer
		if name != "" {
			server, err := m.find(name)
			if err != nil || string(server.ID) == m.card.Address {
				return err
			} else if fault := g.askReport(m.life, m, string(server.ID)).fault; fault != nil || server.Suffrage != raft.Voter {
				return api.Errorf(api.CodeConflict, "%s cannot lead: %v", server.ID, cmp.Or(fault, errors.New("it has no vote yet")))
			}
			transfer = func() raft.Future { return m.LeadershipTransferToServer(server.ID, server.Address) }
		}
		if err := transfer().Error(); err != nil {
			return api.Errorf(api.CodeConflict, "no other member took over: %v", err)
		}
		for ticks, end := time.Tick(10*time.Millisecond), time.Now().Add(commitPatience); g.LeaderURL() == "" && time.Now().Before(end); {
			<-ticks
		}
		return nil
	})
}
