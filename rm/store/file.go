package store

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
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
		return nil
	})
	if err != nil {
		_ = f.Close()
	}
	return f, err
}
