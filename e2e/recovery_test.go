package e2e

import (
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-rm/heddle/api"
)

func (c *cluster) expectLedger(want ...string) {
	c.t.Helper()
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(c.awaitLines("ledger", len(want))))); diff != "" {
		c.t.Errorf("the ledger differs:\n%s", diff)
	}
}

func (c *cluster) expectRuns(id api.AppID, want ...api.RunState) {
	c.t.Helper()
	var got []api.RunState
	for _, run := range c.runs(id) {
		got = append(got, run.State)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		c.t.Errorf("the runs differ:\n%s", diff)
	}
}

func TestAppsAreThereAfterTheResourceManagerIsKilled(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	c.addNode()
	c.heddle("run", "--", "sh", "-c", "echo kept; exit 7").expect(t, 7)
	follower := startDaemon(t, c.command("heddle", "run", "-n", "6", "--", "sh", "-c",
		"echo $HEDDLE_TASK_INDEX >> ledger; echo before; "+c.until("go")+"; echo after >> ended"))
	c.awaitLines("ledger", 4)
	follower.awaitLog(`(before\n){4}`)
	waiting := c.start("true")

	c.rm.stop(syscall.SIGKILL)
	c.touch("go")
	c.awaitLines("ended", 4)
	c.startRM()

	c.awaitEnd(waiting, api.StateFinished)
	if status := follower.awaitExit(); status != 0 {
		t.Errorf("heddle run exited with %d", status)
	}
	follower.awaitLog(`^(before\n){4}heddle: lost.*\n((heddle: .*\n)*before\n){2}(heddle: .*\n)*$`)
	c.expectLedger("0", "1", "2", "3", "4", "5")
	if failed := c.app(api.AppID{Seq: 1}); failed.ExitCode != 7 || c.heddle("logs", "1").stdout != "kept\n" {
		t.Errorf("history has %+v", failed)
	}
}

func TestContainersOutliveTheAgent(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	n := c.addNode()
	id := c.start("echo $HEDDLE_TASK_INDEX >> ledger; "+c.until("go$HEDDLE_TASK_INDEX")+"; echo >> ended; exit $((HEDDLE_TASK_INDEX * 5))", "-n", "2")
	c.awaitLines("ledger", 2)
	n.stop(syscall.SIGKILL)
	c.awaitNode(n, api.NodeSilent)
	c.touch("go1")
	c.awaitLines("ended", 1)

	c.startNode(n)
	n.stop(syscall.SIGTERM)
	c.startNode(n)
	c.touch("go0")
	if app := c.awaitEnd(id, api.StateFailed); app.ExitCode != 5 {
		t.Errorf("the exit code is %d", app.ExitCode)
	}
	c.expectRuns(id, api.RunSucceeded, api.RunFailed)
	c.expectLedger("0", "1")

	n.stop(syscall.SIGTERM)
	c.awaitNode(n, api.NodeShutdown)
}

func TestASilentNodeIsLostAndItsTasksRunElsewhere(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", "rm.node-expiry=4s")
	silent := c.addNode()
	id := c.start(`echo $$ >> pids; [ $HEDDLE_TASK_TRY -gt 1 ] || ` + c.until("never"))
	pid, err := strconv.Atoi(c.awaitLines("pids", 1)[0])
	check(t, err)
	other := c.addNode()

	check(t, silent.command.Process.Signal(syscall.SIGSTOP))
	c.awaitNode(silent, api.NodeLost)
	c.awaitEnd(id, api.StateFinished)
	c.expectRuns(id, api.RunLost, api.RunSucceeded)
	if node := c.runs(id)[1].Node; node != other.id {
		t.Errorf("the task ran again on %s", node)
	}

	check(t, silent.command.Process.Signal(syscall.SIGCONT))
	c.awaitNode(silent, api.NodeRunning)
	eventually(t, "the superseded container is killed", func() bool { return !alive(pid) })
}

func TestAKeepersDeathLosesItsContainers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	n := c.addNode()
	id := c.start(`[ $HEDDLE_TASK_TRY -gt 1 ] || { sleep 100 & echo $! >> pids; wait; }`)
	child, err := strconv.Atoi(c.awaitLines("pids", 1)[0])
	check(t, err)
	check(t, keepersUnder(n.dir)[0].Kill())

	c.awaitEnd(id, api.StateFinished)
	c.expectRuns(id, api.RunLost, api.RunSucceeded)
	eventually(t, "the container's child is killed", func() bool { return !alive(child) })
}
