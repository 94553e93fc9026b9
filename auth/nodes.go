package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"

	"github.com/heddle-rm/heddle/api"
)

// NodeCredential is what an agent keeps once it has joined. Key is made before that.
type NodeCredential struct {
	Key []byte `json:"key"`
	api.Joined
}

// Request asks to join. Its proof is the same each time, and only the holder of the key can make it.
func (c *NodeCredential) Request(node string) (api.JoinRequest, error) {
	key, err := parseKey(c.Key)
	if err != nil {
		return api.JoinRequest{}, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	return api.JoinRequest{Node: node, PublicKey: public, Proof: fingerprint(c.Key)}, err
}

// ServerConfig is for the node's listener. Only the ResourceManager has a client certificate that it accepts.
func (c *NodeCredential) ServerConfig() (*tls.Config, error) {
	if len(c.Chain) == 0 {
		return nil, errors.New("the credential has no certificate")
	}
	key, keyErr := parseKey(c.Key)
	root, rootErr := x509.ParseCertificate(c.Chain[len(c.Chain)-1])
	if err := errors.Join(keyErr, rootErr); err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: c.Chain, PrivateKey: key}}, ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: poolOf(root)}, nil
}

// FromManager reports whether a request to a node's listener came with the ResourceManager's certificate.
func FromManager(r *http.Request) bool {
	return r.TLS != nil && len(r.TLS.VerifiedChains) > 0 && r.TLS.PeerCertificates[0].VerifyHostname(managerName) == nil
}

// NodeClient is how a ResourceManager calls its nodes.
type NodeClient struct {
	http   *http.Client
	secure bool
}

type nodeAddressKey struct{}

// NewNodeClient returns one that checks each node's certificate, or with no certificates who owns its socket.
func NewNodeClient(c *Certificates) *NodeClient {
	if c == nil {
		return &NodeClient{http: Trust{}.HTTPClient()}
	}
	return &NodeClient{secure: true, http: newClient(newTransport(nil, func(ctx context.Context, _, target string) (net.Conn, error) {
		name, _, _ := net.SplitHostPort(target)
		return dialTLS(ctx, ctx.Value(nodeAddressKey{}).(string), &tls.Config{
			ServerName: name, RootCAs: poolOf(c.authority.certificate), Certificates: []tls.Certificate{*c.issued.get()}, MinVersion: tls.VersionTLS13})
	}))}
}

// Do sends a request, whose URL is only a path, to the node with that id at that address.
func (c *NodeClient) Do(r *http.Request, id, address string) (*http.Response, error) {
	r = r.WithContext(context.WithValue(r.Context(), nodeAddressKey{}, address))
	// Connections are pooled by the URL's host, so over TLS that is the name that was verified.
	if r.URL = (&url.URL{Scheme: "http", Host: address, Path: r.URL.Path}); c.secure {
		r.URL.Scheme, r.URL.Host = "https", nodeName(id)
	}
	return c.http.Do(r)
}
