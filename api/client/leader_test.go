package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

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
