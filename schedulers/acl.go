package schedulers

import (
	"slices"
	"strings"
)

// ACL is a set of users and groups. The zero ACL admits nobody.
type ACL struct {
	Everyone      bool
	Users, Groups []string
}

// ParseACL reads Hadoop's "users groups", each a list with commas. A leading
// space means groups only, so the text must not have been trimmed.
func ParseACL(text string) ACL {
	if strings.ContainsAny(text, "\r\n") {
		// The value stands on a line of its own, and what surrounds it is indentation.
		text = strings.TrimSpace(text)
	}
	// A space after a comma continues the list, where Hadoop would start the groups.
	users, groups, _ := strings.Cut(strings.ReplaceAll(text, ", ", ","), " ")
	acl := ACL{Users: SplitList(users), Groups: SplitList(groups)}
	if slices.Contains(acl.Users, "*") || slices.Contains(acl.Groups, "*") {
		return ACL{Everyone: true}
	}
	return acl
}

// SplitList reads names separated by commas or white space.
func SplitList(text string) []string {
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

// Admits reports whether the user or one of the groups is listed.
func (a ACL) Admits(user string, groups []string) bool {
	return a.Everyone || slices.Contains(a.Users, user) ||
		slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(a.Groups, group) })
}

func (a ACL) String() string {
	var parts []string
	if a.Everyone {
		return "everyone"
	}
	if len(a.Users) > 0 {
		parts = append(parts, "users "+strings.Join(a.Users, ","))
	}
	if len(a.Groups) > 0 {
		parts = append(parts, "groups "+strings.Join(a.Groups, ","))
	}
	if parts == nil {
		return "nobody"
	}
	return strings.Join(parts, " and ")
}
