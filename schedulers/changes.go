package schedulers

import (
	"cmp"
	"strings"
	"time"

	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/heddle-rm/heddle/api"
)

// Settings lists what the queue file says about the queue, always in the same order.
func (q *QueueSpec) Settings(extras Extras) []api.Setting {
	userShare, masters := "none", "none"
	if s := q.UserShare; s != nil {
		if userShare = fmt.Sprintf("at least %g%%", 100*s.Floor); s.Ceiling < NoCeiling {
			userShare += fmt.Sprintf(", at most %g times the guarantee", s.Ceiling)
		}
		for _, user := range slices.Sorted(maps.Keys(s.Weights)) {
			userShare += fmt.Sprintf(", %s weighs %g", user, s.Weights[user])
		}
	}
	if q.Masters != nil {
		masters = fmt.Sprintf("%.6g%%", 100*q.Masters.Fraction)
	}
	values := []string{
		"leaf", strconv.FormatBool(q.IsLeaf()),
		"stopped", strconv.FormatBool(q.Stopped),
		"order", q.Order.Name(),
		"weight", fmt.Sprint(q.Claim.Weight),
		"guarantee", q.Claim.Min.Describe(extras),
		"maximum", q.Claim.Max.Describe(extras),
		"labels", q.Labels.describe(extras),
		"max_running_apps", describeAppLimit(q.MaxRunningApps),
		"max_apps", describeAppLimit(q.MaxApps),
		"max_container", extras.Resources(orUnlimited(q.MaxContainer)).String(),
		"user_limit", userShare,
		"master_limit", masters,
		"priority", fmt.Sprint(q.Priority),
		"default_app_priority", fmt.Sprint(q.DefaultPriority),
		"app_lifetime", describeTimeout(cmp.Or(q.Lifetime, Never)),
		"preempts_for_guarantee_after", describeTimeout(q.Preemption.GuaranteeAfter),
		"preempts_for_share_after", describeTimeout(q.Preemption.ShareAfter),
		"preemption_threshold", fmt.Sprint(q.Preemption.Threshold),
		"preempts_within_after", describeTimeout(q.Preemption.AppAfter),
		"protected", strconv.FormatBool(q.Preemption.Protected),
		"submitters", q.Submit.String(),
		"admins", q.Administer.String(),
	}
	settings := make([]api.Setting, len(values)/2)
	for i := range settings {
		settings[i] = api.Setting{Name: values[2*i], Value: values[2*i+1]}
	}
	return settings
}

func (l *Labels) describe(extras Extras) string {
	text := cmp.Or(strings.Join(l.Names, ","), "none")
	if l.All {
		text = "all"
	}
	if l.Default != "" {
		text += "; default " + l.Default
	}
	for _, label := range slices.Sorted(maps.Keys(l.Claims)) {
		claim := l.Claims[label]
		text += fmt.Sprintf("; %s: guarantee %s, weight %g, maximum %s", label, claim.Min.Describe(extras), claim.Weight, claim.Max.Describe(extras))
	}
	return text
}

func describeTimeout(timeout time.Duration) string {
	if timeout == Never {
		return "never"
	}
	return timeout.String()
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
			note(q.Path, strings.ReplaceAll(after.Name, "_", " "), before[i].Value, after.Value)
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
	note("cluster", "placement", p.Placement, next.Placement)
	note("cluster", "counts memory only", strconv.FormatBool(p.MemoryOnly), strconv.FormatBool(next.MemoryOnly))
	return changes
}
