package e2e

import (
	"bufio"
	"os"
	"syscall"
	"testing"

	"github.com/heddle-rm/heddle/api"
)

func TestOnlyInterruptingTheSubmitterKills(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	script, id := "echo up; "+c.until("go"), api.AppID{Seq: 1}
	submitter := startDaemon(t, c.command("heddle", "run", "sh", "-c", script))
	submitter.awaitLog("up")
	submitter.stop(syscall.SIGHUP)
	contains(t, submitter.log(), "detached", "heddle logs -f 1")

	follower, waiter := startDaemon(t, c.command("heddle", "logs", "-f", "1")), startDaemon(t, c.command("heddle", "wait", "1"))
	follower.awaitLog("up")
	follower.stop(syscall.SIGINT)
	waiter.stop(syscall.SIGINT)
	c.touch("go")
	c.awaitEnd(id, api.StateFinished)

	interrupted := startDaemon(t, c.command("heddle", "submit", c.specFile("stages: [{command: 'echo up; sleep 150'}]")))
	interrupted.awaitLog("up\n")
	equal(t, "exit status", interrupted.stop(syscall.SIGINT), 130)
	contains(t, interrupted.log(), "interrupted; killed")
	c.awaitEnd(api.AppID{Seq: 2}, api.StateKilled)
}

func TestAClosedPipeOnlyDetaches(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	output, input, err := os.Pipe()
	check(t, err)
	command := c.command("heddle", "run", "sh", "-c", "echo one; "+c.until("closed")+"; echo two; "+c.until("go"))
	command.Stdout = input
	check(t, command.Start())
	check(t, input.Close())
	line, _ := bufio.NewReader(output).ReadString('\n')
	equal(t, "the first line", line, "one\n")
	check(t, output.Close())
	c.touch("closed")
	_ = command.Wait()
	equal(t, "exit status", command.ProcessState.ExitCode(), 128+int(syscall.SIGPIPE))
	c.touch("go")
	c.awaitEnd(api.AppID{Seq: 1}, api.StateFinished)
}
