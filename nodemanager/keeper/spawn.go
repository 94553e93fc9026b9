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

	"github.com/heddle-rm/heddle/nodemanager/isolation"
)

var errNotFound = errors.New("command not found")

// spawn starts the command in a session of its own, which dies with the keeper.
func (c *container) spawn(cell isolation.Cell, stdout, stderr *os.File) (*os.Process, error) {
	dir := c.layout.Workdir(c.Dossier)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the directory %s does not exist on this node; with --upload, heddle run brings it along", dir)
	}
	env := append(slices.Clip(c.Env), "PWD="+dir, "HEDDLE_CONTAINER_ID="+c.id.String())
	attributes := &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if account := c.Dossier.Account; account != nil {
		attributes.Credential = &syscall.Credential{Uid: account.Uid, Gid: account.Gid, Groups: account.Groups}
	}
	// Every user sees this message, so it holds neither an item nor arguments that were quoted into the program's name.
	program, _, quoted := strings.Cut(c.Argv[0], " ")
	if item := c.Dossier.Item; item != "" && strings.Contains(c.Argv[0], item) {
		program, quoted = "the program that its item names", false
	}
	fault := fmt.Errorf("%w: %s", errNotFound, program)
	if quoted {
		fault = fmt.Errorf("%w … (the name has a space in it; give the arguments as separate words)", fault)
	}
	if c.Dossier.Workdir != "" {
		fault = fmt.Errorf("%w; if it is only on your machine, --upload brings the current directory along", fault)
	}
	// Like a shell, this passes over a program that the container's account may not run.
	for _, path := range c.candidates(dir) {
		if info, err := os.Stat(path); err != nil || info.IsDir() && !strings.Contains(c.Argv[0], "/") {
			continue
		}
		command := &exec.Cmd{Path: path, Args: c.Argv, Env: env, Dir: dir, Stdout: stdout, Stderr: stderr, SysProcAttr: attributes}
		err := cell.Start(command)
		if err == nil {
			return command.Process, nil
		}
		fault = explain(path, dir, err)
		if !errors.Is(err, fs.ErrPermission) {
			break
		}
	}
	return nil, fault
}

func explain(path, dir string, err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		err = wrapped.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot run %s: the interpreter that it names does not exist (check its #! line, and for Windows line ends)", path)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("cannot run %s: it is not a program for this node, nor a script with a #! line", path)
	default:
		return fmt.Errorf("cannot run %s in %s: %w", path, dir, err)
	}
}

// candidates lists where the program may be, by the container's own PATH and directory.
func (c *container) candidates(workdir string) (paths []string) {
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
			path = filepath.Join(workdir, path)
		}
		paths = append(paths, path)
	}
	return paths
}
