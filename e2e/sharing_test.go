package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-rm/heddle/api"
)

func TestAStarvedQueueGetsItsGuarantee(t *testing.T) {
	t.Parallel()
	const timeout, grace = 2 * time.Second, 2 * time.Second
	for class, file := range map[string]string{
		"fair": `<allocations><queue name="batch"/><queue name="urgent">
		  <minResources>4096 mb, 2 vcores</minResources><minSharePreemptionTimeout>2</minSharePreemptionTimeout>
		</queue></allocations>`,
		"capacity": "user-limit-factor: -1\nqueues: [{name: batch, capacity: 50}, {name: urgent, capacity: 50}]",
	} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, file, "scheduler.class="+class, "scheduler.preemption=true", "scheduler.preemption-grace=2s", "scheduler.capacity.preemption-delay=2s")
			c.addNode()
			// The victims note their notice and hold on, so the whole grace period passes.
			batch := c.start("trap 'echo term >> notices' TERM; echo up >> started; "+c.until("go"), "-q", "batch", "-n", "4")
			c.awaitLines("started", 4)
			urgent := c.start(c.until("go"), "-q", "urgent", "-n", "2")
			due := c.awaitApp(urgent, "knows when it may preempt", func(app api.App) bool { return app.Reason != nil && !app.Reason.PreemptionDue.IsZero() }).Reason.PreemptionDue
			served := c.awaitRunning(urgent, 2)

			equal(t, "notices", c.awaitLines("notices", 2), []string{"term", "term"})
			if due.Before(served.Submitted.Add(timeout-10*time.Millisecond)) || served.Started.Before(due.Add(grace-10*time.Millisecond)) {
				t.Errorf("submitted at %s, due at %s and started at %s", served.Submitted, due, served.Started)
			}
			t.Logf("served %s after its submission", served.Started.Sub(served.Submitted))
			c.touch("go")
			equal(t, "preempted containers", c.awaitEnd(batch, api.StateFinished).Preempted, 2)
			var victims []string
			for _, run := range c.runs(batch) {
				if run.State == api.RunPreempted {
					victims = append(victims, fmt.Sprint(run.ExitCode))
					contains(t, run.Message, "preempted by scheduler", urgent.String(), "root.urgent")
				}
			}
			equal(t, "statuses of the victims", victims, []string{"-102", "-102"})
		})
	}
}

func TestWhyExplainsUnderEachPolicy(t *testing.T) {
	t.Parallel()
	for _, class := range []string{"fifo", "fair", "capacity"} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, "", "scheduler.class="+class)
			early := c.start(c.until("go"), "--vcores", "4")
			contains(t, c.heddle("why", "1").expect(t, 0).stdout, "no node")
			c.addNode()
			c.addNode("--vcores", "1", "--memory", "16GiB")
			c.awaitRunning(early, 1)
			c.start("true", "--vcores", "2")
			last := c.start("true", "--vcores", "2")
			equal(t, "position in line", c.app(last).Reason.Position, 2)
			contains(t, c.heddle("why", "3").stdout, "Nodes, for a container of 2 GiB, 2 vcores", "1  is too small in vcores", "1  is short of free vcores")

			never := c.heddle("run", "--detach", "--vcores", "4", "--memory", "12GiB", "true")
			contains(t, never.stderr, "12 GiB")
			c.touch("go")
			c.awaitEnd(last, api.StateFinished)
			contains(t, c.heddle("why", "3").stdout, "succeeded")
		})
	}
}

func TestMoveAndPriorityLastThroughARestart(t *testing.T) {
	t.Parallel()
	c := newCluster(t, `<allocations><queue name="small"><maxResources>2048 mb, 1 vcores</maxResources></queue><queue name="big"/></allocations>`)
	c.addNode()
	id := c.start(c.until("go"), "-q", "small", "-n", "3")
	contains(t, c.awaitRunning(id, 1).Reason.Setting, "maxResources of root.small")
	c.heddle("move", "1", "big").expect(t, 0)
	c.heddle("priority", "1", "high").expect(t, 0)
	c.awaitRunning(id, 3)
	equal(t, "cores left in the old queue", c.queue("root.small").Used.VCores, 0)

	c.restartRM()
	app := c.app(id)
	equal(t, "queue and priority", fmt.Sprint(app.Queue, " ", app.Priority), "root.big 1")
}

func TestADryRunTellsWhatAReloadThenDoes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, weights(3, 1), "scheduler.reload-interval=1h")
	c.addNode()
	a, b := c.start(c.until("go"), "-q", "a", "-n", "2"), c.start(c.until("go"), "-q", "b", "-n", "6")
	c.awaitRunning(b, 2)

	const next = `<allocations><queue name="b"><queue name="child"/></queue><queue name="c"/></allocations>`
	writeFile(t, c.path("next.xml"), next)
	contains(t, c.rmadmin("refreshQueues", "--dry-run", "--file", "next.xml").expect(t, 0).stdout, b.String(), "no longer be a leaf", "2 shares and 1 application")
	writeFile(t, c.queueFile(), weights(1, 3))
	contains(t, c.rmadmin("refreshQueues", "--dry-run").expect(t, 0).stdout, "root.a: weight 3 -> 1", "6 GiB, 3 vcores")
	equal(t, "the weight after a dry run", c.queue("root.a").Weight, 3)

	writeFile(t, c.queueFile(), next)
	c.rmadmin("refreshQueues").expect(t, 0)
	contains(t, c.heddle("queues").stdout, "draining")
	later := c.start("true", "-q", "b.child")
	c.touch("go")
	for _, id := range []api.AppID{a, b, later} {
		app := c.awaitEnd(id, api.StateFinished)
		equal(t, "runs", len(c.runs(id)), app.Tasks.Total)
	}
}

func TestABigContainerIsNotStarvedBySmallOnes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, weights(1, 1))
	c.addNode()
	small := c.start("sleep 0.$((HEDDLE_TASK_INDEX % 4 + 1))", "-q", "a", "-n", "100000")
	c.awaitRunning(small, 4)
	c.awaitEnd(c.start("true", "-q", "b", "--vcores", "3"), api.StateFinished)
}

func TestCapacityLabelsMappingsAndLifetimes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, `
queue-mappings: g:ml:train,u:%user:brief
root:
  accessible-node-labels.fast.capacity: 100
  queues:
    - {name: brief, capacity: 50, maximum-application-lifetime: 1, accessible-node-labels: ' '}
    - {name: closed, capacity: 0, state: stopped}
    - name: train
      capacity: 50
      accessible-node-labels: fast
      default-node-label-expression: fast
      accessible-node-labels.fast.capacity: 100
`, "scheduler.class=capacity", "groups=learner=ml")
	c.addNode()
	fast := c.addNode("--set", "node.label=fast", "--set", "node.shared-account=nobody")

	mapped := c.awaitEnd(c.start("true", "--user", "learner"), api.StateFinished)
	equal(t, "queue and node", []string{mapped.Queue, c.runs(mapped.ID)[0].Node}, []string{"root.train", fast.id})
	contains(t, c.awaitEnd(c.start(c.until("never")), api.StateKilled).Diagnostics, "lifetime")
	contains(t, c.heddle("run", "-q", "closed", "true").expect(t, 1).stderr, "stopped")
	contains(t, c.heddle("run", "-q", "brief", "--label", "fast", "true").expect(t, 1).stderr, "label")
}

func TestTheAllocationFileMayBeAURL(t *testing.T) {
	t.Parallel()
	var weight atomic.Int32
	weight.Store(2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, weights(int(weight.Load()), 1)) }))
	defer server.Close()
	c := newCluster(t, "", "scheduler.allocation-file="+server.URL+"/fair.xml", "scheduler.reload-interval=50ms")
	equal(t, "weight", c.queue("root.a").Weight, 2)
	weight.Store(5)
	eventually(t, "the new weight is read", func() bool { return c.queue("root.a").Weight == 5 })
}

func TestASiteFileConfiguresTheDaemons(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var site strings.Builder
	for _, property := range [][2]string{
		{"here", dir}, {"yarn.scheduler.fair.allocation.file", "${here}/pools.xml"},
		{"yarn.resourcemanager.scheduler.class", "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"},
		{"yarn.log-aggregation-enable", "true"}, {"yarn.resourcemanager.keytab", "/etc/rm.keytab"},
	} {
		fmt.Fprintf(&site, "<property><name>%s</name><value>%s</value></property>\n", property[0], property[1])
	}
	writeFile(t, dir+"/yarn-site.xml", "<configuration>\n"+site.String()+"</configuration>")
	writeFile(t, dir+"/pools.xml", weights(7, 1))

	rm := startDaemon(t, program("heddle-rm", "--config", dir+"/yarn-site.xml", "--data-dir", dir, "--port", "0"))
	send(t, http.MethodGet, rm.awaitLog(`is listening" url=(\S+)`)+"/api/v1/queues", "").expect(t, http.StatusOK, `"weight":7`)
	contains(t, rm.log(), "heddle check")
	first, rest, _ := strings.Cut(run(t, program("heddle", "check", dir+"/yarn-site.xml")).expect(t, 0).stdout, "\n")
	contains(t, first, "yarn-site.xml:6: may block a migration: yarn.resourcemanager.keytab")
	contains(t, rest, "yarn.log-aggregation-enable is ignored")
}

func TestWhyNamesAnAppThatHoldsASlotAndCannotRun(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "queues: {c: {maxResources: 3GiB, maxRunningApps: 1}}")
	c.addNode()
	c.start("true", "-q", "c", "--memory", "4GiB")
	contains(t, c.app(c.start("true", "-q", "c")).Reason.Message, "counting application 1, which cannot run")
}
