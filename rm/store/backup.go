package store

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
)

// copiedKey marks a backup, with the time at which it was taken.
var copiedKey = []byte("copied")

// Backup returns a consistent copy of the store, whose every row reads, in a file that goes when it is closed.
// Copying to disk first keeps a slow reader from holding the store's old pages.
func (s *Store) Backup(now time.Time) (*os.File, error) {
	copied, err := os.CreateTemp(filepath.Dir(s.db.Path()), "backup-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	var db file
	if err = s.db.View(func(tx *bolt.Tx) error { return tx.CopyFile(copied.Name(), 0o600) }); err == nil {
		db, err = openFile(copied.Name())
	}
	if err == nil {
		err = errors.Join(db.Update(func(tx *bolt.Tx) error { return cmp.Or(readAll(tx), put(tx.Bucket(metaBucket), copiedKey, now)) }), db.Close())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("copying the store %s: %w", s.db.Path(), err), copied.Close())
	}
	return copied, nil
}

// leapAhead makes a restored backup skip the ids that the cluster may have given out after it was taken.
// Nodes still hold directories by those ids, and people may still hold the ids.
func leapAhead(tx *bolt.Tx, now time.Time) error {
	const appsSkipped, epochsSkipped = 1_000_000, 1000
	if err := readAll(tx); err != nil {
		return err
	}
	bucket := tx.Bucket(metaBucket)
	taken, timeErr := decode[time.Time](bucket.Get(copiedKey))
	meta, metaErr := decode[Meta](bucket.Get(metaKey))
	meta.LastApp += appsSkipped
	meta.Epoch += epochsSkipped + uint32(max(0, now.Sub(taken).Seconds())) // so the same backup may be restored twice
	slog.Warn("this store is a restored backup; all that happened after it is forgotten", "taken", taken)
	return errors.Join(timeErr, metaErr, put(bucket, metaKey, meta), bucket.Delete(copiedKey))
}
