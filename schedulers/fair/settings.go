package fair

import (
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

type (
	queueSetting func(l *loader, q *schedulers.QueueSpec, e *markup.Element)
	topSetting   func(l *loader, e *markup.Element)
)

// The vocabulary of the file: what may stand in a <queue>, and directly under <allocations>.
var (
	queueSettings map[string]queueSetting
	topSettings   map[string]topSetting
)

// The tables are filled here because their readers look names up in them.
func init() {
	queueSettings = map[string]queueSetting{
		"name":              func(*loader, *schedulers.QueueSpec, *markup.Element) {},
		"type":              readType,
		"weight":            readWeight,
		"minResources":      readMin,
		"maxResources":      readMax,
		"maxChildResources": readChildMax,
		"maxRunningApps":    readMaxApps,
		"schedulingPolicy":  readOrder,
		"schedulingMode":    readOrder,
		"aclSubmitApps":     readSubmitACL,
		"aclAdministerApps": readAdminACL,
	}
	topSettings = map[string]topSetting{
		"user":                         (*loader).readUser,
		"userMaxAppsDefault":           readDefaultUserMaxApps,
		"queueMaxAppsDefault":          asDefault(readMaxApps),
		"queueMaxResourcesDefault":     asDefault(readMax),
		"defaultQueueSchedulingPolicy": asDefault(readOrder),
		"defaultQueueSchedulingMode":   asDefault(readOrder),
		"queuePlacementPolicy":         (*loader).readRules,
	}
}

// asDefault applies a setting to every queue that does not state it, except the root.
func asDefault(read queueSetting) topSetting {
	return func(l *loader, e *markup.Element) { read(l, &l.template, e) }
}

func readType(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Parent = q.Parent || e.Choice(l.notes, "leaf", "parent") == "parent"
}

func readWeight(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Claim.Weight = e.Number(0, l.notes)
}

func readMin(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Claim.Min = l.amount(e, schedulers.Amount{})
}

func readMax(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Claim.Max = l.amount(e, schedulers.NoLimit)
}

func readChildMax(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	l.childMax[q.Path] = l.amount(e, schedulers.NoLimit)
}

func readMaxApps(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.MaxRunningApps = e.Int(0, l.notes)
}

func readOrder(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	orders := map[string]schedulers.Order{"fair": byMemory{}, "drf": byDominantShare{}, "fifo": schedulers.ByArrival{}}
	q.Order = orders[e.Choice(l.notes, "fair", "drf", "fifo")]
}

func readSubmitACL(_ *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Submit = schedulers.ParseACL(e.Text)
}

func readAdminACL(_ *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Administer = schedulers.ParseACL(e.Text)
}

func readDefaultUserMaxApps(l *loader, e *markup.Element) {
	l.plan.DefaultUserMaxApps = e.Int(0, l.notes)
}

func (l *loader) readUser(user *markup.Element) {
	name := user.Child("name")
	if name == nil || name.Value() == "" {
		l.notes.Errorf(user.Line, "a <user> has no name")
		return
	}
	for _, e := range user.Children {
		switch e.Name {
		case "name":
		case "maxRunningApps":
			l.plan.UserMaxApps[name.Value()] = e.Int(0, l.notes)
		default:
			l.ignore(e, "user "+name.Value())
		}
	}
}

func (l *loader) amount(e *markup.Element, rest schedulers.Amount) schedulers.Amount {
	amount, err := schedulers.ParseAmount(e.Text, rest, l.options.Extras)
	if err != nil {
		l.notes.Errorf(e.Line, "%s: %v", e.Name, err)
	}
	return amount
}
