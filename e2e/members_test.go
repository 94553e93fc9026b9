package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
)

func TestASingleResourceManagerBecomesTheFirstMemberWithAllItsData(t *testing.T) {
	t.Parallel()
	g := newGroup(t, weights(3, 1), steady)
	first := g.members[0]
	g.join()
	contains(t, g.rmadmin("members", "list").expect(t, 0).stdout, "the only one")
	writeFile(t, g.path("input"), "warp\n")
	spec := g.specFile("files: [input]\nstages: [{command: 'cat input input > twice', outputs: twice}]")
	g.heddle("submit", spec).expect(t, 0)
	ana, running := g.token("ana"), g.start(g.until("go"))
	g.awaitRunning(running, 1)

	for range 2 {
		m := g.newMember()
		writeFile(t, m.queueFile(), weights(7, 1))
		m.enter()
	}
	contains(t, g.rmadmin("members", "list").expect(t, 0).stdout, "LEADER", "rm3 ", "STANDBY")
	first.wipe()

	// Only the first member is in this login's address.
	g.url = ""
	g.heddle("get", "1", "-o", "got").expect(t, 0)
	equal(t, "the output", readFile(g.path("got/twice")), "warp\nwarp\n")
	g.heddle("rerun", "1").expect(t, 0)
	g.learn()
	g.with(ana, "run", "true").expect(t, 0)
	g.touch("go")
	equal(t, "runs of the job that ran meanwhile", len(g.runs(g.awaitEnd(running, api.StateFinished).ID)), 1)

	eventually(t, "the pages say what is wrong", func() bool { return strings.Contains(g.leader().get("/").body, "is unreachable") })
	contains(t, g.leader().get("/").body, "copy differed when it took over", "ResourceManagers")
	equal(t, "the weight, though the leader's own file has another", g.queue("root.a").Weight, 3)
	writeFile(t, g.leader().queueFile(), weights(5, 1))
	eventually(t, "an edit applies", func() bool { return g.queue("root.a").Weight == 5 })

	first.enter()
	g.rmadmin("failover", first.address).expect(t, 0)
	equal(t, "the leader", g.leader().url, first.url)
	equal(t, "the weight after that", g.queue("root.a").Weight, 5)
	g.heddle("get", "1", "-o", "again").expect(t, 0)
	g.rmadmin("audit").expect(t, 0)
}

func TestAStandbySendsEveryoneOn(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	leader, standby := g.leader(), g.standby()
	equal(t, "where it sends a browser", standby.get("/queues?q=a").expect(t, 307).header.Get("Location"), leader.url+"/queues?q=a")
	standby.get("/healthz").expect(t, 200)
	standby.get("/readyz").expect(t, 503, "standby")
	standby.get("/ws/v1/cluster/info").expect(t, 200, `"haState":"STANDBY"`)
	leader.get("/ws/v1/cluster/info").expect(t, 200, `"haState":"ACTIVE"`)
	standby.get("/metrics").expect(t, 200, "heddle_member_leading 0")
	leader.get("/metrics").expect(t, 200, "heddle_member_leading 1", `heddle_members{state="standby"} 2`)
	stranger := run(t, exec.Command("curl", "-sS", "--noproxy", "*", "--cacert", leader.dir+"/ca.pem", standby.url+"/metrics"))
	contains(t, stranger.stdout, "needs a token")
	if run(t, exec.Command("curl", "-sS", "--noproxy", "*", "--cacert", leader.dir+"/ca.pem", "https://"+standby.address+"/report")).status == 0 {
		t.Error("the members' port answers a client that has no certificate")
	}

	command := g.command("heddle", "run", "--detach", "--address", standby.url, "true")
	command.Env = append(command.Env, "XDG_CONFIG_HOME="+g.path("nobody"), "HEDDLE_TOKEN="+g.adminToken)
	run(t, command).expect(t, 0)
	equal(t, "the states", g.rmadmin("-getServiceState", "rm1").stdout+g.rmadmin("-getServiceState", "rm2").stdout, "active\nstandby\n")

	site := standby.awaitSite()
	for _, key := range []string{"resourcemanager.address.rm2", "scheduler.address.rm2"} {
		_, err := tryDial(t, regexp.MustCompile(key + `</name><value>([^<]*)`).FindStringSubmatch(site)[1], hadoop.ClientProtocol, hadoop.NewToken(hadoop.UserToken, "id", nil))
		if thrown, _ := errors.AsType[*hadoop.Exception](err); thrown == nil || thrown.Class != hadoop.StandbyException {
			t.Errorf("%s answers %v", key, err)
		}
	}
}

func TestMembersComeAndGo(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	contains(t, g.rmadmin("members", "add", g.subnet+"99:1").expect(t, 1).stderr, "no member answers")
	contains(t, g.rmadmin("members", "remove", "rm9").expect(t, 1).stderr, "members list")
	contains(t, g.heddle("init", "--data-dir", g.members[1].dir, "--join", g.leader().url).expect(t, 1).stderr, "empty --data-dir")
	contains(t, g.rmadmin("members", "add", g.members[1].url).expect(t, 1).stderr, "rm.member-port")
	g.members[2].stop(syscall.SIGTERM)
	contains(t, g.rmadmin("members", "remove", "rm2").expect(t, 1).stderr, "no majority")
	contains(t, g.rmadmin("failover", "rm3").expect(t, 1).stderr, "cannot lead")
	g.members[2].start()
	g.awaitWhole()
	id := g.start("true")
	g.rmadmin("members", "remove", "rm1").expect(t, 0)
	if g.leader() == g.members[0] {
		t.Error("the member that was removed leads")
	}
	equal(t, "the job", g.app(id).State, api.StateAccepted)
	contains(t, g.rmadmin("members", "remove", "rm1").expect(t, 1).stderr, "members list")
	contains(t, g.rmadmin("members", "list").expect(t, 0).stdout, "rm2 ", "rm3 ")
}

func TestFiveMembersCarryOnWithoutTwo(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	g.newMember().enter()
	g.newMember().enter()
	g.join()
	running := g.start(g.until("go"))
	g.awaitRunning(running, 1)
	for range 2 {
		g.leader().stop(syscall.SIGKILL)
	}
	third := g.leader()
	g.heddle("run", "true").expect(t, 0)

	bystander := g.members[slices.IndexFunc(g.members, func(m *member) bool { return m != third && !m.hasExited() })]
	bystander.stop(syscall.SIGKILL)
	eventually(t, "the leader of a minority steps down", func() bool { return third.get("/readyz").status == 503 })
	bystander.start()
	g.leader()
	g.touch("go")
	equal(t, "runs", len(g.runs(g.awaitEnd(running, api.StateFinished).ID)), 1)
}

func TestOneSurvivorCarriesOnAlone(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	n, survivor := g.join(), g.leader()
	running := g.start(g.until("go"))
	g.awaitRunning(running, 1)
	for _, m := range g.members {
		m.stop(syscall.SIGKILL)
	}
	g.heddle("init", "--alone", "--data-dir", survivor.dir).expect(t, 0)
	survivor.start()
	g.awaitNode(n, api.NodeRunning)
	g.touch("go")
	equal(t, "runs", len(g.runs(g.awaitEnd(running, api.StateFinished).ID)), 1)

	g.members[1].wipe()
	g.members[1].enter()
	// One that was not emptied is no member of the new group, and cannot disturb it.
	g.members[2].start()
	contains(t, g.rmadmin("members", "add", g.members[2].address).expect(t, 1).stderr, "another group")
	g.heddle("run", "true").expect(t, 0)
}

func TestAMemberThatWasRefusedSecessionStillTakesTheData(t *testing.T) {
	t.Parallel()
	g := newGroup(t, weights(3, 1), steady)
	ana, m := g.token("ana"), g.newMember()
	m.initialise(&struct{}{}, "--join", g.leader().url)
	contains(t, g.heddle("init", "--alone", "--data-dir", m.dir).expect(t, 1).stderr, "never been a member")
	writeFile(t, m.dir+"/heddle.yaml", regexp.MustCompile(`.*allocation-file.*\n`).ReplaceAllString(readFile(m.dir+"/heddle.yaml"), ""))
	m.start()
	g.rmadmin("members", "add", m.address).expect(t, 0)
	g.learn()
	g.rmadmin("failover", "rm2").expect(t, 0)
	g.with(ana, "apps").expect(t, 0)

	equal(t, "the weight, under a leader with no queue file", g.queue("root.a").Weight, 3)
	contains(t, g.rmadmin("refreshQueues").expect(t, 1).stderr, "set scheduler.allocation-file")

	for _, each := range g.members {
		each.stop(syscall.SIGKILL)
	}
	writeFile(t, m.queueFile(), weights(7, 1))
	g.heddle("init", "--alone", "--data-dir", m.dir).expect(t, 0)
	for range 2 {
		m.stop(syscall.SIGKILL)
		m.start()
		equal(t, "the weight, alone with an older file", g.queue("root.a").Weight, 3)
	}
	g.rmadmin("refreshQueues").expect(t, 0)
	m.stop(syscall.SIGKILL)
	writeFile(t, m.queueFile(), weights(9, 1))
	m.start()
	equal(t, "the weight, once its own file has counted", g.queue("root.a").Weight, 9)
}

func TestABackupDoesNotLeadBesideTheOtherMembers(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	id, m := g.start("true"), g.standby()
	g.rmadmin("backup", g.path("backup")).expect(t, 0)
	m.stop(syscall.SIGTERM)
	check(t, os.Rename(g.path("backup"), m.dir+"/rm/heddle.db"))
	contains(t, run(t, program("heddle-rm", "--config", m.dir+"/heddle.yaml")).expect(t, 1).stderr, "stop them all")
	for _, each := range g.members {
		each.stop(syscall.SIGKILL)
	}
	g.heddle("init", "--alone", "--data-dir", m.dir).expect(t, 0)
	m.start()
	equal(t, "the job", g.app(id).State, api.StateAccepted)
}

func TestARestartedAgentFindsTheMembersThatRemain(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	first := g.leader()
	g.url = first.url
	n := g.join()
	n.stop(syscall.SIGTERM)
	first.stop(syscall.SIGTERM)
	g.startNode(n)
	g.awaitNode(n, api.NodeRunning)
}

// addAcross adds a member that does not answer until something has happened to the leader.
func (g *group) addAcross(happen func(leader *member)) {
	leader, m := g.leader(), g.newMember()
	m.initialise(&struct{}{}, "--join", leader.url)
	m.start()
	check(g.t, m.command.Process.Signal(syscall.SIGSTOP))
	adding := startDaemon(g.t, g.command("rmadmin", "members", "add", m.address))
	eventually(g.t, "the leader calls the new member", m.called.Load)
	happen(leader)
	check(g.t, m.command.Process.Signal(syscall.SIGCONT))
	equal(g.t, "the status of the command", adding.awaitExit(), 0)
	contains(g.t, adding.log(), fmt.Sprint("rm", len(g.members)))
	g.learn()
}

func TestAddingAMemberOutlastsAChangeOfLeader(t *testing.T) {
	t.Parallel()
	g := newGroup(t, "", steady)
	g.newMember().enter()
	g.addAcross(func(leader *member) {
		follower := g.members[1-slices.Index(g.members, leader)]
		fallen := func() int { return strings.Count(leader.log(), `msg="this member no longer leads"`) }
		before := fallen()
		check(t, follower.command.Process.Signal(syscall.SIGSTOP))
		eventually(t, "the leader steps down", func() bool { return fallen() > before })
		check(t, follower.command.Process.Signal(syscall.SIGCONT))
	})
	g.addAcross(func(leader *member) { leader.stop(syscall.SIGKILL) })
}

func TestAMemberStaysWithASilentLeaderUntilItsExpiry(t *testing.T) {
	t.Parallel()
	g := newTrio(t, steady)
	loyal := g.standby()
	loyal.stop(syscall.SIGTERM)
	loyal.startWith("--set=rm.leader-expiry=1h")
	eventually(t, "it has heard from the leader", func() bool { return loyal.get("/").status == 307 })
	leader := g.leader()
	rival := g.members[slices.IndexFunc(g.members, func(m *member) bool { return m != leader && m != loyal })]
	leader.stop(syscall.SIGKILL)
	rival.awaitLog("Election timeout reached")
	rival.get("/readyz").expect(t, 503)
	equal(t, "where it sends a browser", loyal.get("/").expect(t, 307).header.Get("Location"), leader.url+"/")

	loyal.stop(syscall.SIGTERM)
	loyal.start()
	g.leader()
}
