package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-rm/heddle/rm/store/storepb"
)

const (
	// A checkpoint is due once the journal has pieceBytes for each application in it, since tiny pieces cost as much
	// to write as full ones. The bounds are those of the work of opening the store.
	pieceBytes, fewestJournalBytes, mostJournalBytes = 3 << 10, 1 << 20, 32 << 20
	// appsPerCheckpointStep bounds how long a checkpoint keeps a commit waiting.
	appsPerCheckpointStep = 100
)

// tail is the latest runs of one application, from index first up to end. They stay encoded, which spares the
// garbage collector, and since encoded lists can be joined and split, the bytes are those of a piece.
type tail struct {
	first, end uint64
	runs       []byte
}

// journal holds the latest runs. A commit appends all of its runs as one entry,
// which costs far less than a key for each. A checkpoint later sorts them by app.
type journal struct {
	db                 file
	due, closing, done chan struct{}
	// checkpointing lets one checkpoint run at a time.
	checkpointing sync.Mutex

	mu sync.Mutex
	// recent holds, by app, exactly the durable runs that no checkpoint has taken.
	recent map[uint32]*tail
	// bytes counts what has come since a checkpoint was last due.
	bytes     int
	lastEntry uint64
}

func openJournal(db file) (*journal, error) {
	j := &journal{db: db, due: make(chan struct{}, 1), closing: make(chan struct{}), done: make(chan struct{}), recent: map[uint32]*tail{}}
	err := db.View(func(tx *bolt.Tx) error {
		return eachBulk(tx.Bucket(journalBucket), func(key, runs []byte) error {
			// A checkpoint that was cut short has taken some apps' runs already.
			return j.remember(binary.BigEndian.Uint64(key), runs, func(app uint32, index uint64) bool { return pieceWith(tx, app, index) != nil })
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
	close(j.closing)
	close(j.due)
	<-j.done
}

func appendEntry(tx *bolt.Tx, runs []byte) (uint64, error) {
	if len(runs) == 0 {
		return 0, nil
	}
	bucket := ascending(tx, journalBucket)
	entry, err := bucket.NextSequence()
	if err != nil {
		return 0, err
	}
	return entry, putBulk(bucket, entryKey(entry), runs)
}

func entryKey(entry uint64) []byte { return binary.BigEndian.AppendUint64(nil, entry) }

// has reports whether readers see an entry. They do after a commit that failed only in syncing bbolt's header.
func (j *journal) has(entry uint64) (has bool) {
	err := j.db.View(func(tx *bolt.Tx) error { has = tx.Bucket(journalBucket).Sequence() >= entry; return nil })
	return has && err == nil
}

func (j *journal) remember(entry uint64, runs []byte, taken func(app uint32, index uint64) bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	err := storepb.Split(runs, func(app uint32, index uint64, run []byte) {
		t := j.recent[app]
		if t == nil {
			if taken != nil && taken(app, index) {
				return
			}
			t = &tail{first: index}
			j.recent[app] = t
		}
		if len(t.runs)+len(run) > cap(t.runs) {
			t.runs = slices.Grow(t.runs, 2*len(t.runs)+len(run)) // append would grow it in smaller steps
		}
		t.runs, t.end = append(t.runs, run...), index+1
	})
	if err != nil {
		return damaged(err)
	}
	if j.lastEntry, j.bytes = entry, j.bytes+len(runs); j.bytes >= min(max(pieceBytes*len(j.recent), fewestJournalBytes), mostJournalBytes) {
		j.bytes = 0
		select {
		case j.due <- struct{}{}:
		default:
		}
	}
	return nil
}

func (j *journal) checkpoint() error {
	j.checkpointing.Lock()
	defer j.checkpointing.Unlock()
	j.mu.Lock()
	taken, lastEntry := make(map[uint32]tail, len(j.recent)), j.lastEntry
	for app, t := range j.recent {
		taken[app] = *t
	}
	j.mu.Unlock()
	for apps := range slices.Chunk(slices.Sorted(maps.Keys(taken)), appsPerCheckpointStep) {
		began := time.Now()
		if err := j.db.Update(func(tx *bolt.Tx) error { return putPieces(tx, apps, taken) }); err != nil {
			return err
		}
		j.forget(apps, taken)
		j.rest(time.Since(began))
	}
	return j.db.Update(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(journalBucket)
		first, _ := bucket.Cursor().First()
		if first == nil {
			return nil
		}
		for entry := binary.BigEndian.Uint64(first); entry <= lastEntry; entry++ {
			if err := deleteBulk(bucket, entryKey(entry)); err != nil {
				return err
			}
		}
		return nil
	})
}

// rest spreads a checkpoint out, unless the next is due already. In one burst, its writes and its garbage would hold up heartbeats.
func (j *journal) rest(worked time.Duration) {
	if len(j.due) == 0 {
		select {
		case <-time.After(2 * worked):
		case <-j.closing:
		}
	}
}

func putPieces(tx *bolt.Tx, apps []uint32, tails map[uint32]tail) (err error) {
	for _, app := range apps {
		err = errors.Join(err, putBulk(tx.Bucket(runsBucket), pieceKey(app, tails[app].end), tails[app].runs))
	}
	return err
}

func (j *journal) forget(apps []uint32, taken map[uint32]tail) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, app := range apps {
		t := j.recent[app]
		if t.first, t.runs = taken[app].end, slices.Clone(t.runs[len(taken[app].runs):]); len(t.runs) == 0 {
			delete(j.recent, app)
		}
	}
}

func pieceKey(app uint32, end uint64) []byte { return binary.BigEndian.AppendUint64(appKey(app), end) }

// pieceWith returns the checkpointed piece that holds the app's run of that index, or nil.
func pieceWith(tx *bolt.Tx, app uint32, index uint64) []byte {
	pieces := tx.Bucket(runsBucket)
	key, value := pieces.Cursor().Seek(pieceKey(app, index+1))
	if !bytes.HasPrefix(key, appKey(app)) {
		return nil
	}
	return bulkAt(pieces, key, value)
}

// Runs visits an application's records in order from an index, and returns the index after the last. What visit keeps of one, it must clone.
func (s *Store) Runs(app uint32, next uint64, visit func(*storepb.Run)) (uint64, error) {
	// Taken first: a run leaves memory only after it is in a piece.
	s.journal.mu.Lock()
	recent := *cmp.Or(s.journal.recent[app], &tail{})
	s.journal.mu.Unlock()
	var run storepb.Run
	advance := func(runs []byte) (err error) {
		splitErr := storepb.Split(runs, func(_ uint32, index uint64, encoded []byte) {
			if index == next && err == nil {
				if err = run.Decode(encoded); err == nil {
					visit(&run)
					next++
				}
			}
		})
		if err = cmp.Or(splitErr, err); err != nil {
			return damaged(err)
		}
		return nil
	}
	var piece []byte
	for recent.runs == nil || next < recent.first {
		before := next
		err := s.db.View(func(tx *bolt.Tx) error { piece = append(piece[:0], pieceWith(tx, app, next)...); return nil })
		if err = cmp.Or(err, advance(piece)); err != nil || next == before {
			return next, err
		}
	}
	err := advance(recent.runs)
	return next, err
}
