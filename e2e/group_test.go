package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/auth"
)

// group is a cluster of several ResourceManagers. Its commands and its client know them all.
type group struct {
	*secured
	members []*member
	// subnet is the group's own part of loopback.
	subnet string
	// flags are for each member's daemon.
	flags []string
}

// member binds one address and is known by another, where the test's relay passes all its connections on.
type member struct {
	*daemon
	group           *group
	dir, bind, host string
	url, address    string
	// called says that another member has connected to it.
	called atomic.Bool
}

var groups atomic.Int32

// steady keeps a leader in place on a machine that the other tests overload.
const steady = "--set=rm.leader-expiry=1500ms"

// newGroup starts with a single ResourceManager.
func newGroup(t testing.TB, queueFile string, flags ...string) *group {
	g := &group{secured: &secured{cluster: prepareCluster(t, "")}, flags: flags, subnet: fmt.Sprintf("127.%d.%d.", 1+os.Getpid()%200, groups.Add(1))}
	g.env = []string{"XDG_CONFIG_HOME=" + g.path("admin")}
	t.Cleanup(func() { stopKeepers(t, g.dir) })
	first := g.newMember()
	if queueFile != "" {
		writeFile(t, first.queueFile(), queueFile)
	}
	var made struct {
		JoinToken string `json:"join_token"`
	}
	first.initialise(&made)
	var logins []auth.Login
	check(t, json.Unmarshal([]byte(readFile(g.path("admin/heddle/logins.json"))), &logins))
	g.adminToken, g.joinToken = logins[0].Token, made.JoinToken
	g.trust = g.trustOf(g.adminToken)
	first.start()
	g.learn()
	return g
}

func newTrio(t testing.TB, flags ...string) *group {
	g := newGroup(t, "", flags...)
	g.newMember().enter()
	g.newMember().enter()
	return g
}

func (g *group) newMember() *member {
	n := len(g.members) + 1
	m := &member{group: g, dir: g.path(fmt.Sprint("rm", n)), bind: fmt.Sprint(g.subnet, n), host: fmt.Sprint(g.subnet, 100+n)}
	g.members = append(g.members, m)
	return m
}

// enter takes a member with no data into the group.
func (m *member) enter() {
	m.initialise(&struct{}{}, "--join", m.group.leader().url)
	m.start()
	m.group.rmadmin("members", "add", m.address).expect(m.t, 0)
	m.group.learn()
}

func (g *group) learn() {
	var urls []string
	for _, m := range g.members {
		urls = append(urls, m.url)
	}
	var err error
	g.url = strings.Join(urls, ",")
	g.client, err = client.New(g.url, g.trust.HTTPClient())
	check(g.t, err)
}

func (m *member) queueFile() string { return m.dir + "-queues.xml" }

func (m *member) initialise(made any, flags ...string) {
	t := m.group.t
	output := m.group.heddle(append([]string{"init", "--json", "--data-dir", m.dir, "--bind", m.bind, "--host", m.host, "--port", "0"}, flags...)...).expect(t, 0)
	if check(t, json.Unmarshal([]byte(output.stdout), made)); m.url != "" {
		return // the settings have stayed
	}
	for _, port := range regexp.MustCompile(`(?m)^ +([a-z-]*port): (\d+)`).FindAllStringSubmatch(readFile(m.dir+"/heddle.yaml"), -1) {
		listener, err := net.Listen("tcp", m.host+":"+port[2])
		check(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go m.relay(listener, m.bind+":"+port[2], port[1] == "member-port")
		switch port[1] {
		case "port":
			m.url = "https://" + listener.Addr().String()
		case "member-port":
			m.address = listener.Addr().String()
		}
	}
}

func (m *member) start() { m.startWith(m.group.flags...) }

func (m *member) startWith(flags ...string) {
	args := append([]string{"--config", m.dir + "/heddle.yaml"}, flags...)
	if readFile(m.queueFile()) != "" {
		args = append(args, "--set", "scheduler.allocation-file="+m.queueFile(), "--set", "scheduler.reload-interval=50ms")
	}
	m.daemon = startDaemon(m.group.t, program("heddle-rm", args...))
	m.awaitLog("is listening")
}

// relay loses, without a word, all that passes between a member that is cut off and the others. Clients and nodes still reach it.
func (m *member) relay(listener net.Listener, target string, amongMembers bool) {
	for {
		in, err := listener.Accept()
		if err != nil {
			return
		}
		if amongMembers {
			m.called.Store(true)
		}
		go func() {
			defer in.Close()
			out, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			from := netip.MustParseAddrPort(in.RemoteAddr().String()).Addr().String()
			lost := func() bool {
				source, _ := cutOff.Load(from)
				own, _ := cutOff.Load(m.bind)
				return amongMembers && (source != nil || own != nil)
			}
			go pass(in, out, lost)
			pass(out, in, lost)
		}()
	}
}

// cutOff has the bound addresses of the members that are.
var cutOff sync.Map

// pass ends a connection that has lost anything once the cut is over, as TCP would.
func pass(to, from net.Conn, lost func() bool) {
	defer to.Close()
	buffer, broken := make([]byte, 32<<10), false
	for {
		n, err := from.Read(buffer)
		if err != nil || broken && !lost() {
			return
		} else if broken = broken || lost(); broken {
			continue
		} else if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (m *member) get(path string) reply {
	httpClient := m.group.trust.HTTPClient()
	defer httpClient.CloseIdleConnections()
	response, err := httpClient.Get(m.url + path)
	if err != nil {
		return reply{}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

// leader waits for one, among members that all answer or are down.
func (g *group) leader() (found *member) {
	g.t.Helper()
	eventually(g.t, "a member leads", func() bool {
		i := slices.IndexFunc(g.members, func(m *member) bool { return m.url != "" && m.get("/readyz").status == 200 })
		found = g.members[max(i, 0)]
		return i >= 0
	})
	return found
}

func (g *group) standby() *member {
	return g.members[(slices.Index(g.members, g.leader())+1)%len(g.members)]
}

// awaitWhole waits until the leader has heard from all the others.
func (g *group) awaitWhole() {
	g.t.Helper()
	eventually(g.t, "all members have caught up", func() bool {
		list, err := g.client.Members(g.t.Context())
		return err == nil && len(list.Members) == len(g.members) && !slices.ContainsFunc(list.Members, func(m api.Member) bool { return m.State == api.MemberUnreachable || m.Behind > 20 })
	})
}

// awaitSite returns its yarn-site.xml, once that has all members.
func (m *member) awaitSite() (site string) {
	eventually(m.t, "hadoop-conf lists all members", func() bool {
		site = readFile(m.dir + "/hadoop-conf/yarn-site.xml")
		return strings.Count(site, "scheduler.address.rm") == len(m.group.members) && strings.HasSuffix(site, "</configuration>\n")
	})
	return site
}

func (m *member) wipe() {
	m.stop(syscall.SIGKILL)
	check(m.t, errors.Join(os.RemoveAll(m.dir+"/rm"), os.Remove(m.dir+"/ca.pem")))
}
