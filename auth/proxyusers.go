package auth

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os/user"
	"slices"
	"strconv"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// ActFor is ActAs for Hadoop RPC, where a service may also take the names that its rule allows.
func (c Caller) ActFor(ctx context.Context, name string, rules map[string]api.ProxyRule, groups map[string][]string) (Caller, error) {
	rule, isService := rules[c.User]
	if !isService || name == "" || name == c.User || c.IsAdmin() {
		return c.ActAs(name)
	} else if err := cmp.Or(c.Require(Use, "act as "+strconv.Quote(name)), CheckUser("user", name)); err != nil {
		return c, err
	}
	other := c
	other.Actor, other.User, other.Groups, other.byService = c.User, name, groupsOf(name), true
	listed := func(list []string, names ...string) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return entry == "*" || slices.Contains(names, entry) })
	}
	from, _ := netip.ParseAddrPort(c.From) // what is no address is on no list
	refuse := func(cause string) (Caller, error) {
		return c, api.Errorf(api.CodeForbidden, "user %s may not act as %q: %s", c.User, name, cause)
	}
	switch {
	case isAdminName(name):
		return refuse("that is an admin's account")
	case !listed(rule.Users, name) && !listed(rule.Groups, GroupsOf(name, groups)...):
		return refuse(fmt.Sprintf("neither hadoop.proxyuser.%s.users nor .groups allows it", c.User))
	case !slices.ContainsFunc(rule.Hosts, func(entry string) bool { return entry == "*" || Covers(ctx, entry, from.Addr()) }):
		return refuse(fmt.Sprintf("hadoop.proxyuser.%s.hosts does not list %s", c.User, from.Addr()))
	}
	return other, nil
}

func isAdminName(name string) bool {
	account, err := user.Lookup(name)
	if err != nil {
		return false
	}
	uid, err := strconv.ParseUint(account.Uid, 10, 32)
	return err == nil && isAdminAccount(uint32(uid))
}

// Covers reports whether a host's name, an address or a range such as 10.0.0.0/8 includes an address.
func Covers(ctx context.Context, hosts string, address netip.Addr) bool {
	if network, err := netip.ParsePrefix(hosts); err == nil {
		return network.Contains(address.Unmap())
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	known, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", hosts) // a name that is unknown includes none
	return slices.ContainsFunc(known, func(other netip.Addr) bool { return other.Unmap() == address.Unmap() })
}
