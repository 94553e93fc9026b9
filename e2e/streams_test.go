package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
)

func (c *cluster) streamPort() int {
	hello, err := c.client.AsNode("any:1").Hello(c.t.Context())
	check(c.t, err)
	return hello.StreamPort
}

// register opens a node's stream, and returns how the ResourceManager answers.
func (s *secured) register(token string, r *nodepb.Registration) error {
	trust := s.trustOf(token)
	stream, err := nodepb.Dial(s.t.Context(), fmt.Sprint("127.0.0.2:", s.streamPort()), trust.Bearer(), trust.DialTLS)
	if err != nil {
		return err
	}
	defer stream.Close()
	r.MemoryMb, r.Vcores = 1, 1
	var answer nodepb.Command
	if err := errors.Join(stream.Send(&nodepb.Beat{Registration: r}), stream.Receive(&answer)); err != nil {
		return err
	}
	return answer.Err()
}

func TestAStreamSaysWhyItIsRefused(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "")
	check(t, s.register(s.adminToken, &nodepb.Registration{Id: "good:1"}))
	unnamed := s.register(s.adminToken, &nodepb.Registration{})
	contains(t, unnamed.Error(), "must carry a registration")
	equal(t, "the code, which has an agent give up", api.AsError(unnamed).Code, api.CodeForbidden)
	huge := s.register(s.adminToken, &nodepb.Registration{Id: "huge:1", Host: strings.Repeat("a", nodepb.MaxMessageBytes)})
	if huge == nil || api.AsError(huge).Code != api.CodeInternal {
		t.Errorf("a beat past the limit was read: %.100v", huge)
	}
}

func TestANodeOfAnotherProtocolIsToldWhichToUpgrade(t *testing.T) {
	t.Parallel()
	c, own := newCluster(t, ""), api.OwnProtocols()
	hello := func(query string) reply { return c.send(http.MethodGet, api.NodePrefix+"/nodes/any:1/hello"+query, "") }
	hello(fmt.Sprintf("?oldest=%d&newest=%d", own.Newest, own.Newest+1)).expect(t, http.StatusOK, "stream_port")
	hello(fmt.Sprintf("?oldest=%d&newest=%[1]d", own.Newest+1)).expect(t, http.StatusConflict, "upgrade the ResourceManager")
	hello("").expect(t, http.StatusConflict, "upgrade the node")
}

// At boot, the agent may start before names resolve. This one is refused without asking any server.
func TestAnAgentWaitsForTheResourceManagersName(t *testing.T) {
	t.Parallel()
	agent := startDaemon(t, program("heddle-nodemanager", "--rm", "https://no..such:8088", "--port", "0", "--data-dir", t.TempDir()))
	agent.awaitLog("keeps trying.*no such host")
	check(t, agent.command.Process.Signal(syscall.SIGTERM))
	equal(t, "its status when stopped", agent.awaitExit(), 0)
}

func TestAnAgentJoinsThroughTheMemberWhoseNameResolves(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "")
	agent := startDaemon(t, program("heddle-nodemanager", "--rm", "https://no..such:8088,"+s.url, "--port", "0", "--data-dir", s.path("late"), "--set", "node.join-token="+s.joinToken))
	agent.awaitLog("msg=registered")
	agent.stop(syscall.SIGTERM)
}

func TestANodeThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", "rm.client-timeout=1s")
	stream, err := nodepb.Dial(t.Context(), fmt.Sprint("127.0.0.1:", c.streamPort()), "", auth.Trust{}.Dial)
	check(t, err)
	check(t, stream.Send(&nodepb.Beat{Registration: &nodepb.Registration{Id: "deaf:1", MemoryMb: 1 << 20, Vcores: 500}}))
	_, err = c.client.Submit(t.Context(), &api.Job{Stages: []api.Stage{{Command: api.Command{"echo", strings.Repeat("a", 64<<10)}, Tasks: new(300)}}}, "")
	check(t, err)
	c.rm.awaitLog("node disconnected") // its launches are more than TCP's buffers hold
}

// On one host, a browser would lend its user's account to any page.
func TestAWebPageCannotPlayANode(t *testing.T) {
	t.Parallel()
	port := newCluster(t, "").streamPort()
	status := func(header http.Header) int {
		dialer := websocket.Dialer{NetDialContext: auth.Trust{}.Dial}
		socket, response, err := dialer.DialContext(t.Context(), fmt.Sprint("ws://127.0.0.1:", port, nodepb.StreamPath), header)
		if err == nil {
			check(t, socket.Close())
		} else if response == nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	equal(t, "an agent, another site's page, and one whose name now stands for loopback",
		[]int{status(nil), status(http.Header{"Origin": {"http://site.example"}}), status(http.Header{"Origin": {"http://site.example"}, "Host": {"site.example"}})},
		[]int{http.StatusSwitchingProtocols, http.StatusForbidden, http.StatusForbidden})
}
