package replica

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/blobs"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// ledger applies the log to this member's store. The store is durable and knows how far it has got,
// so it is its own snapshot, and an entry that comes again is skipped.
type ledger struct {
	dir     string
	store   atomic.Pointer[store.Store]
	applied atomic.Uint64
	// tokenChanges rises whenever the stored tokens may have changed.
	tokenChanges atomic.Uint64
	// stopping ends the tries to store an entry. After one has been given up, no later one may be stored.
	stopping chan struct{}
	gap      error
	// stuck is set while the store takes no writes.
	stuck atomic.Bool
}

var errStaleEntry = errors.New("the leadership changed meanwhile")

func (l *ledger) adopt(disk *store.Store) error {
	applied, err := disk.Applied()
	l.store.Store(disk)
	l.applied.Store(applied)
	l.tokenChanges.Add(1)
	return err
}

func (l *ledger) Apply(entry *raft.Log) any { return l.ApplyBatch([]*raft.Log{entry})[0] }

// ApplyBatch answers each entry with nil or an error.
func (l *ledger) ApplyBatch(entries []*raft.Log) []any {
	answers, changes, last := make([]any, len(entries)), []*storepb.Change{}, uint64(0)
	for i, entry := range entries {
		if entry.Type != raft.LogCommand || entry.Index <= l.applied.Load() {
			continue
		}
		change := &storepb.Change{}
		if err := change.UnmarshalVT(entry.Data); err != nil && l.gap == nil {
			l.gap = fmt.Errorf("entry %d of the log is damaged: %w", entry.Index, err)
			slog.Error("this member can store nothing more; empty its disk and add it again", "cause", l.gap)
		} else if change.Term != entry.Term {
			// Its state machine is from an earlier leadership of the same member, and has missed what came between.
			answers[i] = errStaleEntry
		} else {
			changes, last = append(changes, change), entry.Index
		}
	}
	if len(changes) > 0 && l.gap == nil {
		l.gap = l.persist(last, changes)
	}
	for i := 0; i < len(answers) && l.gap != nil; i++ {
		answers[i] = l.gap
		l.stuck.Store(true)
	}
	return answers
}

// persist keeps trying, since what a quorum has agreed on cannot be refused.
func (l *ledger) persist(index uint64, changes []*storepb.Change) error {
	for {
		err := l.store.Load().Apply(index, changes...)
		if wasStuck := l.stuck.Swap(err != nil); err == nil {
			if l.applied.Store(index); slices.ContainsFunc(changes, store.ChangesTokens) {
				l.tokenChanges.Add(1)
			}
			return nil
		} else if !wasStuck {
			slog.Error("cannot write the store; this member falls behind until it can", "cause", err)
		}
		select {
		case <-time.After(time.Second):
		case <-l.stopping:
			return err
		}
	}
}

// Snapshot only lets the log be cut.
func (l *ledger) Snapshot() (raft.FSMSnapshot, error) { return mark{}, l.gap }

type mark struct{}

func (mark) Persist(raft.SnapshotSink) error { return nil }
func (mark) Release()                        {}

// Restore replaces the store with the leader's. A mark leaves it as it is.
func (l *ledger) Restore(snapshot io.ReadCloser) error {
	content := bufio.NewReader(snapshot)
	if _, err := content.Peek(1); errors.Is(err, io.EOF) {
		return nil
	}
	slog.Info("taking a copy of the leader's store")
	if err := auth.ReplaceSecret(filepath.Join(l.dir, store.FileName), func(file io.Writer) error { _, err := io.Copy(file, content); return err }); err != nil {
		return err
	}
	// From here on, what is written to the old store would be lost.
	err := blobs.SyncDirs(l.dir)
	var disk *store.Store
	if err == nil {
		disk, err = store.Open(l.dir, time.Now())
	}
	if l.gap = err; err != nil {
		return err
	}
	old := l.store.Load()
	return errors.Join(l.adopt(disk), old.Close())
}
