package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/heddle-rm/heddle/api"
)

// sparkAnswer is that of testdata/shuffle.py: ten digits, and twice the sum of the squares.
const sparkAnswer = "10 665667000\n"

// sparkCluster has two nodes, and Spark's own clients.
type sparkCluster struct {
	*cluster
	home string
	east *node
}

func newSparkCluster(t *testing.T, queueFile string) *sparkCluster {
	home := os.Getenv("HEDDLE_TEST_SPARK")
	if home == "" {
		t.Skip("make test-compat runs this")
	}
	c := newCluster(t, queueFile, "scheduler.preemption-grace=100ms")
	for key, name := range map[string]string{"rm.client-port": "resourcemanager.address", "rm.master-port": "scheduler.address"} {
		c.settings = append(c.settings, key+"="+strings.TrimPrefix(c.hadoopAddress(name), "127.0.0.1:"))
	}
	c.env = []string{"HADOOP_CONF_DIR=" + c.path("hadoop-conf")}
	s := &sparkCluster{cluster: c, home: home, east: c.addNode("--set", "node.host=east")}
	c.addNode("--set", "node.host=west")
	t.Cleanup(func() {
		if t.Failed() {
			logs := c.heddle("logs", "1")
			t.Logf("%s\n%s", c.heddle("status", "1").stdout, logs.stderr[max(0, len(logs.stderr)-6000):])
		}
	})
	return s
}

func (s *sparkCluster) submit(mode string, args ...string) *daemon {
	command := exec.Command(s.home+"/bin/spark-submit", slices.Concat([]string{"--master", "yarn", "--deploy-mode", mode, "--executor-memory", "512m", "--driver-memory", "512m",
		"--conf", "spark.yarn.stagingDir=file://" + s.path("staging"), "--conf", "spark.yarn.jars=local:" + s.home + "/jars/*", "--conf", "spark.ui.enabled=false"}, args)...)
	command.Dir, command.SysProcAttr = s.dir, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	command.Env = slices.Concat(os.Environ(), s.env, []string{"SPARK_HOME=" + s.home})
	return startDaemon(s.t, command)
}

// shuffle submits testdata/shuffle.py, which pauses half way for each file that is named.
func (s *sparkCluster) shuffle(mode string, gate ...string) *daemon {
	writeFile(s.t, s.path("job.py"), readFile("testdata/shuffle.py"))
	writeFile(s.t, s.path("helper.py"), "def square(n): return n * n")
	var bundle bytes.Buffer
	stream := tar.NewWriter(&bundle)
	check(s.t, errors.Join(stream.AddFS(fstest.MapFS{"bundle/factor": {Data: []byte("2")}}), stream.Close()))
	writeFile(s.t, s.path("b.tar"), bundle.String())
	return s.submit(mode, append([]string{"--num-executors", "2", "--py-files", "helper.py", "--archives", "b.tar#bundle", "job.py", s.path("answer")}, gate...)...)
}

// awaitSpark allows for several JVMs starting on a small machine.
func awaitSpark(d *daemon) int {
	select {
	case <-d.exited:
	case <-time.After(3 * patience):
	}
	return d.awaitExit()
}

func TestSparkInEachMode(t *testing.T) {
	for _, mode := range []string{"client", "cluster"} {
		t.Run(mode, func(t *testing.T) {
			s := newSparkCluster(t, "")
			equal(t, "the status of spark-submit", awaitSpark(s.shuffle(mode)), 0)
			equal(t, "the answer", readFile(s.path("answer")), sparkAnswer)
			app := s.awaitEnd(api.AppID{Seq: 1}, api.StateFinished)
			equal(t, "type and containers", fmt.Sprint(app.Type, " ", app.Tasks.Total), "SPARK 3")
			contains(t, s.heddle("logs", "1").stderr, "Finished task")
			s.rmadmin("audit").expect(t, 0)
		})
	}
}

func TestSparkSurvivesCrashesAndALostExecutor(t *testing.T) {
	s := newSparkCluster(t, "")
	submitter, id := s.shuffle("cluster", s.path("go")), api.AppID{Seq: 1}
	eventually(t, "the job is half done", func() bool { _, err := os.Stat(s.path("answer.half")); return err == nil })
	s.awaitRunning(id, 3)
	s.restartRM()
	s.east.stop(syscall.SIGKILL)
	s.startNode(s.east)
	// A replacement shows that the master has registered again, and heard of the loss.
	victim := s.runs(id)[1]
	s.rmadmin("audit").expect(t, 0)
	killContainer(t, victim.Container)
	s.awaitApp(id, "has a new executor", func(app api.App) bool { return app.Tasks.Total == 4 && app.Tasks.Running == 3 })
	s.touch("go")
	equal(t, "the status of spark-submit", awaitSpark(submitter), 0)
	equal(t, "the answer", readFile(s.path("answer")), sparkAnswer)
	equal(t, "the attempt", s.awaitEnd(id, api.StateFinished).Attempt.Number, 1)
}

func killContainer(t *testing.T, id string) {
	all, err := process.Processes()
	check(t, err)
	for _, p := range all {
		if env, _ := p.Environ(); slices.Contains(env, "HEDDLE_CONTAINER_ID="+id) {
			_ = p.Kill()
		}
	}
}

func TestAFailingSparkJobGetsASecondAttemptAndSaysWhy(t *testing.T) {
	s := newSparkCluster(t, "")
	writeFile(t, s.path("bad.py"), "raise SystemExit(7)")
	equal(t, "the status of spark-submit", awaitSpark(s.submit("cluster", "bad.py")), 1)
	s.awaitEnd(api.AppID{Seq: 1}, api.StateFailed)
	equal(t, "attempts", len(s.runs(api.AppID{Seq: 1})), 2)
	contains(t, s.heddle("why", "1").stdout, "exited with 7")
}

func TestSparksCopyOfHadoopsCLIs(t *testing.T) {
	s := newSparkCluster(t, weights(3, 1))
	yarn := func(class string, args ...string) *exec.Cmd {
		command := exec.Command("java", append([]string{"-cp", s.path("hadoop-conf") + ":" + filepath.Join(s.home, "jars/*"), "org.apache.hadoop.yarn.client.cli." + class}, args...)...)
		command.Dir = s.dir
		return command
	}
	says := func(class string, args ...string) string { return run(t, yarn(class, args...)).expect(t, 0).stdout }
	id := s.start(s.until("never"), "-q", "a", "--name", "resident")
	contains(t, says("ApplicationCLI", "application", "-list"), id.String(), "resident", "root.a", "RUNNING")
	contains(t, says("NodeCLI", "-list"), "Total Nodes:2", s.east.id)
	contains(t, says("QueueCLI", "-status", "a"), "Capacity : 75.00%")
	says("ApplicationCLI", "application", "-appId", id.String(), "-changeQueue", "b")
	says("ApplicationCLI", "application", "-appId", id.String(), "-updatePriority", "4")
	equal(t, "queue and priority", fmt.Sprint(s.app(id).Queue, s.app(id).Priority), "root.b4")
	writeFile(t, s.queueFile(), weights(9, 1))
	says("RMAdminCLI", "-refreshQueues")
	equal(t, "the weight", s.queue("root.a").Weight, 9)

	says("ApplicationCLI", "application", "-kill", id.String())
	s.awaitEnd(id, api.StateKilled)
}

func TestSparksDynamicAllocationGrowsAndShrinks(t *testing.T) {
	s := newSparkCluster(t, "")
	writeFile(t, s.path("elastic.py"), `import os, time
from pyspark import SparkContext
def wait_for(name):
    while not os.path.exists(name): time.sleep(0.1)
SparkContext().parallelize(range(2), 2).foreach(lambda _: wait_for("`+s.path("grown")+`"))
wait_for("`+s.path("shrunk")+`")`)
	submitter := s.submit("cluster", "--conf", "spark.dynamicAllocation.enabled=true", "--conf", "spark.dynamicAllocation.executorIdleTimeout=1s", "elastic.py")
	submitter.awaitLog("Submitted application")
	id := api.AppID{Seq: 1}
	s.awaitRunning(id, 3)
	s.touch("grown")
	s.awaitRunning(id, 1)
	s.touch("shrunk")
	equal(t, "the status of spark-submit", awaitSpark(submitter), 0)
}

func TestSparkHearsOfPreemptionAndOfMemoryLimits(t *testing.T) {
	s := newSparkCluster(t, "defaultQueueSchedulingPolicy: drf\ndefaultMinSharePreemptionTimeout: 0\nqueues: {urgent: {minResources: 7 vcores}}")
	writeFile(t, s.path("hog.py"), `import os, time
from pyspark import SparkContext, TaskContext
def work(_):
    open("`+s.path("started")+`", "w").close()
    while not os.path.exists("`+s.path("go")+`"): time.sleep(0.1)
    if TaskContext.get().attemptNumber() == 1: hog = b"x" * (2 << 30); time.sleep(100)
    while not os.path.exists("`+s.path("end")+`"): time.sleep(0.1)
    return 1
assert SparkContext().parallelize([0], 1).map(work).sum() == 1`)
	submitter := s.submit("cluster", "--num-executors", "1", "hog.py")
	eventually(t, "the task starts", func() bool { _, err := os.Stat(s.path("started")); return err == nil })
	urgent := s.start(s.until("served"), "-q", "urgent", "-n", "7", "--memory", "128MiB")
	s.awaitRunning(urgent, 7)
	s.touch("served")
	s.touch("go")
	s.awaitApp(api.AppID{Seq: 1}, "replaces an executor that failed", func(app api.App) bool { return app.Tasks.Failed == 1 && app.Tasks.Running == 2 })
	s.touch("end")
	equal(t, "the status of spark-submit", awaitSpark(submitter), 0)
	contains(t, s.heddle("logs", "1", "--stderr").stdout, "was preempted", "exceeding physical memory limits")
}
