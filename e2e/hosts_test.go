package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"math/big"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
)

// secured is a cluster that "heddle init" made. Its hosts are different loopback addresses.
type secured struct {
	*cluster
	adminToken, joinToken string
}

func newSecured(t testing.TB, queueFile string, settings ...string) *secured {
	s := &secured{cluster: prepareCluster(t, queueFile, settings...)}
	s.env = []string{"XDG_CONFIG_HOME=" + s.path("admin")}
	var made struct {
		Address   string `json:"address"`
		JoinToken string `json:"join_token"`
	}
	check(t, json.Unmarshal([]byte(s.heddle("init", "--json", "--data-dir", s.dir, "--bind", "127.0.0.2", "--port", "0").expect(t, 0).stdout), &made))
	var logins []auth.Login
	check(t, json.Unmarshal([]byte(readFile(s.path("admin/heddle/logins.json"))), &logins))
	s.url, s.adminToken, s.joinToken = made.Address, logins[0].Token, made.JoinToken
	s.settings, s.trust = append(s.settings, "rm.bind=127.0.0.2"), s.trustOf(s.adminToken)
	s.begin()
	return s
}

func (s *secured) trustOf(token string) auth.Trust {
	trust, err := auth.Trust{}.WithToken(token)
	check(s.t, err)
	return trust
}

func (s *secured) join(flags ...string) *node {
	n := s.newNode(append([]string{"--set", "node.shared-account=nobody"}, flags...)...)
	n.env = []string{"HEDDLE_NODE_JOIN_TOKEN=" + s.joinToken}
	s.startNode(n)
	return n
}

func (s *secured) token(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.rmadmin(append([]string{"token", "create"}, args...)...).expect(s.t, 0).stdout)
}

func (s *secured) with(token string, args ...string) result {
	command := s.command("heddle", args...)
	command.Env = append(command.Env, "HEDDLE_TOKEN="+token)
	return run(s.t, command)
}

func nodeToken(t testing.TB, n *node) string {
	var credential auth.NodeCredential
	check(t, json.Unmarshal([]byte(readFile(n.dir+"/node/private/credential")), &credential))
	return credential.Token
}

// The commands are the ones that "heddle init" prints.
func TestFromInitToGet(t *testing.T) {
	t.Parallel()
	for account, agentFlags := range map[string]string{"root": "--set node.shared-account=nobody", "daemon": ""} {
		t.Run(account, func(t *testing.T) {
			t.Parallel()
			home := openDir(t)
			check(t, errors.Join(os.CopyFS(home, os.DirFS("../examples/wordcount")), os.Chmod(home, 0o777)))
			t.Cleanup(func() { stopKeepers(t, home) })
			shell := func(line string) *exec.Cmd {
				command := exec.Command("bash", "-c", "exec env "+line)
				command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + binDir + ":/usr/bin:/bin", "GORACE=" + os.Getenv("GORACE")}
				command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
				return as(t, account, command)
			}
			printed := run(t, shell("heddle init --data-dir "+home+"/rm --bind 127.0.0.2 --port 0")).expect(t, 0).stdout
			commands := regexp.MustCompile(`(?m)^   (.*)$`).FindAllStringSubmatch(printed, -1)
			equal(t, "commands", len(commands), 2)
			// The agents are first, so they must wait to join.
			var agents []*daemon
			for _, host := range []string{"3", "4"} {
				agents = append(agents, startDaemon(t, shell(commands[1][1]+" --port 0 --data-dir "+home+"/"+host+" --set node.bind=127.0.0."+host+" "+agentFlags)))
			}
			startDaemon(t, shell(commands[0][1]))
			for _, agent := range agents {
				agent.awaitLog("msg=registered")
			}
			run(t, shell("heddle submit job.yaml")).expect(t, 0)
			run(t, shell("heddle get 1")).expect(t, 0)
			contains(t, readFile(home+"/total.txt"), "6 the\n3 warp\n")
			equal(t, "who tasks run as", run(t, shell("heddle run -n 2 --memory 128MiB id -un")).expect(t, 0).stdout, strings.Repeat(strings.Replace(account, "root", "nobody", 1)+"\n", 2))
		})
	}
}

func TestTokensFromLoginToRevocation(t *testing.T) {
	t.Parallel()
	s := newSecured(t, `<allocations><queue name="root"><aclSubmitApps> ml</aclSubmitApps></queue></allocations>`)
	s.join()
	token := s.token("ana", "--groups", "ml")
	ana := func(args ...string) *exec.Cmd {
		command := program("heddle", args...)
		command.Dir, command.Env = s.dir, append(command.Env, "XDG_CONFIG_HOME="+s.path("ana"))
		return command
	}
	contains(t, run(t, ana("apps", "--address", s.url)).expect(t, 1).stderr, "heddle login "+s.url)
	contains(t, run(t, ana("apps", "--address", strings.Replace(s.url, "https", "http", 1))).expect(t, 1).stderr, s.url)
	login := ana("login", s.url)
	login.Stdin = strings.NewReader(token + "\r\n")
	contains(t, run(t, login).expect(t, 0).stdout, "as ana")
	saved, err := os.Stat(s.path("ana/heddle/logins.json"))
	check(t, err)
	equal(t, "the mode of the login", saved.Mode().Perm(), 0o600)
	contains(t, s.with(s.token("bo"), "run", "true").expect(t, 1).stderr, "may not submit")

	follower := startDaemon(t, ana("run", "sh", "-c", "echo up; "+s.until("never")))
	follower.awaitLog("up")
	s.restartRM()
	listed := s.rmadmin("token", "list").expect(t, 0).stdout
	contains(t, listed, auth.WithoutSecrets(token), "ana", "ml")
	secret := strings.Split(token, "_")[2]
	if strings.Contains(listed+s.rm.log()+readFile(s.path("rm/heddle.db"))+readFile(s.path("rm/audit.log")), secret) {
		t.Error("the token's secret is kept somewhere")
	}
	s.rmadmin("token", "revoke", "ana").expect(t, 0)
	equal(t, "the follower's status", follower.awaitExit(), 1)
	s.restartRM()
	contains(t, run(t, ana("apps")).expect(t, 1).stderr, "revoked")
	contains(t, s.with(token[:50], "apps").expect(t, 1).stderr, "not whole")
	contains(t, s.with(newSecured(t, "").adminToken, "apps").expect(t, 1).stderr, "not the cluster that the token is from")
}

func TestInitAgainKeepsTheClusterAndAMissingStoreIsNoNewOne(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "")
	token := s.token("ana")
	s.rm.stop(syscall.SIGTERM)
	contains(t, s.heddle("init", "--data-dir", s.dir, "--bind", "127.0.0.2", "--port", "0").expect(t, 0).stdout, "--rm "+s.url)
	s.startRM()
	s.with(token, "apps").expect(t, 0)
	s.rm.stop(syscall.SIGTERM)
	check(t, os.Remove(s.path("rm/heddle.db")))
	contains(t, run(t, program("heddle-rm", "--config", s.path("heddle.yaml"))).expect(t, 1).stderr, "restore a backup")
}

func TestATokenNeverMapsToASystemAccount(t *testing.T) {
	t.Parallel()
	as(t, "root", program("heddle"))
	s := newSecured(t, "")
	n := s.join("--set", "node.shared-account=")
	for _, token := range []string{s.adminToken, s.token("root"), s.token("daemon")} {
		contains(t, s.with(token, "run", "id").expect(t, 126).stderr, "is a system account on node "+n.id)
	}
}

func TestATokenRunsAsItsUsersAccount(t *testing.T) {
	t.Parallel()
	as(t, "root", program("heddle"))
	person, err := user.LookupId("1000")
	if err != nil {
		t.Skip("this machine has no person's account")
	}
	s := newSecured(t, "")
	s.join()
	equal(t, "the uid", s.with(s.token(person.Username), "run", "id", "-u").expect(t, 0).stdout, "1000\n")
}

func TestANodesCredentialServesOnlyThatNode(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "")
	east, west := s.join("--set", "node.host=east"), s.join("--set", "node.host=west")
	writeFile(t, s.path("input"), "private")
	id := s.submit("files: [input]\nstages: [{command: '" + s.until("never") + "', exclude: west}]")
	s.awaitRunning(id, 1)
	hash, err := s.client.Upload(t.Context(), strings.NewReader("private"))
	check(t, err)
	other, err := s.client.Upload(t.Context(), strings.NewReader("of no job"))
	check(t, err)
	download := func(holder, claimed *node, hash string) api.ErrorCode {
		c, err := client.New(s.url, s.trustOf(nodeToken(t, holder)).HTTPClient())
		check(t, err)
		file, err := c.AsNode(claimed.id).Download(t.Context(), id, hash)
		if err != nil {
			return api.AsError(err).Code
		}
		check(t, file.Close())
		return ""
	}
	equal(t, "refusals", []api.ErrorCode{download(east, east, hash), download(east, east, other), download(west, west, hash), download(west, east, hash)},
		[]api.ErrorCode{"", api.CodeNotFound, api.CodeConflict, api.CodeForbidden})

	// Neither west's credential nor the join token makes an agent east.
	east.stop(syscall.SIGKILL)
	writeFile(t, s.path("impostor/node/private/identity"), readFile(east.dir+"/node/private/identity"))
	writeFile(t, s.path("impostor/node/private/credential"), readFile(west.dir+"/node/private/credential"))
	impostor := []string{"--rm", s.url, "--port", "0", "--data-dir", s.path("impostor")}
	contains(t, run(t, program("heddle-nodemanager", impostor...)).expect(t, 1).stderr, "may not register a node")
	contains(t, run(t, program("heddle-nodemanager", append(impostor, "--set", "node.join-token="+s.joinToken)...)).expect(t, 1).stderr, "another agent has joined as "+east.id)
	contains(t, s.register(nodeToken(t, west), &nodepb.Registration{Id: east.id}).Error(), "may not register a node")
	contains(t, s.register(s.token("ana"), &nodepb.Registration{Id: "new:1"}).Error(), "may not register a node")

	s.rmadmin("token", "revoke", "workers").expect(t, 0)
	s.startNode(east)
	s.rmadmin("token", "revoke", east.id).expect(t, 0)
	equal(t, "the status of a revoked agent", east.awaitExit(), 1)
	s.awaitNode(east, api.NodeLost)
	eventually(t, "its containers are killed", func() bool { return len(keepersUnder(east.dir)) == 0 })
}

func TestPollersUseAReadOnlyToken(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "")
	n, token := s.join(), s.token("--read-only")
	curl := func(args ...string) string {
		return run(t, exec.Command("curl", append([]string{"-sS", "--noproxy", "*", "--cacert", s.path("ca.pem")}, args...)...)).expect(t, 0).stdout
	}
	contains(t, curl("-u", "any:"+token, s.url+"/metrics"), "heddle_nodes")
	contains(t, curl("-H", "Authorization: Bearer "+token, s.url+"/ws/v1/cluster/metrics"), `"activeNodes":1`)
	contains(t, curl("-i", s.url), "401", "Basic realm")
	toNode := []string{"--connect-to", "node.heddle:443:" + strings.TrimPrefix(n.url, "https://")}
	contains(t, curl(append(toNode, "-u", ":"+token, "https://node.heddle/metrics")...), "heddle_node_connected 1")
	contains(t, curl(append(toNode, "https://node.heddle/metrics")...), "unauthenticated")
	contains(t, curl(append(toNode, "-u", ":"+s.adminToken, "-d", "", "https://node.heddle/logs")...), "forbidden")
}

func TestAnOperatorsCertificateIsRenewedWithoutARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	issue := func(serial int64) {
		key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial), DNSNames: []string{"rm.example"}, NotAfter: time.Now().Add(time.Hour)}
		certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
		encoded, err := x509.MarshalPKCS8PrivateKey(key)
		check(t, errors.Join(keyErr, certificateErr, err))
		writeFile(t, dir+"/cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
		writeFile(t, dir+"/key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
	}
	issue(1)
	s := newSecured(t, "", "rm.tls-cert="+dir+"/cert", "rm.tls-key="+dir+"/key")
	served := func() int64 {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(s.url, "https://"), &tls.Config{ServerName: "rm.example", InsecureSkipVerify: true})
		check(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}
	writeFile(t, dir+"/cert", "half written")
	eventually(t, "the fault is noticed", func() bool { return served() == 1 && strings.Contains(s.rm.log(), "cannot renew") })
	issue(2)
	eventually(t, "the new certificate is served", func() bool { return served() == 2 })
	s.join()
	s.heddle("run", "true").expect(t, 0)
}

func TestTheAuditLogRecordsChangesAndRefusals(t *testing.T) {
	t.Parallel()
	s := newSecured(t, weights(1, 1))
	ana, bo := s.token("ana"), s.token("bo")
	id := strings.TrimSpace(s.with(ana, "run", "--detach", "-q", "a", "echo", "hunter2").expect(t, 0).stdout)
	s.with(bo, "kill", "1").expect(t, 1)
	s.with(bo, "logs", "1").expect(t, 1)
	s.with(ana, "move", "1", "b").expect(t, 0)
	s.heddle("priority", "--user", "ana", "1", "3").expect(t, 0)
	s.with(ana, "kill", "1").expect(t, 0)
	s.rmadmin("token", "revoke", bo[:len(bo)-1]).expect(t, 0)
	s.with(bo, "apps").expect(t, 1)

	var got []string
	for _, line := range s.awaitLines("rm/audit.log", 10)[2:] {
		var entry struct{ User, By, Action, Subject, Refused, From string }
		check(t, json.Unmarshal([]byte(line), &entry))
		contains(t, entry.From, "127.0.0.")
		got = append(got, strings.Join(strings.Fields(strings.Join([]string{entry.By, entry.User, entry.Action, entry.Subject, entry.Refused}, " ")), " "))
	}
	admin, err := s.client.WhoAmI(t.Context())
	check(t, err)
	equal(t, "entries", got, []string{"ana submit " + id, "bo kill " + id + " forbidden", "bo read the logs of " + id + " forbidden", "ana move to b " + id,
		admin.User + " ana set priority to 3 " + id, "ana kill " + id, admin.User + " revoke token " + auth.WithoutSecrets(bo), "request GET /api/v1/apps unauthenticated"})
}
