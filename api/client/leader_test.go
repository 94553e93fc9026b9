package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/heddle-rm/heddle/api"
)

func TestOnlyAReadIsRepeatedWhenItsLeaderFallsMeanwhile(t *testing.T) {
	serve := func(status int, body string) *httptest.Server {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/readyz" {
				http.NotFound(w, r)
				return
			}
			w.WriteHeader(status)
			_, _ = fmt.Fprint(w, body)
		}))
		t.Cleanup(server.Close)
		return server
	}
	fallen, next := serve(http.StatusServiceUnavailable, `{"error": {"code": "unavailable", "message": "stopping"}}`), serve(http.StatusOK, `{"id": 7}`)
	c, err := New(fallen.URL+","+next.URL, next.Client())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.AddMember(t.Context(), "rm3:8034"); err == nil || api.AsError(err).Code != api.CodeUnavailable {
		t.Errorf("a change got %v", err)
	}
	if cluster, err := c.Cluster(t.Context()); err != nil || cluster.ID != 7 {
		t.Errorf("a read got cluster %d and %v", cluster.ID, err)
	}
}

// scriptedMembers answers by host: one leads and cannot write, one is down, and any other is a standby.
type scriptedMembers struct{}

func (scriptedMembers) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	switch r.URL.Hostname() {
	case "down":
		return nil, errors.New("connection refused")
	case "leader":
		answer.WriteHeader(http.StatusServiceUnavailable)
		_, _ = answer.WriteString(`{"error": {"code": "unavailable", "message": "the disk is full"}}`)
	default:
		answer.Header().Set(api.LeaderHeader, "https://leader:1")
		answer.WriteHeader(http.StatusTemporaryRedirect)
	}
	return answer.Result(), nil
}

func TestAReadThatGivesUpHasTheLeadersReason(t *testing.T) {
	for _, addresses := range []string{"leader,down,standby", "down,standby,leader", "standby,leader,down", "standby,leader"} {
		synctest.Test(t, func(t *testing.T) {
			c, err := New("https://"+strings.ReplaceAll(addresses, ",", ":1,https://")+":1", &http.Client{Transport: scriptedMembers{}})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := c.Cluster(t.Context()); err == nil || !strings.Contains(err.Error(), "the disk is full") {
				t.Errorf("among %s, it got %v", addresses, err)
			}
		})
	}
}
