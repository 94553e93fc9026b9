package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
)

func TestAFloodFromOneUserLeavesOthersServed(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "users: {flooder: {maxRunningApps: 0}}", "rm.max-user-apps=300", "rm.node-expiry=8s")
	s.join()
	flooder, err := client.New(s.url, s.trustOf(s.token("flooder")).HTTPClient())
	check(t, err)
	ctx, stop := context.WithTimeout(t.Context(), patience)
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop()
	var refusals atomic.Int64
	for range 150 {
		flood.Go(func() {
			for ctx.Err() == nil {
				_, err := flooder.Submit(ctx, &api.Job{Stages: []api.Stage{{Command: api.Command{"true"}}}}, "")
				if err != nil && strings.Contains(err.Error(), "rm.max-user-apps") {
					refusals.Add(1)
				}
				_, _ = flooder.Apps(ctx, api.AppFilter{Limit: 20})
			}
		})
	}
	eventually(t, "the flood is refused", func() bool { return refusals.Load() > 300 })
	other := s.awaitEnd(s.start("sleep 9", "--user", "other", "-n", "4"), api.StateFinished)
	equal(t, "runs", len(s.runs(other.ID)), 4)
	page, err := s.client.Apps(t.Context(), api.AppFilter{User: "flooder", Limit: api.MaxPage})
	check(t, err)
	equal(t, "the flooder's applications", len(page.Apps), 300)
}

func TestConnectionsAreLimitedForEachClient(t *testing.T) {
	t.Parallel()
	s := newSecured(t, "", "rm.max-client-connections=5")
	connect := func() (net.Conn, error) {
		dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP("127.0.0.9")}}
		return tls.DialWithDialer(dialer, "tcp", strings.TrimPrefix(s.url, "https://"), &tls.Config{InsecureSkipVerify: true})
	}
	var held []net.Conn
	for range 5 {
		conn, err := connect()
		check(t, err)
		held = append(held, conn)
	}
	if _, err := connect(); err == nil {
		t.Error("a sixth connection was served")
	}
	s.heddle("apps").expect(t, 0)
	for _, conn := range held {
		check(t, conn.Close())
	}
	eventually(t, "the client is served again", func() bool {
		conn, err := connect()
		return err == nil && conn.Close() == nil
	})
}

func TestClientsThatStallAreCutOff(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", "rm.client-timeout=5s")
	const size = 48 << 20
	hash, err := c.client.Upload(t.Context(), strings.NewReader(strings.Repeat("x", size)))
	check(t, err)
	open := func(request string) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, request)
		check(t, errors.Join(err, conn.SetDeadline(time.Now().Add(patience))))
		return conn
	}
	reader := open(fmt.Sprintf("GET /api/v1/files/%s HTTP/1.1\r\nHost: localhost\r\n\r\n", hash))
	const head = " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n"
	writers := []net.Conn{open("POST /api/v1/jobs" + head), open("POST /api/v1/jobs" + head + "\r\n{"), open("POST /nowhere" + head + "\r\n")}
	for i, writer := range writers {
		if _, err := io.ReadAll(writer); err != nil {
			t.Errorf("request %d was not ended by the server: %v", i, err)
		}
	}
	eventually(t, "the reader is cut off", func() bool {
		_, err := reader.Write([]byte("\n"))
		return err != nil
	})
	// A request that waits on the server's side is no stall.
	id := c.start("true")
	c.send(http.MethodGet, "/api/v1/apps/"+id.String()+"?wait=6s", "").expect(t, http.StatusOK, "ACCEPTED")
}
