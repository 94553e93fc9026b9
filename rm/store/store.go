// Package store keeps the ResourceManager's state in one bbolt file.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// formatVersion rises with any change that an older program would misread.
const formatVersion = 1

// The buckets. Rows are JSON, and the journal and runs are storepb.Runs.
var (
	metaBucket    = []byte("meta")
	liveBucket    = []byte("live")    // by app number
	historyBucket = []byte("history") // by app number
	specsBucket   = []byte("specs")   // by app number
	ticketsBucket = []byte("tickets") // by app number
	nodesBucket   = []byte("nodes")   // by node id
	journalBucket = []byte("journal") // by commit
	runsBucket    = []byte("runs")    // by app number and the index after the last run

	formatKey = []byte("format")
	metaKey   = []byte("cluster")
)

// Store is an open file. One goroutine commits; any may read.
type Store struct {
	db      *bolt.DB
	journal *journal
}

// Open opens or creates the store in dir. A new one takes its cluster id from now.
func Open(dir string, now time.Time) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "heddle.db")
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:      time.Second,
		FreelistType: bolt.FreelistMapType,
		// Growing the map waits for every reader, so it starts out large.
		InitialMmapSize: 1 << 30,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("the store %s is in use by another ResourceManager; stop it, or give another --data-dir", path)
	} else if err != nil {
		return nil, fmt.Errorf("opening the store %s: %w", path, err)
	}
	db.AllocSize = 1 << 20
	s := &Store{db: db}
	if err = db.Update(func(tx *bolt.Tx) error { return prepare(tx, now) }); err == nil {
		s.journal, err = openJournal(db)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store %s: %w", path, err), db.Close())
	}
	return s, nil
}

func prepare(tx *bolt.Tx, now time.Time) error {
	if meta := tx.Bucket(metaBucket); meta != nil {
		version, err := decode[int](meta.Get(formatKey))
		if err == nil && version != formatVersion {
			err = fmt.Errorf("its format is version %d, and this program reads version %d", version, formatVersion)
		}
		return err
	}
	if name, _ := tx.Cursor().First(); name != nil {
		return errors.New("it is some other program's file")
	}
	for _, name := range [][]byte{metaBucket, liveBucket, historyBucket, specsBucket, ticketsBucket, nodesBucket, journalBucket, runsBucket} {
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

// Commit makes a batch durable, or changes nothing.
func (s *Store) Commit(batch *Batch) error {
	var entry uint64
	err := s.db.Update(func(tx *bolt.Tx) (err error) {
		if entry, err = appendEntry(tx, batch.Runs); err != nil {
			return err
		}
		return writeRows(tx, batch)
	})
	if err == nil && len(batch.Runs) > 0 {
		s.journal.remember(entry, batch.Runs)
	}
	return err
}

func writeRows(tx *bolt.Tx, batch *Batch) error {
	var errs []error
	if batch.Meta != nil {
		errs = append(errs, put(tx.Bucket(metaBucket), metaKey, batch.Meta))
	}
	for _, spec := range batch.Specs {
		errs = append(errs, put(ascending(tx, specsBucket), appKey(spec.App), spec))
	}
	for _, app := range batch.Apps {
		if key := appKey(app.ID.Seq); app.State.Ended() {
			errs = append(errs, put(ascending(tx, historyBucket), key, app), tx.Bucket(liveBucket).Delete(key))
		} else {
			errs = append(errs, put(tx.Bucket(liveBucket), key, app))
		}
	}
	for _, node := range batch.Nodes {
		errs = append(errs, put(tx.Bucket(nodesBucket), []byte(node.ID), node))
	}
	for _, ticket := range batch.Tickets {
		errs = append(errs, put(tx.Bucket(ticketsBucket), appKey(ticket.App), ticket))
	}
	for _, id := range batch.DropNodes {
		errs = append(errs, tx.Bucket(nodesBucket).Delete([]byte(id)))
	}
	for _, app := range batch.DropTickets {
		errs = append(errs, tx.Bucket(ticketsBucket).Delete(appKey(app)))
	}
	return errors.Join(errs...)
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
	err := s.db.View(func(tx *bolt.Tx) error {
		var errs [4]error
		var rows []App
		snapshot.Meta, errs[0] = decode[Meta](tx.Bucket(metaBucket).Get(metaKey))
		snapshot.Nodes, errs[1] = decodeAll[Node](tx.Bucket(nodesBucket))
		snapshot.Tickets, errs[2] = decodeAll[Ticket](tx.Bucket(ticketsBucket))
		rows, errs[3] = decodeAll[App](tx.Bucket(liveBucket))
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
	if err != nil {
		return nil, fmt.Errorf("reading the store %s: %w", s.db.Path(), err)
	}
	return snapshot, nil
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
	err = json.Unmarshal(value, &row)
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
