package store

import (
	"bytes"
	"log/slog"

	bolt "go.etcd.io/bbolt"
)

// migrate changes the version last, so a store whose migration is cut short is still one of its old format.
// Format 2 added the digests. Format 3 only lets checkpoints hold buckets, so what is there stays as it is.
func (s *Store) migrate(from int) error {
	slog.Info("upgrading the store to a format that earlier releases cannot read", "from", from, "to", formatVersion)
	if from == 1 {
		if err := s.addDigests(); err != nil {
			return err
		}
	}
	return s.db.Update(func(tx *bolt.Tx) error { return put(tx.Bucket(metaBucket), formatKey, formatVersion) })
}

func (s *Store) addDigests() error {
	const rowsPerStep = 20_000
	err := s.db.Update(func(tx *bolt.Tx) error {
		_ = tx.DeleteBucket(digestsBucket) // it is there only after such a try
		_, err := tx.CreateBucket(digestsBucket)
		return err
	})
	for next := appKey(0); next != nil && err == nil; {
		err = s.db.Update(func(tx *bolt.Tx) error {
			cursor := tx.Bucket(historyBucket).Cursor()
			key, value := cursor.Seek(next)
			for rows := 0; key != nil && rows < rowsPerStep; rows++ {
				row, err := decode[App](value)
				if err == nil {
					err = ascending(tx, digestsBucket).Put(appKey(row.ID.Seq), newDigest(&row.App))
				}
				if err != nil {
					return err
				}
				key, value = cursor.Next()
			}
			next = bytes.Clone(key)
			return nil
		})
	}
	return err
}
