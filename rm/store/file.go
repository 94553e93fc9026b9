package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// file is a bbolt database whose damage shows as errors, where bbolt would panic.
type file struct{ *bolt.DB }

func damaged(cause error) error {
	return fmt.Errorf("it is damaged (%w); it has been left as it is, and docs/recovery.md says how to restore a backup", cause)
}

func guarded(operation func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	return operation()
}

func (f file) View(read func(*bolt.Tx) error) error {
	return guarded(func() error { return f.DB.View(read) })
}

func (f file) Update(write func(*bolt.Tx) error) error {
	return guarded(func() error { return f.DB.Update(write) })
}

// openFile writes nothing to a file that exists.
func openFile(path string) (f file, err error) {
	before, missing := os.Stat(path)
	if missing == nil && before.Size() == 0 {
		return f, damaged(errors.New("the file is empty; delete it to start anew"))
	}
	err = guarded(func() (err error) {
		// Growing the map waits for every reader, so it starts out large.
		f.DB, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType, InitialMmapSize: 1 << 30})
		return err
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return f, errors.New("it is in use by another ResourceManager; stop that, or give another --data-dir")
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), errors.Is(err, bolterrors.ErrVersionMismatch):
		return f, damaged(err)
	case err != nil:
		return f, err
	}
	f.AllocSize = 1 << 20
	err = f.View(func(tx *bolt.Tx) error {
		if now, err := os.Stat(path); err == nil && now.Size() < tx.Size() {
			return damaged(fmt.Errorf("the file has %d of its %d bytes", now.Size(), tx.Size()))
		}
		return checkHeaders(path, f.Info().PageSize)
	})
	if err != nil {
		_ = f.Close()
	}
	return f, err
}

// checkHeaders refuses a file of which one of bbolt's two header pages is bad. The library would
// go back to the other, and so drop the last commit. A header is smaller than a sector, so no crash tears one.
func checkHeaders(path string, pageSize int) error {
	const start, summed = 16, 56
	raw, err := os.Open(path)
	if err != nil {
		return err
	}
	defer raw.Close()
	for page := range 2 {
		header, sum := make([]byte, summed+8), fnv.New64a()
		if _, err := raw.ReadAt(header, int64(page*pageSize+start)); err != nil {
			return err
		}
		if sum.Write(header[:summed]); sum.Sum64() != binary.NativeEndian.Uint64(header[summed:]) {
			return damaged(fmt.Errorf("header page %d fails its checksum", page))
		}
	}
	return nil
}

// readAll decodes every row.
func readAll(tx *bolt.Tx) error {
	return tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
		each, readable := (*bolt.Bucket).ForEach, func(row []byte) bool { return len(row) == 0 || json.Valid(row) }
		if bytes.Equal(name, journalBucket) || bytes.Equal(name, runsBucket) {
			each, readable = eachBulk, func(row []byte) bool { return new(storepb.Runs).UnmarshalVT(row) == nil }
		} else if bytes.Equal(name, digestsBucket) {
			readable = isDigest
		}
		return each(bucket, func(_, row []byte) error {
			if !readable(row) {
				return damaged(fmt.Errorf("a row of %s cannot be read", name))
			}
			return nil
		})
	})
}
