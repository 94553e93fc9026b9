// Package client is the Go client of Heddle's REST API.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// Client talks to one ResourceManager. A refusal comes back as an *api.Error.
type Client struct {
	base *url.URL
	http *http.Client
	user string
}

// UnreachableError says that the ResourceManager gave no answer, or only part of one.
type UnreachableError struct {
	Address string
	Cause   error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the ResourceManager at %s: %v", e.Address, e.Cause)
}

func (e *UnreachableError) Unwrap() error { return e.Cause }

// New returns a client for an address such as http://127.0.0.1:8088 or localhost:8088.
// Give it auth.Trust's HTTP client, which checks whose server answers.
func New(address string, httpClient *http.Client) (*Client, error) {
	full := address
	if !strings.Contains(address, "://") {
		full = "http://" + address
	}
	base, err := url.Parse(full)
	if err != nil || base.Scheme != "http" || base.Port() == "" {
		return nil, fmt.Errorf("%q is not an address such as http://127.0.0.1:8088", address)
	}
	return &Client{base: &url.URL{Scheme: base.Scheme, Host: base.Host}, http: httpClient}, nil
}

// As returns a client that acts in another user's name, which only an admin may do.
func (c *Client) As(user string) *Client { return &Client{base: c.base, http: c.http, user: user} }

// Address is the ResourceManager's URL.
func (c *Client) Address() string { return c.base.String() }

// Submit sends a job. A repeat with the same non-empty key returns the first id.
func (c *Client) Submit(ctx context.Context, job *api.Job, key string) (api.AppID, error) {
	body, err := json.Marshal(job)
	if err != nil {
		return api.AppID{}, err
	}
	submitted, err := decode[api.Submitted](ctx, c, request{method: http.MethodPost, path: "/jobs", body: body, key: key})
	return submitted.ID, err
}

// App reports on an application once it has ended, or as it stands after patience, which is at most a minute.
func (c *Client) App(ctx context.Context, id api.AppID, patience time.Duration) (api.App, error) {
	return decode[api.App](ctx, c, request{path: "/apps/" + id.String(), query: url.Values{"wait": {patience.String()}}})
}

// Apps lists one page of applications. It filters by state, user, queue and type.
func (c *Client) Apps(ctx context.Context, filter api.AppFilter) (api.AppPage, error) {
	query := url.Values{"user": {filter.User}, "queue": {filter.Queue}, "type": filter.Types,
		"before": {unlessZero(int(filter.Before))}, "limit": {unlessZero(filter.Limit)}}
	for _, state := range filter.States {
		query.Add("state", string(state))
	}
	return decode[api.AppPage](ctx, c, request{path: "/apps", query: query})
}

// AllApps lists up to filter.Limit applications, however many pages that takes.
func (c *Client) AllApps(ctx context.Context, filter api.AppFilter) (api.AppPage, error) {
	return api.CollectApps(filter, func(page api.AppFilter) (api.AppPage, error) { return c.Apps(ctx, page) })
}

// Runs lists an application's first runs, in one state if that is not empty.
func (c *Client) Runs(ctx context.Context, id api.AppID, state api.RunState, limit int) (api.RunPage, error) {
	query := url.Values{"state": {string(state)}, "limit": {unlessZero(limit)}}
	return decode[api.RunPage](ctx, c, request{path: "/apps/" + id.String() + "/runs", query: query})
}

// Kill begins to stop an application.
func (c *Client) Kill(ctx context.Context, id api.AppID) (api.App, error) {
	return decode[api.App](ctx, c, request{method: http.MethodPost, path: "/apps/" + id.String() + "/kill"})
}

// Cluster reports on the cluster as a whole.
func (c *Client) Cluster(ctx context.Context) (api.Cluster, error) {
	return decode[api.Cluster](ctx, c, request{path: "/cluster"})
}

// Queues reports on the queue tree.
func (c *Client) Queues(ctx context.Context) (api.QueueList, error) {
	return decode[api.QueueList](ctx, c, request{path: "/queues"})
}

// RefreshQueues has the queue file read again.
func (c *Client) RefreshQueues(ctx context.Context) (api.Refresh, error) {
	return decode[api.Refresh](ctx, c, request{method: http.MethodPost, path: "/queues/refresh"})
}

// Nodes reports on every known node.
func (c *Client) Nodes(ctx context.Context) (api.NodeList, error) {
	return decode[api.NodeList](ctx, c, request{path: "/nodes"})
}

// Logs passes an application's output to visit, until the end or until visit fails.
func (c *Client) Logs(ctx context.Context, id api.AppID, filter api.LogFilter, visit func(api.LogChunk) error) error {
	query := url.Values{"follow": {strconv.FormatBool(filter.Follow)}, "stream": {string(filter.Stream)}}
	if filter.Task != nil {
		query.Set("task", strconv.Itoa(*filter.Task))
	}
	body, err := c.send(ctx, request{path: "/apps/" + id.String() + "/logs", query: query})
	if err != nil {
		return err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var chunk api.LogChunk
		if err := decoder.Decode(&chunk); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return &UnreachableError{c.Address(), err}
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
