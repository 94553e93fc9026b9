//go:build !linux

package auth

import "net/netip"

// No daemon runs on these systems. A client there reaches one through a tunnel of its own making.
const canFindOwner = false

func socketOwner(_, _ netip.AddrPort) (uint32, error) { return 0, errNoOwner }
