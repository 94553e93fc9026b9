package capacity

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

const keyPrefix = "yarn.scheduler.capacity."

// loader builds a policy from a Capacity file.
type loader struct {
	*policy
	notes *markup.Notes
	// unread holds the keys that no setting has taken yet.
	unread map[string]*markup.Element
	queues int
}

func load(file *markup.Element, _ schedulers.Options, notes *markup.Notes) schedulers.Policy {
	root := schedulers.NewQueueSpec(schedulers.RootPath, byUtilization{})
	root.Submit.Everyone, root.Claim.Min = true, schedulers.Percent(100)
	l := &loader{notes: notes, policy: &policy{plan: schedulers.NewPlan(root), byName: map[string][]string{}}}
	l.plan.Setting = settingName
	switch {
	case file == nil:
		only := schedulers.NewQueueSpec(schedulers.DefaultPath, schedulers.ByArrival{})
		only.Claim.Min = schedulers.Percent(100)
		root.Children = append(root.Children, only)
	case file.Name != "configuration":
		notes.Errorf(file.Line, "the top element is <%s>, and a Capacity file's is <configuration>; is scheduler.class right?", file.Name)
	default:
		l.read(file)
	}
	return l.policy
}

func settingName(limit api.ReasonCode, subject string) string {
	if limit == api.ReasonUserShare {
		return keyPrefix + subject + ".user-limit-factor and minimum-user-limit-percent"
	}
	return keyPrefix + subject + ".maximum-capacity"
}

func (l *loader) take(key string) *markup.Element {
	e := l.unread[keyPrefix+key]
	delete(l.unread, keyPrefix+key)
	return e
}

func (l *loader) read(file *markup.Element) {
	l.unread = markup.Properties(file, l.notes)
	l.plan.MemoryOnly = true
	if e := l.take("resource-calculator"); e != nil {
		const in = "org.apache.hadoop.yarn.util.resource."
		e.Text = strings.TrimPrefix(e.Value(), in)
		l.plan.MemoryOnly = e.Choice(l.notes, "DefaultResourceCalculator", "DominantResourceCalculator") == "DefaultResourceCalculator"
	}
	l.take("root.capacity")
	l.readQueue(l.plan.Root)
	if l.plan.Root.IsLeaf() {
		l.notes.Errorf(file.Line, "%sroot.queues is not set, so the file declares no queue", keyPrefix)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(l.unread)) {
		l.notes.Warnf(l.unread[key].Line, "%s has no effect", key)
	}
}

func (l *loader) readQueue(q *schedulers.QueueSpec) {
	l.queues++
	l.byName[q.Name()] = append(l.byName[q.Name()], q.Path)
	if e := l.take(q.Path + ".capacity"); e != nil {
		q.Claim.Min = schedulers.Percent(l.percent(e))
	}
	if e := l.take(q.Path + ".maximum-capacity"); e != nil {
		if most := e.Number(-1, l.notes); most >= 0 && most < 100 {
			q.Claim.Max = schedulers.Percent(most)
		}
	}
	if e := l.take(q.Path + ".acl_submit_applications"); e != nil {
		q.Submit = schedulers.ParseACL(e.Text)
	}
	if e := l.take(q.Path + ".acl_administer_queue"); e != nil {
		q.Administer = schedulers.ParseACL(e.Text)
	}
	if e := l.take(q.Path + ".queues"); e != nil {
		l.readChildren(q, e)
	}
	if q.IsLeaf() {
		q.Order, q.UserShare = schedulers.ByArrival{}, l.readUserShare(q.Path)
	}
}

func (l *loader) readChildren(q *schedulers.QueueSpec, list *markup.Element) {
	sum, seen := 0.0, map[string]bool{}
	for _, name := range schedulers.SplitList(list.Text) {
		if err := schedulers.CheckDeclared(q.Path, name, l.queues); err != nil {
			l.notes.Errorf(list.Line, "%v", err)
			return
		}
		if seen[name] {
			l.notes.Warnf(list.Line, "%s lists %s twice", list.Name, name)
			continue
		}
		seen[name] = true
		child := schedulers.NewQueueSpec(q.Path+"."+name, byUtilization{})
		q.Children = append(q.Children, child)
		l.readQueue(child)
		sum += child.Claim.Min[schedulers.Memory].Value
	}
	if sum != 0 && math.Abs(sum-100) > 0.05 {
		l.notes.Errorf(list.Line, "the capacities of the queues under %s add up to %.6g, and must add up to 100", q.Path, sum)
	}
}

func (l *loader) readUserShare(path string) *schedulers.UserShare {
	share := &schedulers.UserShare{Floor: 1, Ceiling: 1}
	if e := l.take(path + ".minimum-user-limit-percent"); e != nil {
		share.Floor = l.percent(e) / 100
	}
	if e := l.take(path + ".user-limit-factor"); e != nil {
		if share.Ceiling = e.Number(-1, l.notes); share.Ceiling < 0 {
			share.Ceiling = math.MaxFloat32
		}
	}
	return share
}

func (l *loader) percent(e *markup.Element) float64 {
	e.Text = strings.TrimSuffix(e.Value(), "%")
	percent := e.Number(0, l.notes)
	if percent > 100 {
		l.notes.Errorf(e.Line, "%s: %s is over 100 percent", e.Name, e.Value())
	}
	return percent
}
