package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/heddle-rm/heddle/api"
)

// hostsUsed runs as many tasks as would spread over both nodes, and lists where they ran.
func (c *cluster) hostsUsed() string {
	c.t.Helper()
	output := c.heddle("run", "-n", "2", "sh", "-c", "echo ${HEDDLE_NODE%:*}").expect(c.t, 0).stdout
	return strings.Join(sortedLines(output), " ")
}

func TestAnUnhealthyNodeGetsNoWorkAndLosesNone(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	writeFile(t, c.path("health"), "#!/bin/sh\nif [ -e "+c.path("sick")+" ]; then echo ERROR the fan stopped; fi")
	east := c.addNode("--set", "node.host=east", "--set", "node.health-script="+c.path("health"), "--set", "node.health-interval=50ms")
	resident := c.start(c.until("go"))
	c.addNode("--set", "node.host=west")
	c.awaitNode(c.addNode("--set", "node.min-free-disk=60TiB"), api.NodeUnhealthy)
	c.touch("sick")
	c.awaitNode(east, api.NodeUnhealthy)
	contains(t, c.heddle("nodes").stdout, "the fan stopped", "node.min-free-disk")
	equal(t, "hosts", c.hostsUsed(), "west west")

	c.touch("go")
	c.awaitEnd(resident, api.StateFinished)
	equal(t, "runs", len(c.runs(resident)), 1)
	check(t, os.Remove(c.path("sick")))
	c.awaitNode(east, api.NodeRunning)
	equal(t, "hosts", c.hostsUsed(), "east west")
}

func TestDrainingANode(t *testing.T) {
	t.Parallel()
	c, east, west := twoNodes(t)
	resident := c.submit("stages: [{command: '" + c.until("go") + "', prefer: {hosts: east}}]")
	c.awaitRunning(resident, 1)
	c.rmadmin("drain", "east").expect(t, 0)
	c.restartRM()
	c.awaitNode(east, api.NodeDraining)
	c.awaitNode(west, api.NodeRunning)
	equal(t, "hosts", c.hostsUsed(), "west west")

	c.rmadmin("drain", east.id, "--timeout", "100ms").expect(t, 0)
	c.awaitNode(east, api.NodeDrained)
	c.touch("go")
	c.awaitEnd(resident, api.StateFinished)
	runs := c.runs(resident)
	equal(t, "runs", []string{runs[0].Node, string(runs[0].State), runs[1].Node}, []string{east.id, "LOST", west.id})
	c.rmadmin("undrain", "east").expect(t, 0)
	equal(t, "hosts", c.hostsUsed(), "east west")
	contains(t, c.rmadmin("drain", "esat").expect(t, 1).stderr, "esat")
}

func TestIncludeAndExcludeFiles(t *testing.T) {
	t.Parallel()
	include, exclude := filepath.Join(t.TempDir(), "include"), filepath.Join(t.TempDir(), "exclude")
	writeFile(t, include, "\ufeffeast # the old one\r\nWEST\r\n")
	writeFile(t, exclude, "")
	c := newCluster(t, "", "rm.include-file="+include, "rm.exclude-file="+exclude)
	east, _ := c.addNode("--set", "node.host=east"), c.addNode("--set", "node.host=west")
	c.awaitNode(c.addNode("--set", "node.host=north"), api.NodeDrained)
	contains(t, c.heddle("nodes").stdout, "ruled out by the include or exclude file")

	writeFile(t, exclude, "east\n")
	contains(t, c.rmadmin("-refreshNodes").expect(t, 0).stdout, east.id)
	equal(t, "hosts", c.hostsUsed(), "west west")
	writeFile(t, exclude, "")
	c.rmadmin("refreshNodes").expect(t, 0)
	equal(t, "hosts", c.hostsUsed(), "east west")
}

func TestResizingAndRelabellingANode(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	id := c.start(c.until("go"), "-n", "12", "--memory", "1GiB")
	c.awaitRunning(id, 8)
	c.rmadmin("setNode", "east", "--vcores", "6").expect(t, 0)
	c.awaitRunning(id, 10)
	c.rmadmin("setNode", "east", "--vcores", "1", "--label", "slow", "--rack", "/cellar").expect(t, 0)
	contains(t, c.heddle("nodes").stdout, "/cellar", "slow", "6 / 1")
	c.touch("go")
	c.awaitEnd(id, api.StateFinished)
	equal(t, "runs", len(c.runs(id)), 12)
	equal(t, "hosts", c.hostsUsed(), "west west")
	c.rmadmin("setNode", "east", "--reset").expect(t, 0)
	equal(t, "hosts", c.hostsUsed(), "east west")
}

func TestTheLogCapKeepsTheNewestOutput(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t, "--set", "node.log-cap=1MiB")
	c.awaitEnd(c.start("seq 1000000"), api.StateFinished)
	logs := c.heddle("logs", "1")
	if size := len(logs.stdout); size > 1<<20 || size < 1<<19 || !strings.HasSuffix(logs.stdout, "\n999999\n1000000\n") {
		t.Errorf("%d bytes were kept, and they end in %q", size, logs.stdout[max(0, size-30):])
	}
	contains(t, logs.stderr, "node.log-cap")
}

func TestLogsAndTheEndOfStderrOutliveTheirNode(t *testing.T) {
	t.Parallel()
	shared := t.TempDir()
	c := newCluster(t, "", "shared-log-dir="+shared)
	copying, plain := c.addNode("--set", "node.host=east", "--set", "shared-log-dir="+shared), c.addNode("--set", "node.host=west")
	c.awaitEnd(c.submit("stages: [{command: echo copied, exclude: west}]"), api.StateFinished)
	failed := c.submit("stages: [{command: 'seq 5000 >&2; exit 1', exclude: east}]")
	c.awaitEnd(failed, api.StateFailed)
	for _, n := range []*node{copying, plain} {
		n.stop(syscall.SIGTERM)
		check(t, os.RemoveAll(n.dir))
	}
	c.restartRM()
	equal(t, "the copied log", c.heddle("logs", "1").expect(t, 0).stdout, "copied\n")
	equal(t, "bytes of stderr", len(c.runs(failed)[0].StderrTail), 4<<10)
	contains(t, c.heddle("why", "2").stdout, "| 5000")
	contains(t, c.heddle("logs", "2", "--stderr").stdout, "4999\n5000\n")
}

func TestTheOldestKeptFilesGoFirst(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	small := c.addNode("--set", "node.host=east", "--set", "node.kept-size=3MiB", "--set", "node.cache-size=2MiB", "--set", "node.health-interval=20ms")
	c.addNode("--set", "node.host=west", "--set", "node.retention=1ms", "--set", "node.health-interval=20ms")
	leave := func(notOn, content string) string {
		writeFile(t, c.path("input"), strings.Repeat(content, 1200<<10))
		id := c.submit("files: [input]\nstages: [{command: cp input left, exclude: " + notOn + "}]")
		c.awaitEnd(id, api.StateFinished)
		return c.runs(id)[0].Kept + "/left"
	}
	oldest, middle, newest, expired := leave("west", "a"), leave("west", "b"), leave("west", "c"), leave("east", "d")
	eventually(t, "the old files go", func() bool { return readFile(oldest)+readFile(expired) == "" })
	equal(t, "bytes still kept", len(readFile(middle))+len(readFile(newest)), 2400<<10)
	equal(t, "files in the cache", len(filesIn(t, small.dir+"/node/cache")), 1)
	contains(t, c.heddle("logs", "1").stderr+c.heddle("status", "1").stdout, filepath.Dir(oldest))
}
