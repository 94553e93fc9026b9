package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
)

func rpcFrame(callID int32, messages ...proto.Message) string {
	var body bytes.Buffer
	for _, message := range append([]proto.Message{&pb.FrameHeader{CallId: &callID}}, messages...) {
		_, _ = protodelim.MarshalTo(&body, message) // a buffer takes all
	}
	return string(binary.BigEndian.AppendUint32(nil, uint32(body.Len()))) + body.String()
}

func TestBadHadoopCallsCloseOnlyTheirOwnConnection(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	const plain, withToken = "hrpc\x09\x00\x00", "hrpc\x09\x00\xdf"
	greeting := plain + rpcFrame(-3, &pb.ConnectionContext{})
	id := c.send("POST", "/ws/v1/cluster/apps/new-application", "").body
	app := regexp.MustCompile(`application_\d+_\d+`).FindString(id)
	c.send("POST", "/ws/v1/cluster/apps", `{"application-id": "`+app+`", "am-container-spec": {"commands": {"command": "true"}}}`).expect(t, 202)
	guess := `username="` + base64.StdEncoding.EncodeToString([]byte(strings.Replace(app, "application", "appattempt", 1)+"_000001")) + `",response=00`
	for _, attempt := range []struct{ key, sent, want string }{
		{"resourcemanager.address", "GET / HTTP/1.1\r\n\r\n", ""},
		{"resourcemanager.address", greeting + "\x7f\xff\xff\xff", "over the limit"},
		{"resourcemanager.address", greeting + rpcFrame(0), ""},
		{"scheduler.address", plain, "needs a token"},
		{"scheduler.address", withToken + rpcFrame(-33, &pb.Sasl{}) + rpcFrame(-33, &pb.Sasl{Token: []byte(guess)}), "password is wrong"},
	} {
		conn, err := net.Dial("tcp", c.hadoopAddress(attempt.key))
		check(t, err)
		_, err = io.WriteString(conn, attempt.sent)
		check(t, errors.Join(err, conn.SetDeadline(time.Now().Add(patience))))
		answer, err := io.ReadAll(conn)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%q left the connection open", attempt.sent)
		}
		contains(t, string(answer), attempt.want)
		check(t, conn.Close())
	}
	c.rmadmin("audit").expect(t, 0)
}

// callAs makes one call from a socket of the account's, and returns the answer's bytes.
func (c *cluster) callAs(account, claimed, method string, request proto.Message) string {
	const relay = `import socket, sys
server = socket.create_connection(sys.argv[1].split(":")).makefile("rwb")
server.write(sys.stdin.buffer.read()); server.flush()
sys.stdout.buffer.write(server.read(int.from_bytes(server.read(4), "big")))`
	command := exec.Command("/usr/bin/python3", "-c", relay, c.hadoopAddress("resourcemanager.address"))
	command.Dir, command.SysProcAttr = c.dir, &syscall.SysProcAttr{}
	command.Stdin = strings.NewReader("hrpc\x09\x00\x00" + rpcFrame(-3, &pb.ConnectionContext{User: &pb.ClaimedUser{Effective: &claimed}}) +
		rpcFrame(0, &pb.CallHeader{Method: &method, Protocol: new(hadoop.ClientProtocol)}, request))
	return run(c.t, as(c.t, account, command)).expect(c.t, 0).stdout
}

func TestAClaimedNameCountsOnlyFromAnAdmin(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	id := c.start("true", "--user", "daemon")
	kill := func(account, claimed string) string {
		return c.callAs(account, claimed, "forceKillApplication", &pb.AppRequest{App: pb.NewApplicationID(id)})
	}
	contains(t, kill("nobody", "daemon"), "AccessControlException", "may not act as")
	contains(t, kill("nobody", "nobody"), "AccessControlException", "may not kill")
	contains(t, kill("root", "nobody"), "AccessControlException", "may not kill")
	equal(t, "the state", c.app(id).State, api.StateAccepted)
	kill("root", "daemon")
	c.awaitEnd(id, api.StateKilled)
}

func TestAServiceActsForThoseThatItsRuleAllows(t *testing.T) {
	t.Parallel()
	c := prepareCluster(t, "")
	rules := func(users, hosts string) {
		writeFile(t, c.path("etc/core-site.xml"), siteFile("hadoop.proxyuser.bin.users", users, "hadoop.proxyuser.bin.groups", "ml", "hadoop.proxyuser.bin.hosts", hosts))
	}
	writeFile(t, c.path("etc/yarn-site.xml"), siteFile("hadoop.user.group.static.mapping.overrides", "sys=ml"))
	rules("daemon,root", "127.0.0.0/8")
	c.rmFlags = []string{"--config", c.path("etc/yarn-site.xml")}
	c.begin()
	c.addNode()
	submit := func(claimed string) (api.AppID, string) {
		request := newSubmission(t, c.dial("resourcemanager.address", hadoop.ClientProtocol, nil), "id -un")
		return request.Submission.App.Value(), c.callAs("bin", claimed, "submitApplication", request)
	}
	for _, user := range []string{"daemon", "sys"} {
		id, _ := submit(user)
		equal(t, "the owner", c.awaitEnd(id, api.StateFinished).User, user)
		equal(t, "the account", c.heddle("logs", id.String()).stdout, user+"\n")
	}
	refusal := func(claimed string) string { _, answer := submit(claimed); return answer }
	contains(t, refusal("games"), "AccessControlException", "hadoop.proxyuser.bin.users")
	contains(t, refusal("root"), "AccessControlException", "an admin's account")
	rules("*", "192.0.2.1")
	c.rmadmin("-refreshSuperUserGroupsConfiguration").expect(t, 0)
	contains(t, refusal("games"), "AccessControlException", "hosts does not list 127.0.0.1")
}

func siteFile(pairs ...string) string {
	text := "<configuration>"
	for pair := range slices.Chunk(pairs, 2) {
		text += "<property><name>" + pair[0] + "</name><value>" + pair[1] + "</value></property>"
	}
	return text + "</configuration>"
}

func TestAHadoopTokenFile(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "", "hadoop.proxyuser.livy.users=*", "hadoop.proxyuser.livy.hosts=*")
	s.join()
	token := func(user string) (file *pb.Token, text string) {
		text = s.token(user, "--hadoop-file", s.path(user))
		return tokensIn(t, s.path(user))[hadoop.UserToken], text
	}
	ana, bearer := token("ana")
	contains(t, ana.GetService(), s.hadoopAddress("resourcemanager.address"))
	if strings.Contains(readFile(s.path("ana")), strings.Split(bearer, "_")[2]) {
		t.Error("the file, which travels unencrypted, holds the secret of the token")
	}
	client := s.dial("resourcemanager.address", hadoop.ClientProtocol, ana)
	request := newSubmission(t, client, "cat $HADOOP_TOKEN_FILE_LOCATION")
	request.Submission.Context.Credentials = []byte(readFile(s.path("ana")))
	check(t, client.Call("submitApplication", request, &pb.Empty{}))
	equal(t, "the owner", s.awaitEnd(request.Submission.App.Value(), api.StateFinished).User, "ana")
	if given := s.heddle("logs", "1").stdout; strings.Contains(given, hadoop.UserToken) || !strings.Contains(given, hadoop.MasterToken) {
		t.Errorf("the master's credentials are %q", given)
	}

	livy, _ := token("livy")
	service := s.dial("resourcemanager.address", hadoop.ClientProtocol, livy)
	request = newSubmission(t, service, "true")
	request.Submission.Context.Environment = []*pb.Variable{{Name: new("SPARK_USER"), Value: new("ana")}}
	refused(t, service.Call("submitApplication", request, &pb.Empty{}), "AccessControlException", "came with the token of livy")

	// The request is large, so that the client is still writing when it is refused.
	refused(t, s.dial("resourcemanager.address", hadoop.ClientProtocol, nil).Call("getQueueInfo", &pb.QueueRequest{Name: new(strings.Repeat("q", 8<<20))}, &pb.Empty{}), "--hadoop-file")
	refused(t, s.dial("admin.address", hadoop.AdminProtocol, ana).Call("refreshQueues", &pb.Empty{}, &pb.Empty{}), "Heddle's own rmadmin")
	s.rmadmin("token", "revoke", "ana").expect(t, 0)
	eventually(t, "the open connection ends", func() bool { return client.Call("getClusterMetrics", &pb.Empty{}, &pb.Empty{}) != nil })
	_, err := tryDial(t, s.hadoopAddress("resourcemanager.address"), hadoop.ClientProtocol, ana)
	refused(t, err, "InvalidToken", "revoked")
	contains(t, s.rmadmin("token", "create", "bo", "--hadoop-file", s.path("ana/file")).expect(t, 1).stderr, "not a directory")
	equal(t, "tokens for bo", strings.Contains(s.rmadmin("token", "list").stdout, " bo "), false)
}
