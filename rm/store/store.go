// Package store keeps the ResourceManager's state in one bbolt file.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// FileName is that of the store in its directory.
const FileName = "heddle.db"

// formatVersion rises with any change that an older program would misread.
const formatVersion = 3

// The buckets. Rows are JSON, the journal and runs are storepb.Runs, and digests have a form of their own.
var (
	metaBucket    = []byte("meta")
	liveBucket    = []byte("live")    // by app number
	historyBucket = []byte("history") // by app number
	digestsBucket = []byte("digests") // by app number
	endedBucket   = []byte("ended")   // by the time of the end and app number, with no value
	tokensBucket  = []byte("tokens")  // by id
	specsBucket   = []byte("specs")   // by app number
	ticketsBucket = []byte("tickets") // by app number
	nodesBucket   = []byte("nodes")   // by node id
	journalBucket = []byte("journal") // by commit
	runsBucket    = []byte("runs")    // by app number and the index after the last run

	formatKey  = []byte("format")
	metaKey    = []byte("cluster")
	secretsKey = []byte("secrets")
	queuesKey  = []byte("queue-file")
	groupKey   = []byte("group")
	appliedKey = []byte("applied")
)

// Store is an open file. One goroutine commits; any may read.
type Store struct {
	db      file
	journal *journal
	// committing is held until the journal knows of a commit.
	committing sync.Mutex
}

// Open opens or creates the store in dir. A new one takes its cluster id from now.
func Open(dir string, now time.Time) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, FileName)
	db, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("opening the store %s: %w", path, err)
	}
	s := &Store{db: db}
	if err = s.prepare(now); err == nil {
		s.journal, err = openJournal(db)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store %s: %w", path, err), db.Close())
	}
	return s, nil
}

// prepare writes only to a store that is new, restored or of an earlier format, so that one on a full disk still opens.
func (s *Store) prepare(now time.Time) error {
	var change func(*bolt.Tx, time.Time) error
	var version int
	err := s.db.View(func(tx *bolt.Tx) (err error) {
		meta := tx.Bucket(metaBucket)
		if name, _ := tx.Cursor().First(); name == nil {
			change = create
			return nil
		} else if meta == nil {
			return errors.New("it is some other program's file")
		} else if meta.Get(copiedKey) != nil {
			change = leapAhead
		}
		if version, err = decode[int](meta.Get(formatKey)); err == nil && (version < 1 || version > formatVersion) {
			err = fmt.Errorf("its format is version %d, and this program reads up to version %d; run the Heddle that wrote it, or a later one", version, formatVersion)
		}
		return err
	})
	if err == nil && version > 0 && version < formatVersion {
		err = s.migrate(version)
	}
	if err != nil || change == nil {
		return err
	}
	return s.db.Update(func(tx *bolt.Tx) error { return change(tx, now) })
}

func create(tx *bolt.Tx, now time.Time) error {
	for _, name := range [][]byte{metaBucket, liveBucket, historyBucket, digestsBucket, endedBucket, specsBucket, ticketsBucket, tokensBucket, nodesBucket, journalBucket, runsBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	meta := tx.Bucket(metaBucket)
	return errors.Join(put(meta, formatKey, formatVersion), put(meta, metaKey, Meta{Cluster: now.UnixMilli()}))
}

// Close waits for a checkpoint in progress and closes the file.
func (s *Store) Close() error {
	s.journal.close()
	return s.db.Close()
}

// ascending returns a bucket whose keys mostly arrive in order, so its pages can be packed.
func ascending(tx *bolt.Tx, name []byte) *bolt.Bucket {
	bucket := tx.Bucket(name)
	bucket.FillPercent = 0.9
	return bucket
}

// Load reads what is live.
func (s *Store) Load() (*Snapshot, error) {
	snapshot := &Snapshot{}
	var beside errgroup.Group // nothing commits meanwhile
	beside.Go(func() error {
		return s.db.View(func(tx *bolt.Tx) error {
			var errs [2]error
			snapshot.Nodes, errs[0] = decodeAll[Node](tx.Bucket(nodesBucket))
			snapshot.Tickets, errs[1] = decodeAll[Ticket](tx.Bucket(ticketsBucket))
			return errors.Join(errs[:]...)
		})
	})
	err := s.db.View(func(tx *bolt.Tx) error {
		var errs [2]error
		var rows []App
		snapshot.Meta, errs[0] = decode[Meta](tx.Bucket(metaBucket).Get(metaKey))
		rows, errs[1] = decodeAll[App](tx.Bucket(liveBucket))
		for _, row := range rows {
			spec, err := decode[*Spec](tx.Bucket(specsBucket).Get(appKey(row.ID.Seq)))
			if err != nil {
				return fmt.Errorf("the spec of %s: %w", row.ID, err)
			}
			snapshot.Apps = append(snapshot.Apps, LiveApp{App: row, Spec: spec, Runs: func(visit func(*storepb.Run)) error {
				_, err := s.Runs(row.ID.Seq, 0, visit)
				return err
			}})
		}
		return errors.Join(errs[:]...)
	})
	if err = errors.Join(err, beside.Wait()); err != nil {
		return nil, fmt.Errorf("reading the store %s: %w", s.db.Path(), err)
	}
	return snapshot, nil
}

// ClusterID is the one in every application's id.
func (s *Store) ClusterID() (int64, error) {
	var meta Meta
	err := s.db.View(func(tx *bolt.Tx) (err error) {
		meta, err = decode[Meta](tx.Bucket(metaBucket).Get(metaKey))
		return err
	})
	return meta.Cluster, err
}

// Setup reads what a ResourceManager needs before it has a state machine.
func (s *Store) Setup() (setup Setup, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		var errs [4]error
		meta := tx.Bucket(metaBucket)
		if row := meta.Get(secretsKey); row != nil {
			setup.Secrets, errs[0] = decode[*auth.Secrets](row)
		}
		if row := meta.Get(queuesKey); row != nil {
			setup.QueueFile, errs[1] = decode[*QueueFile](row)
		}
		if row := meta.Get(groupKey); row != nil {
			setup.Group, errs[3] = decode[string](row)
		}
		setup.Tokens, errs[2] = decodeAll[Token](tx.Bucket(tokensBucket))
		return errors.Join(errs[:]...)
	})
	if err != nil {
		err = fmt.Errorf("reading the store %s: %w", s.db.Path(), err)
	}
	return setup, err
}

func appKey(app uint32) []byte { return binary.BigEndian.AppendUint32(nil, app) }

func put[T any](bucket *bolt.Bucket, key []byte, row T) error {
	value, err := json.Marshal(row)
	if err != nil {
		return err
	}
	return bucket.Put(key, value)
}

func decode[T any](value []byte) (row T, err error) {
	if err = json.Unmarshal(value, &row); err != nil {
		err = damaged(err)
	}
	return row, err
}

func decodeAll[T any](bucket *bolt.Bucket) (rows []T, err error) {
	err = bucket.ForEach(func(_, value []byte) error {
		row, err := decode[T](value)
		rows = append(rows, row)
		return err
	})
	return rows, err
}
