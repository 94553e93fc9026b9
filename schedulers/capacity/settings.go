package capacity

import (
	"maps"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

// getter returns one of a queue's settings by its name, or nil.
type getter func(name string) *markup.Element

// readSettings reads a queue from the keys under each prefix. A later prefix wins.
func (l *loader) readSettings(q *schedulers.QueueSpec, prefixes []string) {
	get := func(name string) (found *markup.Element) {
		for _, prefix := range prefixes {
			if e := l.take(prefix, name); e != nil {
				found = e
			}
		}
		return found
	}
	namesUnder := func(start, end string) (names []string) {
		for _, prefix := range prefixes {
			names = append(names, l.namesUnder(prefix+"."+start, end)...)
		}
		return names
	}
	l.readClaim(&q.Claim, get, "")
	l.readLabels(q, get, append(namesUnder("accessible-node-labels.", ".capacity"), namesUnder("accessible-node-labels.", ".maximum-capacity")...))
	l.readLimits(q, get)
	l.readUserWeights(q, get, namesUnder("user-settings.", ".weight"))
	l.readOrder(q, get)
	l.readMaxContainer(q, get)
	l.readLifetime(q, get)
	if e := get("state"); e != nil {
		q.Stopped = e.Choice(l.notes, "RUNNING", "STOPPED") == "STOPPED"
	}
	if e := get("acl_submit_applications"); e != nil {
		if q.Submit = schedulers.ReadACL(e, l.notes); !q.Submit.Everyone && l.plan.Root.Submit.Everyone {
			l.notes.Warnf(e.Line, `%s keeps nobody out while the root queue admits everyone; set the root's to " "`, e.Name)
		}
	}
	if e := get("acl_administer_queue"); e != nil {
		q.Administer = schedulers.ReadACL(e, l.notes)
	}
	if e := get("disable_preemption"); e != nil {
		q.Preemption.Protected = e.Bool(l.notes)
	}
	if e := get("intra-queue-preemption.disable_preemption"); e != nil {
		if q.Preemption.AppAfter = l.plan.Root.Preemption.AppAfter; e.Bool(l.notes) {
			q.Preemption.AppAfter = schedulers.Never
		}
	}
	if q.Path == schedulers.RootPath {
		q.Claim.Min, q.Claim.Weight, q.Labels.All = schedulers.Percent(100), 0, true
	}
}

// readClaim reads a capacity that is a percentage, a weight such as 2w, or amounts in brackets.
func (l *loader) readClaim(claim *schedulers.Claim, get getter, prefix string) {
	bracketed := func(e *markup.Element) bool {
		return strings.HasPrefix(e.Value(), "[") || strings.Contains(e.Text, "=") || len(e.Children) > 0
	}
	if e := get(prefix + "capacity"); e != nil && (e.Value() != "-1" || prefix == "") { // for a label, -1 is "not set"
		claim.Weight, claim.Min = 0, schedulers.Amount{}
		if weight, isWeight := strings.CutSuffix(strings.ToLower(e.Value()), "w"); isWeight {
			claim.Weight = respelt(e, weight).Number(0, l.notes)
		} else if bracketed(e) {
			claim.Min = schedulers.ReadAmount(e, schedulers.Amount{}, l.options.Extras, l.notes)
		} else {
			claim.Min = schedulers.Percent(l.percent(e))
		}
	}
	e := get(prefix + "maximum-capacity")
	if e == nil {
		return
	}
	if claim.Max = schedulers.NoLimit; bracketed(e) {
		claim.Max = schedulers.ReadAmount(e, schedulers.NoLimit, l.options.Extras, l.notes)
	} else if most := respelt(e, strings.TrimSuffix(e.Value(), "%")).Number(-1, l.notes); most >= 0 && most < 100 {
		claim.Max = schedulers.Percent(most)
	}
	if claim.Min.Exceeds(claim.Max) {
		l.notes.Warnf(e.Line, "%s is below the queue's capacity, so the maximum is all that it is guaranteed", e.Name)
	} else if claim.Max[schedulers.VCores] == (schedulers.Part{}) && !l.plan.MemoryOnly {
		l.notes.Warnf(e.Line, "%s allows 0 vcores, so nothing can run under it", e.Name)
	}
}

func respelt(e *markup.Element, text string) *markup.Element {
	return &markup.Element{Name: e.Name, Line: e.Line, Text: text}
}

func (l *loader) percent(e *markup.Element) float64 {
	percent := respelt(e, strings.TrimSuffix(e.Value(), "%")).Number(0, l.notes)
	if percent > 100 {
		l.notes.Errorf(e.Line, "%s: %s is over 100 percent", e.Name, e.Value())
	}
	return percent
}

func (l *loader) readLabels(q *schedulers.QueueSpec, get getter, claimed []string) {
	if e := get("accessible-node-labels"); e != nil {
		names := schedulers.SplitList(e.Text)
		q.Labels.All = slices.Contains(names, "*")
		q.Labels.Names = slices.DeleteFunc(names, func(name string) bool { return name == "*" })
	}
	if e := get("default-node-label-expression"); e != nil {
		if q.Labels.Default = e.Value(); !q.Labels.Allows(e.Value()) {
			l.notes.Errorf(e.Line, "%s: queue %s may not use the label %q", e.Name, q.Path, e.Value())
		}
	}
	for _, label := range claimed {
		if _, done := q.Labels.Claims[label]; done || !q.Labels.Allows(label) && q.Path != schedulers.RootPath {
			continue
		}
		claim := noClaim
		if l.readClaim(&claim, get, "accessible-node-labels."+label+"."); q.Labels.Claims == nil {
			q.Labels.Claims = map[string]schedulers.Claim{}
		}
		q.Labels.Claims[label] = claim
	}
}

// readLimits reads the settings that also have a default for the whole file.
func (l *loader) readLimits(q *schedulers.QueueSpec, get getter) {
	if e := get("max-parallel-apps"); e != nil {
		q.MaxRunningApps = e.Int(-1, l.notes)
	}
	if !q.IsLeaf() {
		return
	}
	if e := get("maximum-applications"); e != nil {
		q.MaxApps = e.Int(-1, l.notes)
	}
	if e := get("maximum-am-resource-percent"); e != nil {
		if q.Masters = (&schedulers.MasterShare{Fraction: e.Number(0, l.notes), OfMaximum: true}); q.Masters.Fraction > 1 {
			l.notes.Warnf(e.Line, "%s is a fraction in spite of its name, and %s counts as 1", e.Name, e.Value())
			q.Masters.Fraction = 1
		}
	}
	if q.UserShare == nil {
		return
	}
	share := *q.UserShare
	if e := get("minimum-user-limit-percent"); e != nil {
		share.Floor = l.percent(e) / 100
	}
	if e := get("user-limit-factor"); e != nil {
		if share.Ceiling = e.Number(-1, l.notes); share.Ceiling < 0 {
			share.Ceiling = schedulers.NoCeiling
		}
	}
	q.UserShare = &share
}

func (l *loader) readUserWeights(q *schedulers.QueueSpec, get getter, users []string) {
	if users == nil {
		return
	}
	share := *l.template.UserShare
	if q.UserShare != nil {
		share = *q.UserShare
	}
	weights := map[string]float64{}
	maps.Copy(weights, share.Weights)
	for _, user := range users {
		weights[user] = get("user-settings."+user+".weight").Number(0, l.notes)
	}
	share.Weights, q.UserShare = weights, &share
}

func (l *loader) readOrder(q *schedulers.QueueSpec, get getter) {
	if e := get("priority"); e != nil {
		q.Priority = api.Priority(e.Int(0, l.notes))
	}
	name, e := "", get("ordering-policy")
	if e != nil {
		name = e.Choice(l.notes, "fifo", "fair", "fifo-with-partitions", "fifo-for-pending-apps", "utilization", "priority-utilization")
	}
	if forParents := strings.HasSuffix(name, "utilization"); name != "" && forParents == q.IsLeaf() {
		l.notes.Warnf(e.Line, "%s: %s has no effect here; a parent takes utilization or priority-utilization, and a leaf fifo or fair", e.Name, name)
	}
	if !q.IsLeaf() {
		q.Order = byUtilization{priorityFirst: name == "priority-utilization"}
		return
	}
	if e := get("default-application-priority"); e != nil {
		q.DefaultPriority = api.Priority(e.Int(-1<<31, l.notes))
	}
	if sizeBased := get("ordering-policy.fair.enable-size-based-weight"); name == "fair" {
		q.Order = schedulers.ByShare{Dominant: !l.plan.MemoryOnly, SizeBased: sizeBased != nil && sizeBased.Bool(l.notes)}
	}
}

func (l *loader) readMaxContainer(q *schedulers.QueueSpec, get getter) {
	if e := get("maximum-allocation"); e != nil {
		q.MaxContainer = schedulers.ReadAmount(e, schedulers.Amount{}, l.options.Extras, l.notes).Of(schedulers.Vector{})
	}
	if e := get("maximum-allocation-mb"); e != nil {
		q.MaxContainer.MemoryMB = int64(max(0, e.Int(-1, l.notes)))
	}
	if e := get("maximum-allocation-vcores"); e != nil {
		q.MaxContainer.VCores = int64(max(0, e.Int(-1, l.notes)))
	}
}

// readLifetime takes the default lifetime where there is one, and else the maximum. A negative value inherits.
func (l *loader) readLifetime(q *schedulers.QueueSpec, get getter) {
	most, usual := get("maximum-application-lifetime"), get("default-application-lifetime")
	if most != nil && most.Seconds(l.notes) >= 0 {
		q.Lifetime = most.Seconds(l.notes)
	}
	if usual == nil || usual.Seconds(l.notes) <= 0 {
		return
	}
	if most != nil && most.Seconds(l.notes) > 0 && usual.Seconds(l.notes) > q.Lifetime {
		l.notes.Errorf(usual.Line, "%s is longer than the queue's maximum-application-lifetime", usual.Name)
	}
	q.Lifetime = usual.Seconds(l.notes)
}
