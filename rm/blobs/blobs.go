// Package blobs keeps uploads and outputs as files named by their hashes, for each user apart and under a quota.
package blobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/heddle-rm/heddle/api"
)

const (
	unfinishedDir = "unfinished"
	userPrefix    = "user-"
	// leastBytes is what the smallest file counts as.
	leastBytes = 4096
)

// Store is a directory of blobs.
type Store struct {
	dir   string
	quota api.Memory

	// mu also keeps a sweep from removing a blob just as it is used again.
	mu sync.Mutex
	// used counts each user's bytes, those still arriving included. A user is counted at their first upload.
	used map[string]int64
}

// Open drops what a crash left half written.
func Open(dir string, quota api.Memory) (*Store, error) {
	unfinished := filepath.Join(dir, unfinishedDir)
	return &Store{dir: dir, quota: quota, used: map[string]int64{}}, cmp.Or(os.RemoveAll(unfinished), os.MkdirAll(unfinished, 0o700))
}

func (s *Store) userDir(user string) string {
	return filepath.Join(s.dir, userPrefix+url.PathEscape(user))
}

func (s *Store) userDirs() []string {
	dirs, _ := filepath.Glob(filepath.Join(s.dir, userPrefix+"*")) // the pattern is well formed
	return dirs
}

// charge counts bytes against a user, and refuses to go over the quota.
func (s *Store) charge(user string, bytes int64, unbounded bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := s.userDir(user)
	if _, counted := s.used[dir]; !counted {
		s.used[dir] = 0
		eachBlob(dir, func(_ string, info fs.FileInfo) { s.used[dir] += info.Size() + leastBytes })
	}
	if !unbounded && s.used[dir]+bytes > s.quota.Bytes() {
		return api.Errorf(api.CodeTooLarge, "the uploads and outputs of user %s would pass their quota of %s (rm.user-quota)", user, s.quota)
	}
	s.used[dir] += bytes
	return nil
}

func eachBlob(dir string, visit func(path string, info fs.FileInfo)) {
	entries, _ := os.ReadDir(dir) // a user with no blobs has no directory
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			visit(filepath.Join(dir, entry.Name()), info)
		}
	}
}

// meter charges a user for what is written through it.
type meter struct {
	store     *Store
	user      string
	charged   int64
	unbounded bool
}

func (m *meter) add(bytes int64) error {
	err := m.store.charge(m.user, bytes, m.unbounded)
	if err == nil {
		m.charged += bytes
	}
	return err
}

func (m *meter) Write(data []byte) (int, error) { return len(data), m.add(int64(len(data))) }

// Put returns the hash of the content once that is durable.
func (s *Store) Put(user string, content io.Reader) (string, error) {
	return s.put(&meter{store: s, user: user}, content)
}

func (s *Store) put(cost *meter, content io.Reader) (string, error) {
	file, err := os.CreateTemp(filepath.Join(s.dir, unfinishedDir), "")
	if err != nil {
		return "", err
	}
	sum, user, isNew := sha256.New(), cost.user, false
	defer func() {
		if _, _ = file.Close(), os.Remove(file.Name()); !isNew {
			_ = s.charge(user, -cost.charged, true) // a refund is never refused
		}
	}()
	if err = cost.add(leastBytes); err == nil {
		_, err = io.Copy(io.MultiWriter(cost, sum, file), content)
	}
	if err != nil {
		return "", err
	}
	hash, dir := hex.EncodeToString(sum.Sum(nil)), s.userDir(user)
	if _, err := s.Touch(user, hash); err == nil {
		return hash, SyncDirs(dir, s.dir) // whoever put it there may not have got that far
	}
	if err := cmp.Or(file.Sync(), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	if err = os.Link(file.Name(), filepath.Join(dir, hash)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	isNew = err == nil
	return hash, SyncDirs(dir, s.dir)
}

// SyncDirs makes the names in directories durable.
func SyncDirs(paths ...string) error {
	for _, path := range paths {
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}

func missing(hash string, err error) error {
	if !api.IsHash(hash) || errors.Is(err, fs.ErrNotExist) {
		return api.Errorf(api.CodeNotFound, "the file %.12s was never uploaded, or has passed rm.file-retention", hash)
	}
	return err
}

// Get opens a blob.
func (s *Store) Get(user, hash string) (*os.File, error) {
	if !api.IsHash(hash) {
		return nil, missing(hash, nil)
	}
	file, err := os.Open(filepath.Join(s.userDir(user), hash))
	return file, missing(hash, err)
}

// Touch starts a blob's retention afresh and returns its size, or says that it is not there.
func (s *Store) Touch(user, hash string) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.Get(user, hash)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	return size, cmp.Or(err, os.Chtimes(file.Name(), time.Time{}, time.Now()))
}

// Sweep removes the blobs that were last used before a time.
func (s *Store) Sweep(before time.Time) {
	for _, dir := range s.userDirs() {
		eachBlob(dir, func(path string, _ fs.FileInfo) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if info, err := os.Stat(path); err == nil && info.ModTime().Before(before) && os.Remove(path) == nil {
				if _, counted := s.used[dir]; counted {
					s.used[dir] -= info.Size() + leastBytes
				}
			}
		})
	}
}
