// Package replica keeps the store and the files on several ResourceManagers, with raft, and says which of them leads.
// A single ResourceManager always leads, and writes straight to its store.
package replica

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/blobs"
	"github.com/heddle-rm/heddle/rm/store"
)

// Config is what a ResourceManager needs in order to be a member.
type Config struct {
	Bind netip.Addr
	// TLS is nil on one host, which has no members.
	TLS *tls.Config
	// Expiry is how long the others hear nothing from a leader before they replace it, and it nothing from them before it steps down.
	// No promise rests on it, so members may differ.
	Expiry time.Duration
	// Listen opens the port for members. It is not called for a single ResourceManager.
	Listen func() (net.Listener, Card, error)
}

// Group is this ResourceManager, and the others if there are any.
type Group struct {
	config Config
	ledger *ledger
	files  *blobs.Store
	// member is nil while it is alone.
	member atomic.Pointer[member]
	// changed holds a value when who leads, or who is a member, may have changed.
	changed chan raft.Observation
	// alone is held for reading by a single ResourceManager's commits, and administering by a change to the members.
	alone         sync.RWMutex
	administering sync.Mutex
	chores        sync.WaitGroup
}

// member is a running raft.
type member struct {
	*raft.Raft
	*network
	log    log
	life   context.Context //nolint:containedctx // it ends the member's chores
	retire context.CancelFunc
	// reports has the other members' latest, by address.
	reports atomic.Pointer[map[string]report]
	// filesDue asks for the others' files to be fetched.
	filesDue chan struct{}
}

// New takes over an open store in dir.
func New(dir string, disk *store.Store, files *blobs.Store) (*Group, error) {
	g := &Group{ledger: &ledger{dir: dir, stopping: make(chan struct{})}, files: files, changed: make(chan raft.Observation, 1)}
	return g, g.ledger.adopt(disk)
}

// Start joins the other members, if the store has any.
func (g *Group) Start(config Config) error {
	g.config = config
	setup, err := g.Store().Setup()
	switch {
	case err != nil:
		return err
	case setup.Group != "":
		return g.start(setup.Group, false)
	case wasMember(g.ledger.dir):
		return errors.New("this store is a backup in the directory of a member, and would lead beside the others; stop them all, and run 'heddle init --alone' here")
	}
	return nil
}

// Store is this member's own. It is replaced when the member catches up from a copy.
func (g *Group) Store() *store.Store { return g.ledger.store.Load() }

// TokenChanges rises whenever the stored tokens may have changed.
func (g *Group) TokenChanges() uint64 { return g.ledger.tokenChanges.Load() }

// start founds the group if asked to. The store is marked last, so one whose founding is cut short is still alone.
func (g *Group) start(group string, founding bool) (err error) {
	listener, card, err := g.config.Listen()
	if err != nil {
		return err
	}
	m := &member{filesDue: make(chan struct{}, 1)}
	m.reports.Store(&map[string]report{})
	if m.log, err = openLog(g.ledger.dir, card.server().ID); err != nil {
		return errors.Join(fmt.Errorf("opening the log in %s: %w", logDir(g.ledger.dir), err), listener.Close())
	}
	if founding {
		if err = m.log.reduceTo(card.named(api.MemberName()).server(), g.ledger); err == nil {
			err = g.Store().Commit(&store.Batch{Setup: store.Setup{Group: group}})
		}
	}
	routes := http.NewServeMux()
	m.network = newNetwork(card, group, g.config.TLS, g.config.Bind, listener, routes)
	if err == nil {
		err = markMember(g.ledger.dir)
	}
	if err == nil {
		m.Raft, err = g.startRaft(m)
	}
	if err != nil {
		return errors.Join(err, m.Close(), m.log.entries.Close())
	}
	m.life, m.retire = context.WithCancel(context.Background())
	routes.HandleFunc("GET /report", func(w http.ResponseWriter, _ *http.Request) { reply(w, g.report(m), nil) })
	Files{g}.route(routes, m)
	m.RegisterObserver(raft.NewObserver(g.changed, false, func(o *raft.Observation) bool {
		_, isVote := o.Data.(raft.RequestVoteRequest)
		return !isVote
	}))
	g.member.Store(m)
	g.chores.Go(func() { g.pollOthers(m) })
	g.chores.Go(func() { Files{g}.keepFetching(m) })
	g.stir()
	return nil
}

func (g *Group) startRaft(m *member) (*raft.Raft, error) {
	m.log.config.HeartbeatTimeout, m.log.config.ElectionTimeout, m.log.config.LeaderLeaseTimeout = g.config.Expiry, g.config.Expiry, g.config.Expiry
	latest, err := m.log.snapshots.List()
	// A copy of the leader's store is taken again only if a crash came between its arrival and its use.
	m.log.config.NoSnapshotRestoreOnStart = len(latest) == 0 || latest[0].Size == 0 || latest[0].Index <= g.ledger.applied.Load()
	entries, cacheErr := raft.NewLogCache(256, m.log.entries)
	if err = errors.Join(err, cacheErr); err != nil {
		return nil, err
	}
	transport := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{Stream: m.network, Logger: m.log.config.Logger, MaxPool: 3, Timeout: dialPatience})
	return raft.NewRaft(m.log.config, g.ledger, entries, m.log.entries, m.log.snapshots, courier{transport, g})
}

// found makes a single ResourceManager the first member, which ends its term.
func (g *Group) found() error {
	g.alone.Lock()
	defer g.alone.Unlock()
	if g.member.Load() != nil {
		return nil
	}
	slog.Info("becoming the first of several members")
	if err := os.RemoveAll(logDir(g.ledger.dir)); err != nil {
		return err
	}
	return g.start(rand.Text(), true)
}

func (g *Group) stir() {
	select {
	case g.changed <- raft.Observation{}:
	default:
	}
}

// Close hands the leadership over first, so that the others need not wait to notice.
func (g *Group) Close() (err error) {
	if m := g.member.Load(); m != nil {
		if m.State() == raft.Leader {
			_ = m.LeadershipTransfer().Error() // they will elect one otherwise
		}
		m.retire()
		close(g.ledger.stopping)
		stopped := m.Shutdown()
		_ = m.Close() // so that no call to a member that hangs is waited for
		err = errors.Join(stopped.Error(), m.log.entries.Close())
		g.chores.Wait()
	}
	return errors.Join(err, g.Store().Close())
}

// Secede makes the stopped member in dir a single ResourceManager, with all that its log holds.
func Secede(dir string, disk *store.Store) (err error) {
	state := &ledger{dir: dir, stopping: make(chan struct{})}
	close(state.stopping)
	defer func() { err = errors.Join(err, state.store.Load().Close()) }()
	setup, err := disk.Setup()
	switch err = errors.Join(err, state.adopt(disk)); {
	case err != nil:
		return err
	case setup.Group == "" && wasMember(dir): // a backup has been restored
		return os.RemoveAll(logDir(dir))
	case state.applied.Load() == 0:
		return errors.New("this ResourceManager has never been a member that held the cluster's data")
	}
	self := Card{Address: "self"}.server()
	entries, err := openLog(dir, self.ID)
	if err != nil {
		return err
	} else if err := errors.Join(entries.reduceTo(self, state), entries.entries.Close()); err != nil {
		return err
	} else if err := state.store.Load().Secede(time.Now()); err != nil {
		return err
	}
	return os.RemoveAll(logDir(dir))
}
