package auth

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

const canFindOwner = true

// socketID is the kernel's inet_diag_sockid. Ports and addresses are big-endian.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// The library finds the byte order at its first use, with no lock.
func init() { nl.NativeEndian() }

// diagRequest is the kernel's inet_diag_req_v2.
type diagRequest struct {
	Family, Protocol, _, _ uint8
	States                 uint32
	ID                     socketID
}

// diagReply is the kernel's inet_diag_msg.
type diagReply struct {
	Family, State, _, _ uint8
	ID                  socketID
	_, _, _, UID, Inode uint32
}

// socketOwner asks the kernel who owns the TCP socket that is bound to local and connected to remote.
func socketOwner(local, remote netip.AddrPort) (uid uint32, err error) {
	query := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: math.MaxUint32}
	if local.Addr().Is4() {
		query.Family = unix.AF_INET // this also finds the IPv4-mapped sockets that Java opens
	}
	query.ID.Cookie = [2]uint32{nl.TCPDIAG_NOCOOKIE, nl.TCPDIAG_NOCOOKIE}
	binary.BigEndian.PutUint16(query.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(query.ID.RemotePort[:], remote.Port())
	copy(query.ID.Local[:], local.Addr().AsSlice())
	copy(query.ID.Remote[:], remote.Addr().AsSlice())

	request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, 0)
	if request.RawData, err = binary.Append(nil, binary.NativeEndian, query); err != nil {
		return 0, err
	}
	answers, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
	if err != nil {
		return 0, fmt.Errorf("asking the kernel who owns %s: %w", local, err)
	}
	var reply diagReply
	if len(answers) != 1 {
		return 0, errNoOwner
	}
	if _, err := binary.Decode(answers[0], binary.NativeEndian, &reply); err != nil {
		return 0, err
	}
	// A socket that no process holds is reported as root's with inode 0, and the
	// kernel answers with a listener on the same port when the connection is gone.
	if reply.Inode == 0 || reply.State == unix.BPF_TCP_LISTEN ||
		reply.endpoint(reply.ID.Local, reply.ID.LocalPort) != local || reply.endpoint(reply.ID.Remote, reply.ID.RemotePort) != remote {
		return 0, errNoOwner
	}
	return reply.UID, nil
}

func (r *diagReply) endpoint(address [16]byte, port [2]byte) netip.AddrPort {
	ip := netip.AddrFrom16(address).Unmap()
	if r.Family == unix.AF_INET {
		ip = netip.AddrFrom4([4]byte(address[:4]))
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(port[:]))
}
