package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/heddle-rm/heddle/api"
)

func TestTheResourceManagerComesUpWhateverBecameOfItsQueues(t *testing.T) {
	t.Parallel()
	c := newCluster(t, weights(3, 1))
	c.addNode()
	id := c.start("echo $HEDDLE_TASK_INDEX >> ledger; "+c.until("go"), "-q", "a", "-n", "6")
	c.awaitLines("ledger", 4)
	writeFile(t, c.queueFile(), weights(7, 1))
	c.rmadmin("refreshQueues").expect(t, 0)

	writeFile(t, c.queueFile(), weights(1, 1)[:60])
	c.restartRM()
	equal(t, "the weight", c.queue("root.a").Weight, 7)
	contains(t, c.rm.log(), "level=ERROR", "THE QUEUE FILE IS BROKEN")
	contains(t, c.heddle("queues").stderr, "malformed XML")

	writeFile(t, c.queueFile(), readFile("../conf/capacity-scheduler.xml"))
	c.settings = append(c.settings, "scheduler.class=capacity")
	c.restartRM()
	equal(t, "the queue that has gone", c.queue("root.a").State, api.QueueDraining)
	c.touch("go")
	c.awaitEnd(id, api.StateFinished)
	c.expectLedger("0", "1", "2", "3", "4", "5")
}

func TestAFailingDiskRefusesWorkAndLosesNone(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	n := c.addNode()
	id := c.submit("stages: [{command: 'echo ran >> DIR/ledger; " + c.until("go") + "; echo result > out; echo >> DIR/ended', outputs: out}]")
	c.awaitLines("ledger", 1)
	allowWrites := func(bytes uint64) {
		check(t, unix.Prlimit(c.rm.command.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	allowWrites(0)
	contains(t, c.heddle("run", "true").expect(t, 1).stderr, "cannot write its store", "heddle.db")
	c.touch("go")
	n.awaitLog("cannot store outputs")
	eventually(t, "reads are answered", func() bool { return strings.Count(c.heddle("apps").stdout, "application_") == 1 })

	allowWrites(unix.RLIM_INFINITY)
	c.awaitEnd(id, api.StateFinished)
	c.heddle("get", "1").expect(t, 0)
	equal(t, "the output", readFile(c.path("out")), "result\n")
	equal(t, "the next id", c.awaitEnd(c.start("true"), api.StateFinished).ID.Seq, 2)
	c.expectLedger("ran")
}

func TestALockedStoreIsRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	contains(t, run(t, program("heddle-rm", "--data-dir", c.dir, "--port", "0")).expect(t, 1).stderr, c.path("rm/heddle.db"), "in use")
	contains(t, c.rmadmin("backup", c.path("rm/heddle.db")).expect(t, 2).stderr, "own store")
	contains(t, c.rmadmin("backup", c.path("unmounted/saved.db")).expect(t, 1).stderr, "unmounted: no such file")
}

func TestABackupOfALiveStoreIsRestored(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "")
	s.join()
	token := s.token("ana")
	s.with(token, "run", "echo", "before").expect(t, 0)
	running := s.start(s.until("go"))
	s.awaitRunning(running, 1)
	s.rmadmin("backup", "saved.db").expect(t, 0)
	s.heddle("run", "echo", "after").expect(t, 0)

	s.rm.stop(syscall.SIGKILL)
	check(t, os.Rename(s.path("saved.db"), s.path("rm/heddle.db")))
	s.startRM()
	s.touch("go")
	s.awaitEnd(running, api.StateFinished)
	equal(t, "runs", len(s.runs(running)), 1)
	equal(t, "an old log", s.with(token, "logs", "1").expect(t, 0).stdout, "before\n")
	equal(t, "a new job's output", s.heddle("run", "echo", "new").expect(t, 0).stdout, "new\n")
	contains(t, s.heddle("status", "3").expect(t, 1).stderr, "no application")
	contains(t, s.rmadmin("audit").expect(t, 0).stdout, "0 faults")
}

func TestHistoryExpires(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", "rm.history-retention=1s")
	c.addNode()
	live := c.start(c.until("never"))
	c.heddle("run", "true").expect(t, 0)
	eventually(t, "the ended application goes", func() bool { return c.heddle("status", "2").status == 1 })
	equal(t, "runs of the live one", len(c.runs(live)), 1)
}
