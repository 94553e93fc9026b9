package nodemanager

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"

	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// accounts decides whose rights a container gets. They are never more than its submitter's.
type accounts struct {
	// canSwitch is set for an agent that is root and not for development.
	canSwitch bool
	// byTokens says that users are known by tokens, and not by the accounts that they hold here.
	byTokens bool
	own      *account
	// shared, if set, is for users who have no account here.
	shared *account
}

type account struct {
	home string
	ids  *keeperpb.Account
}

func newAccounts(sharedName string, trust auth.Trust, development, byTokens bool) (*accounts, error) {
	home, _ := os.UserHomeDir() // a service may have none
	a := &accounts{canSwitch: os.Geteuid() == 0 && !development, byTokens: byTokens, own: &account{home: home}}
	if sharedName == "" {
		return a, nil
	}
	var err error
	if a.shared, err = lookUp(sharedName); err != nil {
		return nil, fmt.Errorf("node.shared-account: %w", err)
	}
	// With tokens an account is an admin's only if it holds a login, which its containers could read.
	logins, _ := auth.Logins()
	ownIsPlain := byTokens && !a.canSwitch && len(logins) == 0
	if uid := a.shared.ids.Uid; uid == 0 || trust.Trusts(uid) && !ownIsPlain {
		return nil, fmt.Errorf("node.shared-account: %s is an admin's account; name one with no rights, such as nobody", sharedName)
	} else if !a.canSwitch && int(uid) != os.Geteuid() {
		a.shared = nil
	}
	return a, nil
}

// isSystemAccount goes by the range that Linux distributions give to people.
func isSystemAccount(uid uint32) bool {
	const firstPerson, nobody = 1000, 65534
	return uid < firstPerson || uid == nobody
}

func lookUp(name string) (*account, error) {
	found, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	groups, _ := found.GroupIds() // without them, the container has fewer rights
	var numbers []uint32
	for _, text := range append([]string{found.Uid, found.Gid}, groups...) {
		number, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, uint32(number))
	}
	return &account{home: found.HomeDir, ids: &keeperpb.Account{Uid: numbers[0], Gid: numbers[1], Groups: numbers[2:]}}, nil
}

func (a *accounts) choose(launch *nodepb.Launch, node string) (*account, error) {
	if !a.canSwitch {
		if !launch.ByAdmin && a.shared == nil {
			return nil, fmt.Errorf("the agent of node %s is not root, so it runs only what admins submit", node)
		}
		return a.own, nil
	}
	found, err := lookUp(launch.User)
	_, unknown := errors.AsType[user.UnknownUserError](err)
	barred := err == nil && (a.byTokens && isSystemAccount(found.ids.Uid) || found.ids.Uid == 0 && !launch.ByAdmin)
	switch {
	case !unknown && !barred:
		return found, err
	case a.shared != nil:
		return a.shared, nil
	case barred:
		return nil, fmt.Errorf("%s is a system account on node %s, and no task runs as one; submit as another --user, or set node.shared-account", launch.User, node)
	default:
		return nil, fmt.Errorf("user %s has no account on node %s; make one, or set node.shared-account", launch.User, node)
	}
}
