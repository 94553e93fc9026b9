package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/heddle-rm/heddle/api"
)

// Layout is a node's data directory.
//
// Only the agent's account may write in a container's directory, so nothing that
// a container does can redirect what the keeper writes or the agent reads there.
type Layout string

// Create makes the directories. Other accounts may pass through to their containers, and list nothing.
func (l Layout) Create() error {
	return errors.Join(os.MkdirAll(filepath.Dir(string(l)), 0o755), os.MkdirAll(l.containers(), 0o711), os.MkdirAll(l.Private(""), 0o700),
		os.MkdirAll(l.states(), 0o700))
}

// Private is the path of a file that only the agent and its keeper may reach.
func (l Layout) Private(name string) string { return filepath.Join(string(l), "private", name) }

func (l Layout) states() string { return l.Private("state") }

func (l Layout) state(id api.ContainerID) string { return filepath.Join(l.states(), id.String()) }

func (l Layout) containers() string { return filepath.Join(string(l), "containers") }

func (l Layout) container(id api.ContainerID) string {
	return filepath.Join(l.containers(), id.String())
}

// Work is a container's fresh directory.
func (l Layout) Work(id api.ContainerID) string { return filepath.Join(l.container(id), "work") }

// LogDir is the directory that an application master writes its logs in.
func (l Layout) LogDir(id api.ContainerID) string { return filepath.Join(l.container(id), "logs") }

// Log is the file that holds one of a container's streams. It exists once there is output.
func (l Layout) Log(id api.ContainerID, stream api.Stream) string {
	return filepath.Join(l.container(id), string(stream))
}

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("another process holds the lock")

// Lock takes a lock that lasts as long as any process has the file open.
func (l Layout) Lock(name string) (*os.File, error) {
	file, err := os.OpenFile(l.Private(name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	return file, nil
}
