// Package auth finds out who is calling.
//
// Listeners bind to loopback, and a caller is the account that owns the
// connecting socket. Whatever cannot be established is refused.
package auth

import (
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/heddle-rm/heddle/api"
)

// Caller is the user on whose behalf a request is made.
type Caller struct {
	User string
	// Groups lists the primary group first.
	Groups []string
	// Admin says that User is root or the daemon's account.
	Admin bool
	// ByAdmin says that an admin made the request, as User or in User's name.
	ByAdmin bool
}

// IsAdmin reports whether an account is root or this process's own.
func IsAdmin(uid uint32) bool { return uid == 0 || int(uid) == os.Geteuid() }

// Identify returns the caller for an account. One that has no name goes by its number.
func Identify(uid uint32) Caller {
	caller := Caller{User: "uid-" + strconv.Itoa(int(uid)), Admin: IsAdmin(uid), ByAdmin: IsAdmin(uid)}
	if account, err := user.LookupId(strconv.Itoa(int(uid))); err == nil {
		caller.User, caller.Groups = account.Username, groupNames(account)
	}
	return caller
}

// ActAs returns the caller in another user's name, which only an admin may take.
func (c Caller) ActAs(name string) (Caller, error) {
	if name == "" || name == c.User {
		return c, nil
	}
	if !c.Admin {
		return Caller{}, api.Errorf(api.CodeForbidden, "user %s may not act as %q; only an admin may", c.User, name)
	}
	const longest = 128
	if len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '/' }) {
		return Caller{}, api.Invalid("user.name", "%q is not a user name of at most %d bytes", name, longest)
	}
	other := Caller{User: name, ByAdmin: true}
	if account, err := user.Lookup(name); err == nil {
		other.Groups = groupNames(account)
	}
	return other, nil
}

// RequireAdmin refuses a caller who is not an admin.
func (c Caller) RequireAdmin(action string) error {
	if c.Admin {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "user %s may not %s; only root and the daemon's account may", c.User, action)
}

func groupNames(account *user.User) (names []string) {
	others, _ := account.GroupIds() // without them, the user has fewer rights
	for _, gid := range append([]string{account.Gid}, others...) {
		if group, err := user.LookupGroupId(gid); err == nil && !slices.Contains(names, group.Name) {
			names = append(names, group.Name)
		}
	}
	return names
}

// Trust is the accounts whose daemons a client or an agent will talk to:
// root, its own, and at most one more.
type Trust struct{ other *uint32 }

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

// Trusts reports whether a daemon may run as the account.
func (t Trust) Trusts(uid uint32) bool { return IsAdmin(uid) || t.other != nil && *t.other == uid }
