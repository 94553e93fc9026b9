package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/heddle-rm/heddle/api"
)

// Join exchanges the client's join token for a node's own.
func (c *Client) Join(ctx context.Context, wanted api.JoinRequest) (api.Joined, error) {
	r := post("/join", wanted)
	r.prefix = api.NodePrefix
	return decode[api.Joined](ctx, c, r)
}

// Node makes the calls of an agent. They reach only the applications that run on it.
type Node struct {
	client *Client
	prefix string
}

// AsNode returns the calls of the node with that id.
func (c *Client) AsNode(id string) Node {
	return Node{c, api.NodePrefix + "/nodes/" + url.PathEscape(id)}
}

// Hello asks where to open the stream. Either side may find that the two have no protocol in common.
func (n Node) Hello(ctx context.Context) (api.Hello, error) {
	own := api.OwnProtocols()
	hello, err := decode[api.Hello](ctx, n.client, request{prefix: n.prefix, path: "/hello", query: url.Values{"oldest": {fmt.Sprint(own.Oldest)}, "newest": {fmt.Sprint(own.Newest)}}})
	return hello, cmp.Or(err, api.CheckProtocols(own, hello.Protocols))
}

// Download opens one of an application's uploads.
func (n Node) Download(ctx context.Context, app api.AppID, hash string) (io.ReadCloser, error) {
	return n.client.send(ctx, request{prefix: n.prefix, path: appPath(app, "/files/"+hash)})
}

// Inputs opens a tar stream of the outputs of the stages' tasks that succeeded.
func (n Node) Inputs(ctx context.Context, app api.AppID, stages []string) (io.ReadCloser, error) {
	return n.client.send(ctx, request{prefix: n.prefix, path: appPath(app, "/outputs"), query: url.Values{"stage": stages}})
}

// UploadOutputs stores the archive of a task's outputs, and returns its hash.
func (n Node) UploadOutputs(ctx context.Context, app api.AppID, content io.Reader) (string, error) {
	uploaded, err := decode[api.Uploaded](ctx, n.client, request{method: http.MethodPost, prefix: n.prefix, path: appPath(app, "/outputs"), content: content})
	return uploaded.Hash, err
}
