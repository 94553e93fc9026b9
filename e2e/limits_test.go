package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/heddle-rm/heddle/api"
)

// underEachMethod runs a test with cgroups, where the machine lets it, and with processes watched.
func underEachMethod(t *testing.T, test func(*testing.T, *cluster), flags ...string) {
	for _, setting := range []string{"auto", "watch"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			c, east, _ := twoNodes(t, append([]string{"--set", "node.limits=" + setting}, flags...)...)
			method := east.awaitLog(`limits=(\S+)`)
			if setting == "auto" && method == "watch" {
				t.Skip("no cgroup can be made here")
			}
			contains(t, c.heddle("nodes").stdout, method)
			test(t, c)
		})
	}
}

func TestMemoryIsLimitedAndRecorded(t *testing.T) {
	t.Parallel()
	underEachMethod(t, func(t *testing.T, c *cluster) {
		// Each of the two processes is under the limit by itself.
		const hog = "import os, time; os.fork(); data = b'x' * (150 << 20); time.sleep(100)"
		contains(t, c.heddle("run", "--memory", "200MiB", "python3", "-c", hog).expect(t, 137).stderr, "status -104", "the limit is 200 MiB", "its peak was", "--memory")

		const modest = "import mmap, time; virtual = mmap.mmap(-1, 2 << 30); data = b'x' * (60 << 20)\nwhile time.process_time() < 0.3: pass"
		c.heddle("run", "--memory", "200MiB", "python3", "-c", modest).expect(t, 0)
		used := c.runs(api.AppID{Seq: 2})[0]
		if used.PeakMemoryBytes < 60<<20 || used.PeakMemoryBytes > 100<<20 || used.CPUSeconds < 0.25 || used.CPUSeconds > 5 {
			t.Errorf("60 MiB and 0.3 s were recorded as %d bytes and %g s", used.PeakMemoryBytes, used.CPUSeconds)
		}
		contains(t, c.heddle("status", "2").stdout, "200 MiB, 1 vcore", fmt.Sprintf("%d MiB (", (used.PeakMemoryBytes+1<<20-1)>>20))
	})
}

func TestProcessesAreLimited(t *testing.T) {
	t.Parallel()
	underEachMethod(t, func(t *testing.T, c *cluster) {
		failed := c.awaitEnd(c.start("for i in $(seq 40); do sleep 100 & done; wait"), api.StateFailed)
		contains(t, failed.Diagnostics, "limit of 20 processes", "node.max-processes")
	}, "--set", "node.max-processes=20")
}

func TestCoresAreWeightedAndCapped(t *testing.T) {
	t.Parallel()
	c, east, _ := twoNodes(t, "--set", "node.cpu-limit=strict")
	if east.awaitLog(`limits=(\S+)`) != "cgroups-v1" {
		t.Skip("this reads the files of cgroups v1")
	}
	const script = `cd $(find /sys/fs/cgroup/cpu/ -name "*$HEDDLE_CONTAINER_ID") && grep -cx $$ cgroup.procs && cat cpu.shares cpu.cfs_quota_us`
	equal(t, "membership, shares and quota", c.heddle("run", "--vcores", "3", "sh", "-c", script).expect(t, 0).stdout, "1\n3072\n300000\n")
}

func TestResourcesAreFreedOnlyWhenTheWholeTreeIsDead(t *testing.T) {
	t.Parallel()
	underEachMethod(t, func(t *testing.T, c *cluster) {
		writeFile(t, c.path("stubborn"), "#!/bin/sh\ntrap 'echo term >> signals' TERM; echo $$ >> pids; "+c.until("never"))
		const daemonise = "(env -i setsid ./stubborn >/dev/null 2>&1 &); "
		exits, killed := c.start(daemonise+c.until("go")), c.start(daemonise+c.until("never"))
		pids := c.awaitLines("pids", 2)
		c.touch("go")
		c.heddle("kill", killed.String()).expect(t, 0)
		c.awaitEnd(exits, api.StateFinished)
		c.awaitEnd(killed, api.StateKilled)
		for _, text := range pids {
			if pid, _ := strconv.Atoi(text); alive(pid) {
				t.Errorf("process %d outlived its container", pid)
			}
		}
		equal(t, "signals", readFile(c.path("signals")), "term\nterm\n")
	}, "--set", "node.kill-grace=2s")
}

func TestNoGPUIsGivenTwice(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	writeFile(t, c.path("bin/nvidia-smi"), "#!/bin/sh\nprintf '0\\n1\\n2\\n'")
	found := c.newNode("--set", "node.host=found")
	found.env = []string{"PATH=" + c.path("bin") + ":" + os.Getenv("PATH")}
	c.startNode(found)
	c.addNode("--set", "node.host=listed", "--set", "node.gpus=4,7")

	id := c.start("echo ${HEDDLE_NODE%:*} $CUDA_VISIBLE_DEVICES >> devices; "+c.until("go"), "--gpus", "1", "-n", "6")
	equal(t, "devices", sortedLines(strings.Join(c.awaitLines("devices", 5), "\n")), []string{"found 0", "found 1", "found 2", "listed 4", "listed 7"})
	equal(t, "waiting tasks", c.app(id).Tasks.Waiting, 1)
	equal(t, "what a task without GPUs sees", c.heddle("run", "--env", "CUDA_VISIBLE_DEVICES=0", "printenv", "CUDA_VISIBLE_DEVICES").expect(t, 0).stdout, "\n")
	c.touch("go")
	c.awaitEnd(id, api.StateFinished)
	equal(t, "three at once", c.heddle("run", "--gpus", "3", "printenv", "CUDA_VISIBLE_DEVICES").expect(t, 0).stdout, "0,1,2\n")
}

func TestUseIsNotCarriedFromOneTaskToTheNext(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	c.addNode("--vcores", "1")
	id := c.start(`[ $HEDDLE_TASK_INDEX = 1 ] || awk 'BEGIN { for (i = 0; i < 1e7; i++); }'`, "-n", "2")
	c.awaitEnd(id, api.StateFinished)
	if runs := c.runs(id); runs[1].CPUSeconds > runs[0].CPUSeconds/2 {
		t.Errorf("a busy task used %g s, and the idle one after it %g s", runs[0].CPUSeconds, runs[1].CPUSeconds)
	}
}
