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
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
)

// hadoopAddress reads one from the settings that the ResourceManager wrote for Hadoop's clients.
func (c *cluster) hadoopAddress(key string) string {
	return regexp.MustCompile(key + `</name><value>([^<]*)`).FindStringSubmatch(readFile(c.path("hadoop-conf/yarn-site.xml")))[1]
}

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

func TestAClaimedNameCountsOnlyFromAnAdmin(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	id := c.start("true", "--user", "daemon")
	const relay = `import socket, sys
server = socket.create_connection(sys.argv[1].split(":")).makefile("rwb")
server.write(sys.stdin.buffer.read()); server.flush()
sys.stdout.buffer.write(server.read(int.from_bytes(server.read(4), "big")))`
	kill := func(account, claimed string) string {
		command := exec.Command("/usr/bin/python3", "-c", relay, c.hadoopAddress("resourcemanager.address"))
		command.Dir, command.SysProcAttr = c.dir, &syscall.SysProcAttr{}
		command.Stdin = strings.NewReader("hrpc\x09\x00\x00" + rpcFrame(-3, &pb.ConnectionContext{User: &pb.ClaimedUser{Effective: &claimed}}) +
			rpcFrame(0, &pb.CallHeader{Method: new("forceKillApplication"), Protocol: new("org.apache.hadoop.yarn.api.ApplicationClientProtocolPB")}, &pb.AppRequest{App: pb.NewApplicationID(id)}))
		return run(t, as(t, account, command)).expect(t, 0).stdout
	}
	contains(t, kill("nobody", "daemon"), "AccessControlException", "may not act as")
	contains(t, kill("nobody", "nobody"), "AccessControlException", "may not kill")
	contains(t, kill("root", "nobody"), "AccessControlException", "may not kill")
	equal(t, "the state", c.app(id).State, api.StateAccepted)
	kill("root", "daemon")
	c.awaitEnd(id, api.StateKilled)
}
