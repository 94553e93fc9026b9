package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the transcripts in testdata/scripts. They have two more commands:
//
//	dev [FLAG...]            starts "heddle dev" and waits until it is ready
//	exits STATUS COMMAND...  runs a command that must end with that status
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", binDir+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("GORACE", os.Getenv("GORACE"))
			env.Values[testKey{}] = env.T().(testing.TB)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"dev": startDev, "exits": expectExit},
	})
}

type testKey struct{}

func startDev(ts *testscript.TestScript, _ bool, flags []string) {
	t := ts.Value(testKey{}).(testing.TB)
	dir := t.TempDir()
	t.Cleanup(func() { stopKeepers(t, dir) })
	command := program("heddle", append([]string{"dev", "--port", "0", "--data-dir", dir}, flags...)...)
	command.Dir = ts.MkAbs(".")
	dev := startDaemon(t, command)
	ts.Setenv("HEDDLE_ADDRESS", dev.awaitLog(`ready at (\S+)`))
	ts.Setenv("PORT", dev.awaitLog(`ready at \S+:(\d+)`))
	ts.Setenv("DATA", dir)
}

func expectExit(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); !failed || exit.String() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
