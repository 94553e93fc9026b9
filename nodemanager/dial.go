package nodemanager

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// unacknowledgedTime is how long a beat may go without reaching the ResourceManager's host. TCP alone would try
// for longer than a node takes to be lost, and its keepalives are not sent while there is something to deliver.
const unacknowledgedTime = 30 * time.Second

// dialStream makes the connection for the node's stream.
func (a *Agent) dialStream(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := a.trust.Dialer(a.rm.Secure())(ctx, network, address)
	if secure, remote := conn.(*tls.Conn); remote {
		if err := limitRetransmission(secure.NetConn().(syscall.Conn)); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, err
}

func limitRetransmission(conn syscall.Conn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var optionErr error
	err = raw.Control(func(fd uintptr) {
		optionErr = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(unacknowledgedTime.Milliseconds()))
	})
	return errors.Join(err, optionErr)
}
