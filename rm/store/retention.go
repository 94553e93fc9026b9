package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// appsPerPruneStep bounds how long pruning keeps a commit waiting.
const appsPerPruneStep = 500

func endedKey(app *App) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(max(0, app.Finished.UnixMilli()))), appKey(app.ID.Seq)...)
}

// Prune forgets the applications that ended before a time, and the oldest beyond a number.
func (s *Store) Prune(before time.Time, keep int) error {
	var keys [][]byte
	err := s.db.View(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(endedBucket)
		cursor, excess := bucket.Cursor(), int(bucket.Sequence())-keep
		for key, _ := cursor.First(); key != nil && (len(keys) < excess || int64(binary.BigEndian.Uint64(key)) < before.UnixMilli()); key, _ = cursor.Next() {
			keys = append(keys, bytes.Clone(key))
		}
		return nil
	})
	if err != nil || keys == nil {
		return err
	}
	// Their runs must all leave the journal first, those of a commit that has only just returned included.
	s.committing.Lock()
	s.committing.Unlock() //nolint:staticcheck,gocritic // it only waits
	err = s.journal.checkpoint()
	for step := range slices.Chunk(keys, appsPerPruneStep) {
		if err == nil {
			err = s.db.Update(func(tx *bolt.Tx) error { return forget(tx, step) })
		}
	}
	return err
}

func forget(tx *bolt.Tx, keys [][]byte) (err error) {
	ended, pieces := tx.Bucket(endedBucket), tx.Bucket(runsBucket)
	for _, key := range keys {
		app := key[8:]
		err = errors.Join(err, ended.Delete(key), tx.Bucket(historyBucket).Delete(app), tx.Bucket(digestsBucket).Delete(app), tx.Bucket(specsBucket).Delete(app))
		var doomed [][]byte
		cursor := pieces.Cursor()
		for piece, _ := cursor.Seek(app); bytes.HasPrefix(piece, app); piece, _ = cursor.Next() {
			doomed = append(doomed, piece)
		}
		for _, piece := range doomed {
			err = errors.Join(err, deleteBulk(pieces, piece))
		}
	}
	return errors.Join(err, ended.SetSequence(ended.Sequence()-uint64(len(keys))))
}
