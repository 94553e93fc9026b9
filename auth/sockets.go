package auth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/heddle-rm/heddle/api"
)

var errNoOwner = errors.New("no process holds the other end of the connection")

// Peer is the other end of a connection, and the account that owns it.
// It is the RemoteAddr of every connection that this package makes.
type Peer struct {
	*net.TCPAddr
	UID uint32
	// Caller looks the account up, once.
	Caller func() Caller
}

type ownedConn struct {
	*net.TCPConn
	peer *Peer
}

func (c ownedConn) RemoteAddr() net.Addr { return c.peer }

func identify(conn *net.TCPConn) (ownedConn, error) {
	endpoint := func(address net.Addr) netip.AddrPort {
		both := address.(*net.TCPAddr).AddrPort()
		return netip.AddrPortFrom(both.Addr().Unmap(), both.Port())
	}
	uid, err := socketOwner(endpoint(conn.RemoteAddr()), endpoint(conn.LocalAddr()))
	peer := &Peer{TCPAddr: conn.RemoteAddr().(*net.TCPAddr), UID: uid, Caller: sync.OnceValue(func() Caller { return Identify(uid) })}
	return ownedConn{conn, peer}, err
}

// UntrustedError says that a server runs as an account that the client does not trust.
type UntrustedError struct{ Address, Account string }

func (e *UntrustedError) Error() string {
	return fmt.Sprintf("the server at %s belongs to account %s, which is not root or you", e.Address, e.Account)
}

// Dial connects over loopback, and sends nothing unless the server's account is trusted.
func (t Trust) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); !api.IsLoopback(host) {
		return nil, fmt.Errorf("%s is not on loopback, so its address must start with https://", address)
	}
	ctx, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil || !canFindOwner {
		return conn, err
	}
	owned, err := awaitOwner(ctx, conn.(*net.TCPConn))
	if err == nil && !t.Trusts(owned.peer.UID) {
		err = &UntrustedError{Address: address, Account: owned.peer.Caller().User}
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return owned, nil
}

// awaitOwner retries because the server's end has no owner until it is accepted.
func awaitOwner(ctx context.Context, conn *net.TCPConn) (ownedConn, error) {
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 50*time.Millisecond) {
		owned, err := identify(conn)
		if !errors.Is(err, errNoOwner) {
			return owned, err
		}
		select {
		case <-ctx.Done():
			return owned, fmt.Errorf("the server at %s does not accept the connection", conn.RemoteAddr())
		case <-time.After(pause):
		}
	}
}
