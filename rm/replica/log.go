package replica

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	bolt "go.etcd.io/bbolt"
)

// entriesKept is how far a member may fall behind before it needs a copy of the store.
const entriesKept = 8192

// log is raft's own files, in a directory beside the store.
type log struct {
	entries   *raftboltdb.BoltStore
	snapshots raft.SnapshotStore
	config    *raft.Config
}

func logDir(dir string) string { return filepath.Join(dir, "raft") }

// markMember leaves a sign that outlasts the store, which a backup may replace.
func markMember(dir string) error {
	return os.WriteFile(filepath.Join(logDir(dir), "member"), nil, 0o600)
}

func wasMember(dir string) bool {
	_, err := os.Stat(filepath.Join(logDir(dir), "member"))
	return err == nil
}

func openLog(dir string, id raft.ServerID) (l log, err error) {
	l.config = raft.DefaultConfig()
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(&logSink{said: map[string]time.Time{}})
	l.config.LocalID, l.config.Logger = id, logger
	l.config.SnapshotInterval, l.config.SnapshotThreshold, l.config.TrailingLogs = 2*time.Second, entriesKept/16, entriesKept
	l.config.ShutdownOnRemove, l.config.NoLegacyTelemetry = false, true
	if err := os.MkdirAll(logDir(dir), 0o700); err != nil {
		return l, err
	}
	if l.snapshots, err = raft.NewFileSnapshotStoreWithLogger(logDir(dir), 1, logger); err == nil {
		l.entries, err = raftboltdb.New(raftboltdb.Options{Path: filepath.Join(logDir(dir), "log.db"),
			BoltOptions: &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType, NoFreelistSync: true, InitialMmapSize: 1 << 30}})
	}
	return l, err
}

// reduceTo applies the whole log, empties it, and leaves one member. Whoever joins after that must start from a copy of the store.
func (l log) reduceTo(only raft.Server, state *ledger) error {
	_, transport := raft.NewInmemTransport("")
	members := raft.Configuration{Servers: []raft.Server{only}}
	err := raft.BootstrapCluster(l.config, l.entries, l.entries, l.snapshots, transport, members)
	if err == nil || errors.Is(err, raft.ErrCantBootstrap) {
		err = raft.RecoverCluster(l.config, state, l.entries, l.entries, l.snapshots, transport, members)
	}
	return errors.Join(err, state.gap)
}

// logSink passes on raft's warnings, of which each comes at most twice a minute. Raft repeats them for as long as a member is away.
type logSink struct {
	mu   sync.Mutex
	said map[string]time.Time
}

func (s *logSink) Accept(_ string, level hclog.Level, message string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if level < hclog.Warn || time.Since(s.said[message]) < 30*time.Second {
		slog.Debug("raft: "+message, args...)
		return
	}
	s.said[message] = time.Now()
	slog.Warn("raft: "+message, args...)
}
