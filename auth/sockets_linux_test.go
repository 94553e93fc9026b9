package auth

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/heddle-rm/heddle/api"
)

func listen(t *testing.T) (*listener, netip.AddrPort) {
	l, err := Listen(netip.MustParseAddrPort("127.0.0.1:0"), nil, Limits{Connections: 10, PerClient: 10, Patience: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l.(*listener), l.Addr().(*net.TCPAddr).AddrPort()
}

func dial(t *testing.T, server netip.AddrPort) *net.TCPConn {
	conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(server))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func accept(t *testing.T, l *listener) *Peer {
	conn, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	return conn.RemoteAddr().(*Peer)
}

// The kernel reports a closed socket as root's, while what it sent can still be read.
func TestAClientThatHasClosedIsNeverAccepted(t *testing.T) {
	l, server := listen(t)
	for _, linger := range []int{-1, 0} {
		closed := dial(t, server)
		_, err := closed.Write([]byte("POST /api/v1/jobs"))
		if err := errors.Join(err, closed.SetLinger(linger), closed.Close()); err != nil {
			t.Fatal(err)
		}
	}
	open := dial(t, server)
	if peer := accept(t, l); peer.String() != open.LocalAddr().String() || int(peer.UID) != os.Geteuid() {
		t.Errorf("accepted %s as uid %d, want %s", peer, peer.UID, open.LocalAddr())
	}
}

func TestAnIPv4MappedClientIsKnown(t *testing.T) {
	l, server := listen(t)
	fd, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Skip("this host has no IPv6:", err)
	}
	defer unix.Close(fd)
	owner := os.Geteuid()
	if owner == 0 {
		// Root is also what a failed lookup reports, so the socket is given to another account.
		owner = 4242
	}
	if err := errors.Join(unix.Fchown(fd, owner, -1),
		unix.Connect(fd, &unix.SockaddrInet6{Port: int(server.Port()), Addr: server.Addr().As16()})); err != nil {
		t.Fatal(err)
	}
	if peer := accept(t, l); int(peer.UID) != owner {
		t.Errorf("the owner is %d, want %d", peer.UID, owner)
	}
}

func TestAListenerIsNotTakenForAConnection(t *testing.T) {
	_, server := listen(t)
	if uid, err := socketOwner(server, netip.MustParseAddrPort("127.0.0.1:1")); !errors.Is(err, errNoOwner) {
		t.Errorf("got uid %d, %v", uid, err)
	}
}

func TestOnlyAnAdminActsAsAnother(t *testing.T) {
	if _, err := (Caller{User: "bob"}).ActAs("alice"); err == nil {
		t.Error("bob acted as alice")
	}
	alice, err := Caller{User: "root", Role: api.RoleAdmin}.ActAs("alice")
	if err != nil || alice.User != "alice" || alice.IsAdmin() || !alice.ByAdmin() {
		t.Errorf("got %+v, %v", alice, err)
	}
	if _, err := (Caller{User: "root", Role: api.RoleAdmin}).ActAs("../x"); err == nil {
		t.Error("a path was taken for a name")
	}
}
