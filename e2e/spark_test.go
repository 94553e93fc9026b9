package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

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
	// options go to each spark-submit, which adapt may change further.
	options []string
	adapt   func(*exec.Cmd)
}

func newSparkCluster(t *testing.T, queueFile string) *sparkCluster {
	home := peerHome(t, "SPARK")
	c := newCluster(t, queueFile, "scheduler.preemption-grace=100ms")
	return &sparkCluster{cluster: c, home: home, east: c.withTwoNodes()}
}

func (s *sparkCluster) submit(mode string, args ...string) *daemon {
	command := s.peer(s.home+"/bin/spark-submit", slices.Concat([]string{"--master", "yarn", "--deploy-mode", mode, "--executor-memory", "512m", "--driver-memory", "512m",
		"--conf", "spark.yarn.stagingDir=file://" + s.path("staging"), "--conf", "spark.yarn.jars=local:" + s.home + "/jars/*", "--conf", "spark.ui.enabled=false",
		"--conf", "spark.pyspark.python=/usr/bin/python3"}, s.options, args)...)
	if command.Env = append(command.Env, "SPARK_HOME="+s.home); s.adapt != nil {
		s.adapt(command)
	}
	return startDaemon(s.t, command)
}

// openToAll lets other accounts run Spark, which may be in a home directory, and write their answers.
func (s *sparkCluster) openToAll() {
	run(s.t, s.peer("sh", "-c", `cp -al "$0" spark || { rm -rf spark; cp -a "$0" spark; }`, s.home)).expect(s.t, 0)
	s.home = s.path("spark")
	check(s.t, os.Chmod(s.dir, 0o777))
}

func (s *sparkCluster) awaitFile(name string) {
	s.t.Helper()
	eventually(s.t, name+" exists", func() bool { _, err := os.Stat(s.path(name)); return err == nil })
}

// expectAnswer waits for testdata/shuffle.py.
func (s *sparkCluster) expectAnswer(submitter *daemon) {
	s.t.Helper()
	awaitPeer(submitter, 0)
	equal(s.t, "the answer", readFile(s.path("answer")), sparkAnswer)
	check(s.t, os.Remove(s.path("answer")))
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

func TestRealSparkInEachMode(t *testing.T) {
	for _, mode := range []string{"client", "cluster"} {
		t.Run(mode, func(t *testing.T) {
			s := newSparkCluster(t, "")
			s.expectAnswer(s.shuffle(mode))
			app := s.awaitEnd(api.AppID{Seq: 1}, api.StateFinished)
			equal(t, "type and containers", fmt.Sprint(app.Type, " ", app.Tasks.Total), "SPARK 3")
			contains(t, s.heddle("logs", "1").stderr, "Finished task")
			s.rmadmin("audit").expect(t, 0)
		})
	}
}

func TestRealSparkSurvivesCrashesAndALostExecutor(t *testing.T) {
	s := newSparkCluster(t, "")
	submitter, id := s.shuffle("cluster", s.path("go")), api.AppID{Seq: 1}
	s.awaitFile("answer.half")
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
	s.expectAnswer(submitter)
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

func TestRealSparkThatFailsGetsASecondAttemptAndSaysWhy(t *testing.T) {
	s := newSparkCluster(t, "")
	writeFile(t, s.path("bad.py"), "raise SystemExit(7)")
	awaitPeer(s.submit("cluster", "bad.py"), 1)
	s.awaitEnd(api.AppID{Seq: 1}, api.StateFailed)
	equal(t, "attempts", len(s.runs(api.AppID{Seq: 1})), 2)
	contains(t, s.heddle("why", "1").stdout, "exited with 7")
}

func TestRealSparksDynamicAllocationGrowsAndShrinks(t *testing.T) {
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
	awaitPeer(submitter, 0)
}

func TestRealSparkHearsOfPreemptionAndOfMemoryLimits(t *testing.T) {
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
	s.awaitFile("started")
	urgent := s.start(s.until("served"), "-q", "urgent", "-n", "7", "--memory", "128MiB")
	s.awaitRunning(urgent, 7)
	s.touch("served")
	s.touch("go")
	s.awaitApp(api.AppID{Seq: 1}, "replaces an executor that failed", func(app api.App) bool { return app.Tasks.Failed == 1 && app.Tasks.Running == 2 })
	s.touch("end")
	awaitPeer(submitter, 0)
	contains(t, s.heddle("logs", "1", "--stderr").stdout, "was preempted", "exceeding physical memory limits", "MB of 896 MB physical memory used")
}

func TestRealSparkWhoseMasterIsKilledGetsASecondAttempt(t *testing.T) {
	s := newSparkCluster(t, "")
	submitter, id := s.shuffle("cluster", s.path("go")), api.AppID{Seq: 1}
	s.awaitFile("answer.half")
	killContainer(t, s.app(id).MasterContainer)
	s.awaitApp(id, "gets a second attempt", func(app api.App) bool { return app.Attempts == 2 })
	s.touch("go")
	s.expectAnswer(submitter)
	equal(t, "the attempt", s.awaitEnd(id, api.StateFinished).Attempt.Number, 2)
}

func TestRealSparkAndJobsOnHDFS(t *testing.T) {
	home := peerHome(t, "SPARK")
	c := prepareCluster(t, "")
	as(t, "daemon", program("heddle")) // it skips the test unless other accounts can be taken
	hdfs, shell := c.startHDFS()
	writeFile(t, c.path("put/queues.xml"), weights(3, 1))
	writeFile(t, c.path("put/open/deep/text"), "open\n")
	writeFile(t, c.path("put/closed"), "closed\n")
	shell("-put", "put", "/d")
	shell("-chmod", "600", "/d/closed")
	shell("-chown", "daemon", "/d")
	c.settings = []string{"scheduler.allocation-file=" + hdfs + "/d/queues.xml"}
	c.begin()
	equal(t, "the weight in the allocation file", c.queue("root.a").Weight, 3)

	s := &sparkCluster{cluster: c, home: home, east: c.withTwoNodes(), options: []string{"--proxy-user", "daemon", "--conf", "spark.yarn.stagingDir=" + hdfs + "/d"}}
	s.openToAll()
	s.expectAnswer(s.shuffle("cluster"))
	equal(t, "the owner", c.app(api.AppID{Seq: 1}).User, "daemon")

	spec := c.specFile("files: [" + hdfs + "/d/open, " + hdfs + "/d/closed]\nstages: [{command: cat open/deep/text closed}]")
	equal(t, "what the job read", c.heddle("submit", spec).expect(t, 0).stdout, "open\nclosed\n")
	contains(t, c.heddle("submit", "--user", "bin", spec).stderr, "fetching closed", "Permission denied: user=bin")
}

func TestRealSparkOnSeveralHosts(t *testing.T) {
	home := peerHome(t, "SPARK")
	c := newSecured(t, "")
	as(t, "nobody", program("heddle"))
	s := &sparkCluster{cluster: c.cluster, home: home, east: c.join("--set", "node.bind=127.0.0.3")}
	c.join("--set", "node.bind=127.0.0.4")
	c.explainFailure()
	s.openToAll()
	c.token("ana", "--hadoop-file", c.path("ana.token"))
	check(t, os.Chmod(c.path("ana.token"), 0o644))
	s.adapt = func(command *exec.Cmd) {
		as(t, "nobody", command)
		command.Env = append(command.Env, "HADOOP_TOKEN_FILE_LOCATION="+c.path("ana.token"))
	}
	for i, mode := range []string{"cluster", "client"} {
		s.expectAnswer(s.shuffle(mode))
		equal(t, "the owner", c.awaitEnd(api.AppID{Seq: uint32(i + 1)}, api.StateFinished).User, "ana")
	}
	s.options = []string{"--proxy-user", "bo"}
	refused := s.shuffle("cluster")
	awaitPeer(refused, 1)
	contains(t, refused.log(), "submit with that user's own")
}

func TestRealSparkSurvivesAFailover(t *testing.T) {
	home := peerHome(t, "SPARK")
	as(t, "nobody", program("heddle"))
	g := newTrio(t, steady)
	s := &sparkCluster{cluster: g.cluster, home: home, east: g.join()}
	g.join()
	g.explainFailure()
	s.openToAll()
	g.members[0].awaitSite()
	g.token("ana", "--hadoop-file", g.path("ana.token"))
	check(t, errors.Join(os.Chmod(g.path("ana.token"), 0o644), os.Symlink(g.members[0].dir+"/hadoop-conf", g.path("hadoop-conf"))))
	s.adapt = func(command *exec.Cmd) {
		as(t, "nobody", command)
		command.Env = append(command.Env, "HADOOP_TOKEN_FILE_LOCATION="+g.path("ana.token"))
	}
	// The client and the master each meet a standby first.
	g.rmadmin("failover", "rm3").expect(t, 0)
	contains(t, g.yarn(0, "RMAdmin", "-getServiceState", "rm1"), "standby")
	contains(t, g.yarn(0, "RMAdmin", "-getServiceState", "rm3"), "active")
	submitter := s.shuffle("cluster", g.path("go"))
	s.awaitFile("answer.half")
	g.members[2].stop(syscall.SIGKILL)
	g.leader()
	g.touch("go")
	s.expectAnswer(submitter)
	app := g.awaitEnd(api.AppID{Seq: 1}, api.StateFinished)
	equal(t, "attempts and containers", fmt.Sprint(app.Attempts, " ", app.Tasks.Total), "1 3")
}

func TestRealSparksPoolsAndPages(t *testing.T) {
	s := newSparkCluster(t, "")
	writeFile(t, s.path("pools.py"), readFile("testdata/pools.py"))
	submitter := s.submit("cluster", "--num-executors", "2", "--conf", "spark.ui.enabled=true", "--conf", "spark.scheduler.mode=FAIR",
		"--conf", "spark.yarn.historyServer.address=history.example:18080", "pools.py", s.dir)
	s.awaitFile("both")
	tracking := submitter.awaitLog(`tracking URL: (\S+)`)
	browse := func(url string) reply {
		page := send(t, "GET", url, "")
		for range 5 {
			if next := page.header.Get("Location"); next != "" {
				url = strings.Replace(strings.Replace("\n"+next, "\n/", "http://"+strings.Split(url, "/")[2]+"/", 1), "\n", "", 1)
				page = send(t, "GET", url, "")
			}
		}
		return page
	}
	app := s.app(api.AppID{Seq: 1})
	browse(tracking).expect(t, 200, "Spark Jobs", `href="`+api.ProxyPath(app.ID)+"/static/")
	browse(tracking+"stages/").expect(t, 200, "poolname=long", "poolname=short")
	executors := browse(tracking + "api/v1/applications/" + app.ID.String() + "/1/executors").body
	links := regexp.MustCompile(`http://[^"]*stderr\?start=-4096`).FindAllString(executors, -1)
	equal(t, "links to logs", len(links), 3)
	for _, link := range links {
		equal(t, "the length of "+link, len(browse(link).expect(t, 200).body), 4096)
	}
	s.touch("end")
	awaitPeer(submitter, 0)
	equal(t, "where the tracking URL leads in the end", send(t, "GET", tracking, "").header.Get("Location"), "http://history.example:18080/history/"+app.ID.String()+"/1")
}

func TestRealSparkTakesItsShareFromAnother(t *testing.T) {
	s := newSparkCluster(t, "defaultQueueSchedulingPolicy: drf\ndefaultFairSharePreemptionTimeout: 1\ndefaultFairSharePreemptionThreshold: 1\nqueues: {a: {}, b: {}}")
	writeFile(t, s.path("held.py"), `import os, sys, time
from pyspark import SparkContext
def square(n):
    while not os.path.exists("`+s.path("go")+`"): time.sleep(0.1)
    return n % 2, n * n
sums = SparkContext().parallelize(range(100), 8).map(square).reduceByKey(int.__add__).collect()
open(sys.argv[1], "w").write(str(sorted(sums)))`)
	submit := func(queue string) *daemon {
		d := s.submit("cluster", "--queue", queue, "--num-executors", "2", "--executor-cores", "3", "held.py", s.path(queue))
		d.awaitLog("Submitted application")
		return d
	}
	first := submit("a")
	s.awaitRunning(api.AppID{Seq: 1}, 3)
	second := submit("b")
	s.awaitRunning(api.AppID{Seq: 2}, 2)
	equal(t, "what the first has lost", s.app(api.AppID{Seq: 1}).Preempted, 1)
	s.touch("go")
	for queue, submitter := range map[string]*daemon{"a": first, "b": second} {
		awaitPeer(submitter, 0)
		equal(t, "the answer in "+queue, readFile(s.path(queue)), "[(0, 161700), (1, 166650)]")
	}
}
