package store

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"maps"
	"slices"
	"sync"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/rm/store/storepb"
)

const (
	// checkpointAfter bounds the runs in the journal, and so the work of opening the store.
	checkpointAfter = 20_000
	// runBytes is about the size of a run, so that a large one counts as several.
	runBytes = 200
	// appsPerCheckpointStep bounds how long a checkpoint keeps a commit waiting.
	appsPerCheckpointStep = 200
)

// journal holds the latest runs. A commit appends all of its runs as one entry,
// which costs far less than a key for each. A checkpoint later sorts them by app.
type journal struct {
	db   file
	due  chan struct{}
	done chan struct{}
	// checkpointing lets one checkpoint run at a time.
	checkpointing sync.Mutex

	mu sync.Mutex
	// recent holds, by app, exactly the durable runs that no checkpoint has taken.
	recent    map[uint32][]*storepb.Run
	count     int
	lastEntry uint64
}

func openJournal(db file) (*journal, error) {
	j := &journal{db: db, due: make(chan struct{}, 1), done: make(chan struct{}), recent: map[uint32][]*storepb.Run{}}
	err := db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(journalBucket).ForEach(func(key, value []byte) error {
			var entry storepb.Runs
			if err := proto.Unmarshal(value, &entry); err != nil {
				return damaged(err)
			}
			// A checkpoint that was cut short has taken some apps' runs already.
			j.remember(binary.BigEndian.Uint64(key), slices.DeleteFunc(entry.Runs, func(run *storepb.Run) bool {
				return j.recent[run.App] == nil && pieceWith(tx, run.App, run.Index) != nil
			}))
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(j.done)
		for range j.due {
			if err := j.checkpoint(); err != nil {
				slog.Error("the checkpoint failed, so the journal keeps growing", "cause", err)
			}
		}
	}()
	return j, nil
}

func (j *journal) close() {
	close(j.due)
	<-j.done
}

func appendEntry(tx *bolt.Tx, runs []*storepb.Run) (uint64, error) {
	if len(runs) == 0 {
		return 0, nil
	}
	bucket := ascending(tx, journalBucket)
	entry, err := bucket.NextSequence()
	if err != nil {
		return 0, err
	}
	return entry, putRuns(bucket, binary.BigEndian.AppendUint64(nil, entry), runs)
}

func putRuns(bucket *bolt.Bucket, key []byte, runs []*storepb.Run) error {
	value, err := proto.Marshal(&storepb.Runs{Runs: runs})
	if err != nil {
		return err
	}
	return bucket.Put(key, value)
}

func (j *journal) remember(entry uint64, runs []*storepb.Run) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, run := range runs {
		j.recent[run.App] = append(j.recent[run.App], run)
		j.count += 1 + len(run.StderrTail)/runBytes
	}
	j.lastEntry = entry
	if j.count >= checkpointAfter {
		j.count = 0
		select {
		case j.due <- struct{}{}:
		default:
		}
	}
}

func (j *journal) checkpoint() error {
	j.checkpointing.Lock()
	defer j.checkpointing.Unlock()
	j.mu.Lock()
	taken, lastEntry := maps.Clone(j.recent), j.lastEntry
	j.mu.Unlock()
	for apps := range slices.Chunk(slices.Sorted(maps.Keys(taken)), appsPerCheckpointStep) {
		if err := j.db.Update(func(tx *bolt.Tx) error { return putPieces(tx, apps, taken) }); err != nil {
			return err
		}
		j.forget(apps, taken)
	}
	return j.db.Update(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(journalBucket)
		first, _ := bucket.Cursor().First()
		if first == nil {
			return nil
		}
		for entry := binary.BigEndian.Uint64(first); entry <= lastEntry; entry++ {
			if err := bucket.Delete(binary.BigEndian.AppendUint64(nil, entry)); err != nil {
				return err
			}
		}
		return nil
	})
}

func putPieces(tx *bolt.Tx, apps []uint32, runs map[uint32][]*storepb.Run) error {
	for _, app := range apps {
		piece := runs[app]
		if err := putRuns(tx.Bucket(runsBucket), pieceKey(app, piece[len(piece)-1].Index+1), piece); err != nil {
			return err
		}
	}
	return nil
}

func (j *journal) forget(apps []uint32, taken map[uint32][]*storepb.Run) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, app := range apps {
		if j.recent[app] = slices.Clone(j.recent[app][len(taken[app]):]); len(j.recent[app]) == 0 {
			delete(j.recent, app)
		}
	}
}

func pieceKey(app uint32, end uint64) []byte { return binary.BigEndian.AppendUint64(appKey(app), end) }

// pieceWith returns the checkpointed piece that holds the app's run of that index, or nil.
func pieceWith(tx *bolt.Tx, app uint32, index uint64) []byte {
	key, value := tx.Bucket(runsBucket).Cursor().Seek(pieceKey(app, index+1))
	if !bytes.HasPrefix(key, appKey(app)) {
		return nil
	}
	return value
}

// Runs visits an application's records in order from an index, and returns the index after the last.
func (s *Store) Runs(app uint32, next uint64, visit func(*storepb.Run)) (uint64, error) {
	// Taken first: a run leaves memory only after it is in a piece.
	s.journal.mu.Lock()
	recent := s.journal.recent[app]
	s.journal.mu.Unlock()
	advance := func(runs []*storepb.Run) {
		for _, run := range runs[min(next-runs[0].Index, uint64(len(runs))):] {
			visit(run)
			next++
		}
	}
	for len(recent) == 0 || next < recent[0].Index {
		var piece storepb.Runs
		err := s.db.View(func(tx *bolt.Tx) error { return proto.Unmarshal(pieceWith(tx, app, next), &piece) })
		if err != nil || len(piece.Runs) == 0 {
			return next, err
		}
		advance(piece.Runs)
	}
	advance(recent)
	return next, nil
}
