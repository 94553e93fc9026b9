package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-rm/heddle/api"
)

func weights(a, b int) string {
	return fmt.Sprintf(`<allocations>
  <queue name="a"><weight>%d</weight></queue>
  <queue name="b"><weight>%d</weight></queue>
</allocations>`, a, b)
}

// This waits for the default interval, so that the default itself is under test.
func TestEditingTheAllocationFileChangesShares(t *testing.T) {
	t.Parallel()
	c := newCluster(t, weights(3, 1))
	a, b := c.start("sleep 0.3", "-q", "a", "-n", "5000"), c.start("sleep 0.3", "-q", "b", "-n", "5000")
	c.addNode()
	c.awaitRunning(a, 3)
	c.awaitRunning(b, 1)

	writeFile(t, c.queueFile(), weights(1, 3))
	c.awaitRunning(b, 3)
	c.awaitRunning(a, 1)
	if share := c.queue("root.b").Share.VCores; share != 3 {
		t.Errorf("the share of b is %d cores", share)
	}
	c.rm.awaitLog(`root.b: weight 1 -> 3`)
	contains(t, c.rm.log(), `"reloaded the queue file" file=`+c.queueFile(), "root.a: weight 3 -> 1")
}

func TestASecondAppWaitsUnderAUserLimitOfOne(t *testing.T) {
	t.Parallel()
	c := newCluster(t, `<allocations><userMaxAppsDefault>1</userMaxAppsDefault></allocations>`)
	c.addNode("--set", "node.shared-account=nobody")
	first := c.start(c.until("go"))
	second := c.start("true")
	c.awaitEnd(c.start("true", "--user", "someone-else"), api.StateFinished)

	waiting := c.app(second)
	if waiting.State != api.StateAccepted || waiting.Reason.Code != api.ReasonUserAppLimit {
		t.Fatalf("the second app is %+v", waiting)
	}
	contains(t, c.heddle("apps").stdout, "may run 1 app at a time", "userMaxAppsDefault")
	c.touch("go")
	if ended, started := c.awaitEnd(first, api.StateFinished).Finished, c.awaitEnd(second, api.StateFinished).Started; started.Before(ended) {
		t.Errorf("the second app started at %s, before the first ended at %s", started, ended)
	}
}

func TestFIFOServesPriorityThenSubmitOrder(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", "scheduler.class=FifoScheduler")
	c.addNode("--vcores", "1")
	c.start("echo running >> order; "+c.until("go"), "--priority", "VERY_LOW")
	for _, priority := range []string{"LOW", "0", "very_high", "NORMAL", "7", "HIGH", "VERY_LOW"} {
		c.start("echo "+priority+" >> order", "--priority", priority)
	}
	c.touch("go")
	want := []string{"running", "7", "very_high", "HIGH", "0", "NORMAL", "LOW", "VERY_LOW"}
	if diff := cmp.Diff(want, c.awaitLines("order", len(want))); diff != "" {
		t.Error(diff)
	}
}

func TestABadQueueFileChangesNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, weights(3, 1), "scheduler.reload-interval=50ms")
	for content, wanted := range map[string]string{
		"":                 ":1: the file is empty",
		weights(1, 1)[:75]: ":3: malformed XML: the file ends inside",
		weights(1, -2):     ":3: weight: -2 is below",
		"<configuration/>": ":1: the top element is <configuration>",
		strings.Replace(weights(1, 1), "</weight>", "</wait>", 1): ":2: malformed XML",
	} {
		writeFile(t, c.queueFile(), content)
		contains(t, c.rmadmin("refreshQueues").expect(t, 1).stderr, c.queueFile()+wanted)
		contains(t, c.rm.log(), c.queueFile()+wanted)
		contains(t, c.heddle("queues").stderr, c.queueFile()+wanted)
	}
	check(t, os.Remove(c.queueFile()))
	contains(t, c.rmadmin("-refreshQueues").expect(t, 1).stderr, c.queueFile(), "no such file")
	if weight := c.queue("root.a").Weight; weight != 3 {
		t.Errorf("the weight became %g", weight)
	}

	writeFile(t, c.queueFile(), weights(3, 1))
	eventually(t, "the fault is cleared", func() bool { return c.heddle("queues").stderr == "" })
}

func TestRefreshQueuesReloadsCapacity(t *testing.T) {
	t.Parallel()
	sample := readFile("../conf/capacity-scheduler.xml")
	c := newCluster(t, sample, "scheduler.class=capacity", "scheduler.reload-interval=10ms")
	c.addNode()
	id := c.start(c.until("never"), "-n", "9")
	if reason := c.awaitRunning(id, 2).Reason; reason.Code != api.ReasonQueueMaximum {
		t.Errorf("the reason is %+v", reason)
	}
	contains(t, c.heddle("run", "-q", "prodution", "true").expect(t, 1).stderr, "did you mean root.production?")

	writeFile(t, c.queueFile(), strings.NewReplacer(">75<", ">50<", ">25<", ">50<", ">50<", ">75<").Replace(sample))
	contains(t, c.rmadmin("--address", c.url, "-refreshQueues").expect(t, 0).stdout,
		"root.default: guarantee 25% -> 50%", "root.default: maximum 50% -> 75%")
	c.awaitRunning(id, 3)
}
