package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-rm/heddle/api"
)

const (
	// electionPatience is how long a call waits while members answer and none leads.
	electionPatience = 10 * time.Second
	// doubtInterval is how long a call goes on before the other members are asked whether one of them leads by now.
	doubtInterval = 500 * time.Millisecond
)

// members is the ResourceManagers that a client knows. The first is the one that it takes to lead.
type members struct {
	mu   sync.Mutex
	urls []url.URL
}

func (m *members) list() []url.URL {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.urls)
}

func (m *members) leader() url.URL { return m.list()[0] }

// place puts a member first or last. It leaves out one that is not reached over TLS, which alone proves that it is of the same cluster.
func (m *members) place(member url.URL, first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if member.Scheme != "https" || m.urls[0].Scheme != "https" {
		return
	} else if m.urls = append(slices.DeleteFunc(m.urls, func(other url.URL) bool { return other == member }), member); first {
		m.urls = append([]url.URL{member}, m.urls[:len(m.urls)-1]...)
	}
}

// Follow has the client turn to the member at an address.
func (c *Client) Follow(address string) {
	if member, err := ParseAddress(address); err == nil {
		c.members.place(*member, true)
	}
}

// Learn adds members that the client may not know.
func (c *Client) Learn(addresses ...string) {
	for _, address := range addresses {
		if member, err := ParseAddress(address); err == nil && !slices.Contains(c.members.list(), *member) {
			c.members.place(*member, false)
		}
	}
}

// Hosts lists those of the members that the client knows.
func (c *Client) Hosts() (hosts []string) {
	for _, member := range c.members.list() {
		hosts = append(hosts, member.Hostname())
	}
	return hosts
}

// exchange sends a request to the leader, wherever that is. It repeats one only if it is a read or is known not to have been acted on.
// Build returns nil when the request cannot be made again.
func (c *Client) exchange(ctx context.Context, build func(context.Context, url.URL) *http.Request) (*http.Response, error) {
	// refusal is the last reason that a member gave, which says more than a redirect or a member that is down.
	var fault, refusal error
	for began, failures, tries := time.Now(), 0, 0; ; tries++ {
		member, connected := c.members.leader(), new(atomic.Bool)
		watched, release := c.doubt(ctx, member)
		request := build(httptrace.WithClientTrace(watched, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), member)
		if request == nil {
			release()
			return nil, fault
		}
		response, err := c.http.Do(request)
		if err == nil && !c.turnedAway(request, response) {
			response.Body = body{response.Body, member.String(), release}
			return response, nil
		}
		if err != nil {
			fault, failures = &UnreachableError{member.String(), errors.Unwrap(err)}, failures+1
		} else if fault, failures = standbyFault(member, response), 0; response.StatusCode == http.StatusServiceUnavailable {
			refusal = fault
		}
		if release(); c.members.leader() == member {
			c.members.place(member, false)
		}
		if err == nil {
			c.Follow(response.Header.Get(api.LeaderHeader))
		}
		unsure := err != nil && connected.Load() && request.Method != http.MethodGet
		switch {
		case ctx.Err() != nil || unsure || failures >= len(c.members.list()):
			return nil, fault
		case time.Since(began) > electionPatience:
			return nil, cmp.Or(refusal, fault)
		case tries >= len(c.members.list()):
			<-time.After(50 * time.Millisecond)
		}
	}
}

// turnedAway reports whether a standby has answered, or a leader whose term ended during a read.
func (c *Client) turnedAway(request *http.Request, response *http.Response) bool {
	return response.Header.Get(api.LeaderHeader) != "" ||
		request.Method == http.MethodGet && response.StatusCode == http.StatusServiceUnavailable && len(c.members.list()) > 1
}

func standbyFault(member url.URL, response *http.Response) error {
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return refusalIn(response, member)
	}
	return api.Errorf(api.CodeUnavailable, "the ResourceManager at %s is a standby", member.String())
}

var errReplaced = errors.New("another member has taken over")

// doubt returns a context that ends if another member proves to lead. One that hangs, or is cut off, never says so itself.
func (c *Client) doubt(ctx context.Context, member url.URL) (_ context.Context, release func()) {
	if len(c.members.list()) == 1 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	asking := time.AfterFunc(doubtInterval, func() {
		for ticks := time.Tick(doubtInterval); ctx.Err() == nil; <-ticks {
			for _, other := range c.members.list() {
				go func() {
					if other != member && c.leads(ctx, other) {
						c.members.place(other, true)
						cancel(errReplaced)
					}
				}()
			}
		}
	})
	return ctx, func() { asking.Stop(); cancel(nil) }
}

func (c *Client) leads(ctx context.Context, member url.URL) bool {
	ctx, cancel := context.WithTimeout(ctx, 4*doubtInterval)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, member.JoinPath("/readyz").String(), nil)
	if err != nil {
		return false
	}
	response, err := c.http.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is kept
	return response.StatusCode == http.StatusOK
}
