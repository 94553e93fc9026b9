package keeper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// Why a container is ended from outside.
var (
	errKilled   = errors.New("killed on request")
	errShutdown = errors.New("the node shut down")
)

// The shell's statuses for a command that cannot be run or found, or that a signal ended.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignal    = 128
)

// container is one launch, from its record to its exit.
type container struct {
	*keeperpb.Start
	id     api.ContainerID
	layout Layout
	ended  context.Context
	// end asks the container to stop. The first cause counts.
	end context.CancelCauseFunc
}

func newContainer(layout Layout, start *keeperpb.Start) *container {
	ended, end := context.WithCancelCause(context.Background())
	return &container{Start: start, id: start.Id.Value(), layout: layout, ended: ended, end: end}
}

// run records the launch before anything starts, and the exit before anyone hears of it.
func (c *container) run() *nodepb.Exit {
	state, err := os.OpenFile(c.layout.state(c.id), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return c.failure(err)
	}
	defer state.Close()
	if err := writeMessage(state, &keeperpb.Record{Id: c.Id}); err != nil {
		return c.failure(err)
	}
	exit := c.execute()
	c.tidy()
	if err := writeMessage(state, &keeperpb.Record{Id: c.Id, Exit: exit}); err != nil {
		slog.Error("cannot record an exit", "container", c.id, "cause", err)
	}
	return exit
}

func (c *container) failure(err error) *nodepb.Exit {
	exit := &nodepb.Exit{Id: c.Id, Code: statusCannotRun, Message: strings.ToValidUTF8(err.Error(), "?")}
	if errors.Is(err, errNotFound) {
		exit.Code = statusNotFound
	}
	return exit
}

func (c *container) execute() *nodepb.Exit {
	if c.Refusal != "" {
		return c.failure(errors.New(c.Refusal))
	}
	if err := c.prepare(); err != nil {
		return c.failure(err)
	}
	stdout, err := c.capture(api.Stdout)
	if err != nil {
		return c.failure(err)
	}
	stderr, err := c.capture(api.Stderr)
	if err != nil {
		_, _ = stdout.finish()
		return c.failure(err)
	}
	var exit *nodepb.Exit
	if process, err := c.spawn(stdout.input, stderr.input); err != nil {
		exit = c.failure(err)
	} else {
		exit = c.supervise(process)
	}
	var faults [2]error
	exit.StdoutBytes, faults[0] = stdout.finish()
	exit.StderrBytes, faults[1] = stderr.finish()
	if err := errors.Join(faults[:]...); err != nil {
		exit.Message = strings.TrimPrefix(fmt.Sprintf("%s; some output was not kept: %v", exit.Message, err), "; ")
	}
	return exit
}

func (c *container) prepare() error {
	if err := os.Mkdir(c.layout.container(c.id), 0o711); err != nil {
		return err
	}
	if c.Workdir == "" {
		c.Workdir = c.layout.Work(c.id)
		if err := errors.Join(os.Mkdir(c.Workdir, 0o700), c.handOver(c.Workdir)); err != nil {
			return err
		}
	}
	if !c.LogDir {
		return nil
	}
	// A master redirects its own output to stdout and stderr there. Links make those the captured files.
	errs := []error{os.Mkdir(c.layout.LogDir(c.id), 0o700)}
	for _, stream := range []api.Stream{api.Stdout, api.Stderr} {
		log := c.layout.Log(c.id, stream)
		errs = append(errs, os.WriteFile(log, nil, 0o600), c.handOver(log), os.Symlink(log, filepath.Join(c.layout.LogDir(c.id), string(stream))))
	}
	return errors.Join(append(errs, c.handOver(c.layout.LogDir(c.id)))...)
}

func (c *container) handOver(path string) error {
	if c.Account == nil {
		return nil
	}
	return os.Lchown(path, int(c.Account.Uid), int(c.Account.Gid))
}

// tidy removes the directories of a container that left nothing in them.
func (c *container) tidy() {
	_ = syscall.Rmdir(c.layout.Work(c.id))
	_ = syscall.Rmdir(c.layout.container(c.id))
}

// supervise waits for the process, and then ends whatever else is in its group.
func (c *container) supervise(process *os.Process) *nodepb.Exit {
	signalGroup := func(signal syscall.Signal) { _ = syscall.Kill(-process.Pid, signal) }
	dead := make(chan struct{})
	go func() {
		// It is not reaped yet, so its id cannot pass to a stranger while the group is signalled.
		for errors.Is(unix.Waitid(unix.P_PID, process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
			continue
		}
		close(dead)
	}()
	var cause error
	select {
	case <-dead:
	case <-c.ended.Done():
		cause = context.Cause(c.ended)
		signalGroup(syscall.SIGTERM)
		select {
		case <-dead:
		case <-time.After(time.Duration(c.KillGraceMs) * time.Millisecond):
		}
	}
	signalGroup(syscall.SIGKILL)
	<-dead
	state, err := process.Wait()
	if err != nil {
		return &nodepb.Exit{Id: c.Id, Lost: true, Message: err.Error()}
	}
	exit := &nodepb.Exit{Id: c.Id, Code: int32(state.ExitCode()), Lost: errors.Is(cause, errShutdown)}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Code, exit.Message = statusSignal+int32(status.Signal()), "ended by "+unix.SignalName(status.Signal())
	}
	if cause != nil {
		exit.Message = cause.Error()
	}
	return exit
}
