package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var errNotFound = errors.New("command not found")

// spawn starts the command in a session of its own, which dies with the keeper.
func (c *container) spawn(stdout, stderr *os.File) (*os.Process, error) {
	if info, err := os.Stat(c.Workdir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the working directory %s does not exist on this node", c.Workdir)
	}
	env := append(slices.Clip(c.Env), "PWD="+c.Workdir, idVariable+c.id.String())
	attributes := &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if c.Account != nil {
		attributes.Credential = &syscall.Credential{Uid: c.Account.Uid, Gid: c.Account.Gid, Groups: c.Account.Groups}
	}
	fault := fmt.Errorf("%w: %s", errNotFound, c.Argv[0])
	// Like a shell, this passes over a program that the container's account may not run.
	for _, path := range c.candidates() {
		if info, err := os.Stat(path); err != nil || info.IsDir() && !strings.Contains(c.Argv[0], "/") {
			continue
		}
		command := &exec.Cmd{Path: path, Args: c.Argv, Env: env, Dir: c.Workdir, Stdout: stdout, Stderr: stderr, SysProcAttr: attributes}
		err := command.Start()
		if err == nil {
			return command.Process, nil
		}
		fault = c.explain(path, err)
		if !errors.Is(err, fs.ErrPermission) {
			break
		}
	}
	return nil, fault
}

func (c *container) explain(path string, err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapped.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot run %s: the interpreter that it names does not exist (check its #! line, and for Windows line ends)", path)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("cannot run %s: it is not a program for this node, nor a script with a #! line", path)
	default:
		return fmt.Errorf("cannot run %s in %s: %w", path, c.Workdir, err)
	}
}

// candidates lists where the program may be, by the container's own PATH and directory.
func (c *container) candidates() (paths []string) {
	program, dirs := c.Argv[0], []string{""}
	if !strings.Contains(program, "/") {
		for _, variable := range c.Env {
			if list, ok := strings.CutPrefix(variable, "PATH="); ok {
				dirs = filepath.SplitList(list)
			}
		}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, program)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Workdir, path)
		}
		paths = append(paths, path)
	}
	return paths
}
