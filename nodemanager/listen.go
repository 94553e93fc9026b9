package nodemanager

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/heddle-rm/heddle/auth"
)

var limits = auth.Limits{Connections: 4000, PerClient: 1000, Patience: time.Minute}

// listen opens the agent's listeners, and returns the address at which others find them.
func (a *Agent) listen(ctx context.Context) (shown netip.Addr, err error) {
	var config *tls.Config
	if a.rm.Secure() {
		config = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return a.tls, nil }}
	}
	if shown = a.settings.Bind; !shown.IsValid() || shown.IsUnspecified() {
		if shown, err = a.ownAddress(ctx); err != nil {
			return shown, err
		}
	}
	bind := cmp.Or(a.settings.Bind, shown)
	if a.listener, err = auth.Listen(netip.AddrPortFrom(bind, a.settings.Port), config, limits); err != nil {
		return shown, fmt.Errorf("%w (see --port and node.bind)", err)
	}
	open := func(listener *net.Listener, port uint16, key string) (err error) {
		if *listener, err = auth.KeepPort(a.layout.Private(key), netip.AddrPortFrom(bind, port), func(address netip.AddrPort) (net.Listener, error) {
			return auth.ListenBare(address, a.rm.Secure(), limits)
		}); err != nil {
			return fmt.Errorf("%w (see node.%s)", err, key)
		}
		return nil
	}
	return shown, errors.Join(open(&a.rpc, a.settings.RPCPort, "rpc-port"), open(&a.shuffle, a.settings.ShufflePort, "shuffle-port"))
}

// ownAddress is the one by which this host reaches the ResourceManager, and so can be reached by it.
// It waits for names and routes, which a host that has only just started may lack.
func (a *Agent) ownAddress(ctx context.Context) (own netip.Addr, err error) {
	if !a.rm.Secure() {
		return netip.MustParseAddr("127.0.0.1"), nil
	}
	a.rm.Learn(a.savedMembers()...)
	err = keepTrying(ctx, "no route to the ResourceManager", func() (again bool, faults error) {
		for _, host := range a.rm.Hosts() {
			route, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(host, "1")) // this sends nothing
			if err == nil {
				own = route.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
				return false, route.Close()
			}
			faults = errors.Join(faults, err)
		}
		return true, faults
	})
	return own, err
}

// advertise says where the listeners are. Masters get the host's name if it leads here, since that is how HDFS tells them where data is.
func (a *Agent) advertise(ctx context.Context, shown netip.Addr) {
	r := a.registration
	r.Address, r.RpcHost, r.RpcPort = netip.AddrPortFrom(shown, auth.PortOf(a.listener)).String(), shown.String(), uint32(auth.PortOf(a.rpc))
	if !shown.IsLoopback() && auth.Covers(ctx, r.Host, shown) {
		r.RpcHost = r.Host
	}
}

func (a *Agent) url() string {
	if a.rm.Secure() {
		return "https://" + a.registration.Address
	}
	return "http://" + a.registration.Address
}
