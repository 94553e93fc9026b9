package schedulers

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Setting is one of a queue's settings, spelt for people.
type Setting struct{ Name, Value string }

// Settings lists what the queue file says about the queue, always in the same order.
func (q *QueueSpec) Settings(extras Extras) []Setting {
	userShare := "none"
	if q.UserShare != nil {
		userShare = fmt.Sprintf("at least %g%%, at most %g times the guarantee", 100*q.UserShare.Floor, q.UserShare.Ceiling)
	}
	return []Setting{
		{"leaf", strconv.FormatBool(q.IsLeaf())},
		{"order", q.Order.Name()},
		{"weight", fmt.Sprint(q.Claim.Weight)},
		{"guarantee", q.Claim.Min.Describe(extras)},
		{"maximum", q.Claim.Max.Describe(extras)},
		{"running apps", describeAppLimit(q.MaxRunningApps)},
		{"user limit", userShare},
		{"submitters", q.Submit.String()},
		{"admins", q.Administer.String()},
	}
}

func describeAppLimit(limit int) string {
	if limit == NoAppLimit {
		return "unlimited"
	}
	return strconv.Itoa(limit)
}

func (p *Plan) userMaxApps(user string) int {
	if limit, own := p.UserMaxApps[user]; own {
		return limit
	}
	return p.DefaultUserMaxApps
}

// Changes lists how next differs from p, one line each.
func (p *Plan) Changes(next *Plan, extras Extras) []string {
	changes := []string{}
	note := func(subject, name, before, after string) {
		if before != after {
			changes = append(changes, fmt.Sprintf("%s: %s %s -> %s", subject, name, before, after))
		}
	}
	old, fresh := p.Root.Index(), next.Root.Index()
	next.Root.Walk(func(q *QueueSpec) {
		if old[q.Path] == nil {
			changes = append(changes, q.Path+": added")
			return
		}
		before := old[q.Path].Settings(extras)
		for i, after := range q.Settings(extras) {
			note(q.Path, after.Name, before[i].Value, after.Value)
		}
	})
	p.Root.Walk(func(q *QueueSpec) {
		if fresh[q.Path] == nil {
			changes = append(changes, q.Path+": removed")
		}
	})
	note("each user", "running apps", describeAppLimit(p.DefaultUserMaxApps), describeAppLimit(next.DefaultUserMaxApps))
	users := maps.Clone(p.UserMaxApps)
	maps.Copy(users, next.UserMaxApps)
	for _, user := range slices.Sorted(maps.Keys(users)) {
		note("user "+user, "running apps", describeAppLimit(p.userMaxApps(user)), describeAppLimit(next.userMaxApps(user)))
	}
	note("cluster", "counts memory only", strconv.FormatBool(p.MemoryOnly), strconv.FormatBool(next.MemoryOnly))
	return changes
}
