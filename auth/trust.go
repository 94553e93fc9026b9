package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/user"
	"strconv"
	"time"
)

const dialPatience = 10 * time.Second

// Trust is whose daemons a client or an agent will talk to. On one host, those of root, of its own
// account and of at most one more. Over TLS, those of the cluster that its token is from.
type Trust struct {
	other *uint32
	token *token
}

// NewTrust also trusts the named account, if there is a name.
func NewTrust(account string) (Trust, error) {
	if account == "" {
		return Trust{}, nil
	}
	found, err := user.Lookup(account)
	if err != nil {
		return Trust{}, fmt.Errorf("the ResourceManager's account: %w", err)
	}
	uid, err := strconv.ParseUint(found.Uid, 10, 32)
	return Trust{other: new(uint32(uid))}, err
}

// WithToken also trusts the token's cluster, and shows the token to it alone.
func (t Trust) WithToken(text string) (_ Trust, err error) {
	t.token, err = parseToken(text)
	return t, err
}

// Trusts reports whether a daemon may run as the account.
func (t Trust) Trusts(uid uint32) bool {
	return isAdminAccount(uid) || t.other != nil && *t.other == uid
}

// Faults of DialTLS that trying again does not mend.
var (
	ErrNoToken      = errors.New("there is no token for it")
	ErrOtherCluster = errors.New("it is not the cluster that the token is from")
)

// DialTLS connects to a ResourceManager, and sends nothing unless it is the token's.
func (t Trust) DialTLS(ctx context.Context, _, address string) (net.Conn, error) {
	if t.token == nil {
		return nil, ErrNoToken
	}
	return dialTLS(ctx, address, &tls.Config{
		// The authority is known only by its fingerprint, so VerifyConnection finds it in the chain and verifies.
		ServerName: managerName, MinVersion: tls.VersionTLS13, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			root := chain[len(chain)-1]
			if fingerprint(root.Raw) != t.token.authority {
				return ErrOtherCluster
			}
			_, err := chain[0].Verify(x509.VerifyOptions{DNSName: managerName, Roots: poolOf(root)})
			return err
		},
	})
}

// Dialer is DialTLS for a cluster of several hosts, and else Dial.
func (t Trust) Dialer(secure bool) func(ctx context.Context, network, address string) (net.Conn, error) {
	if secure {
		return t.DialTLS
	}
	return t.Dial
}

func dialTLS(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialPatience}, Config: config}).DialContext(ctx, "tcp", address)
}

// Bearer is the value of the Authorization header, or empty.
func (t Trust) Bearer() string {
	if t.token == nil {
		return ""
	}
	return "Bearer " + t.token.String()
}

// HTTPClient talks only to trusted servers, and never through a proxy or a redirect.
func (t Trust) HTTPClient() *http.Client {
	return newClient(bearing{newTransport(t.Dial, t.DialTLS), t.Bearer()})
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func newTransport(plain, secure dialFunc) *http.Transport {
	return &http.Transport{DialContext: plain, DialTLSContext: secure, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}
}

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// bearing adds the token to requests that go over TLS and have none.
type bearing struct {
	*http.Transport
	header string
}

func (b bearing) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "https" && r.Header.Get("Authorization") == "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", b.header)
	}
	return b.Transport.RoundTrip(r)
}
