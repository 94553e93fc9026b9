package fair

import (
	"math"
	"strings"
	"time"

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
	readElsewhere := func(*loader, *schedulers.QueueSpec, *markup.Element) {}
	queueSettings = map[string]queueSetting{
		"name":                         readElsewhere,
		"type":                         readType,
		"weight":                       readWeight,
		"minResources":                 readMin,
		"maxResources":                 readMax,
		"maxChildResources":            readChildMax,
		"maxContainerAllocation":       readMaxContainer,
		"maxRunningApps":               readMaxApps,
		"maxAMShare":                   readMasterShare,
		"schedulingPolicy":             readOrder,
		"aclSubmitApps":                readSubmitACL,
		"aclAdministerApps":            readAdminACL,
		"minSharePreemptionTimeout":    readGuaranteeTimeout,
		"fairSharePreemptionTimeout":   readShareTimeout,
		"fairSharePreemptionThreshold": readThreshold,
		"allowPreemptionFrom":          readAllowPreemption,
		// Spark's and Hadoop 1's.
		"schedulingMode": readOrder,
		"maxRunningJobs": readMaxApps,
		"minShare":       readElsewhere,
		"minMaps":        readElsewhere,
		"minReduces":     readElsewhere,
		"maxMaps":        readElsewhere,
		"maxReduces":     readElsewhere,
	}
	topSettings = map[string]topSetting{
		"user":                                (*loader).readUser,
		"userMaxAppsDefault":                  readDefaultUserMaxApps,
		"queueMaxAppsDefault":                 asDefault(readMaxApps),
		"queueMaxResourcesDefault":            asDefault(readMax),
		"queueMaxAMShareDefault":              asDefault(readMasterShare),
		"defaultQueueSchedulingPolicy":        asDefault(readOrder),
		"defaultQueueSchedulingMode":          asDefault(readOrder),
		"defaultMinSharePreemptionTimeout":    onRoot(readGuaranteeTimeout),
		"defaultFairSharePreemptionTimeout":   onRoot(readShareTimeout),
		"defaultFairSharePreemptionThreshold": onRoot(readThreshold),
		"queuePlacementPolicy":                (*loader).readRules,
		// Hadoop 1's.
		"userMaxJobsDefault":         readDefaultUserMaxApps,
		"poolMaxJobsDefault":         asDefault(readMaxApps),
		"defaultPoolSchedulingMode":  asDefault(readOrder),
		"fairSharePreemptionTimeout": onRoot(readShareTimeout),
	}
}

// asDefault applies a setting to every queue that does not state it, except the root.
func asDefault(read queueSetting) topSetting {
	return func(l *loader, e *markup.Element) { read(l, &l.template, e) }
}

// onRoot applies a setting that queues inherit.
func onRoot(read queueSetting) topSetting {
	return func(l *loader, e *markup.Element) { read(l, l.plan.Root, e) }
}

func readType(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Parent = q.Parent || e.Choice(l.notes, "leaf", "parent") == "parent"
}

func readWeight(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Claim.Weight = e.Number(0, l.notes)
}

func readMin(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Claim.Min = schedulers.ReadAmount(e, schedulers.Amount{}, l.options.Extras, l.notes)
}

func readMax(l *loader, q *schedulers.QueueSpec, e *markup.Element) { q.Claim.Max = l.maximum(e) }

func readChildMax(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	l.childMax[q.Path] = l.maximum(e)
}

func (l *loader) maximum(e *markup.Element) schedulers.Amount {
	most := schedulers.ReadAmount(e, schedulers.NoLimit, l.options.Extras, l.notes)
	if most[schedulers.VCores].Value == 0 {
		l.notes.Warnf(e.Line, "%s allows 0 vcores, so nothing can run under it; leave the vcores out for no limit on them", e.Name)
	} else if most[schedulers.Memory].Value == 0 {
		l.notes.Warnf(e.Line, "%s allows no memory, so nothing can run under it", e.Name)
	}
	return most
}

func readMaxContainer(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	most := schedulers.ReadAmount(e, schedulers.Amount{}, l.options.Extras, l.notes)
	if !most.IsAbsolute() {
		l.notes.Errorf(e.Line, `%s: %q is not a size such as "8192 mb, 4 vcores"`, e.Name, e.Value())
	}
	q.MaxContainer = most.Of(schedulers.Vector{})
}

func readMaxApps(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.MaxRunningApps = l.appLimit(e)
}

func (l *loader) appLimit(e *markup.Element) int {
	limit := e.Int(math.MinInt32, l.notes)
	if limit < 0 {
		l.notes.Warnf(e.Line, "%s is negative, and counts as no limit", e.Name)
		return schedulers.NoAppLimit
	}
	return limit
}

func readMasterShare(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	share := e.Number(-1, l.notes)
	if share > 1 {
		l.notes.Warnf(e.Line, "%s is a fraction, and %s counts as 1", e.Name, e.Value())
	}
	if q.Masters = nil; share >= 0 {
		q.Masters = &schedulers.MasterShare{Fraction: min(share, 1)}
	}
}

func readOrder(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	class := e.Value()[strings.LastIndexByte(e.Value(), '.')+1:]
	name := map[string]string{"FairSharePolicy": "fair", "DominantResourceFairnessPolicy": "drf", "FifoPolicy": "fifo"}[class]
	if name == "" {
		name = e.Choice(l.notes, "fair", "drf", "fifo")
	}
	q.Order = l.order(name)
}

func (l *loader) order(name string) schedulers.Order {
	if name == "fifo" {
		return schedulers.ByArrival{}
	}
	return schedulers.ByShare{Dominant: name == "drf", SizeBased: l.options.Fair.SizeBasedWeight}
}

func readSubmitACL(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	if q.Submit = schedulers.ReadACL(e, l.notes); !q.Submit.Everyone && l.restriction == nil {
		l.restriction = e
	}
}

func readAdminACL(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	q.Administer = schedulers.ReadACL(e, l.notes)
}

func readGuaranteeTimeout(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	l.readTimeout(&q.Preemption.GuaranteeAfter, e)
}

func readShareTimeout(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	l.readTimeout(&q.Preemption.ShareAfter, e)
}

// readTimeout leaves the inherited value for a negative one.
func (l *loader) readTimeout(field *time.Duration, e *markup.Element) {
	timeout := e.Seconds(l.notes)
	if l.firstTimeout == nil {
		l.firstTimeout = e
	}
	if timeout >= 0 && (l.options.Preemption == nil || *l.options.Preemption) {
		*field = timeout
	}
}

func readThreshold(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	threshold := e.Number(-1, l.notes)
	if threshold > 1 {
		l.notes.Warnf(e.Line, "%s is a fraction, and %s counts as 1; is it meant as %s?", e.Name, e.Value(), strings.Replace(e.Name, "Threshold", "Timeout", 1))
	}
	if threshold >= 0 {
		q.Preemption.Threshold = min(threshold, 1)
	}
}

func readAllowPreemption(l *loader, q *schedulers.QueueSpec, e *markup.Element) {
	if allowed := e.Bool(l.notes); allowed && q.Preemption.Protected {
		l.notes.Warnf(e.Line, "%s has no effect on %s: a queue above it forbids preemption", e.Name, q.Path)
	} else {
		q.Preemption.Protected = !allowed
	}
}

// readSlots reads the amounts of Spark and Hadoop 1, where a slot is a core.
func (l *loader) readSlots(q *schedulers.QueueSpec, pool *markup.Element) {
	sum := func(names ...string) (slots float64, found []*markup.Element) {
		for _, name := range names {
			if e := pool.Child(name); e != nil {
				slots, found = slots+float64(e.Int(0, l.notes)), append(found, e)
			}
		}
		return slots, found
	}
	least, minimums := sum("minShare", "minMaps", "minReduces")
	if minimums != nil {
		q.Claim.Min[schedulers.VCores], l.countsCores = schedulers.Part{Value: least}, true
	}
	switch most, maximums := sum("maxMaps", "maxReduces"); {
	case len(maximums) == 1:
		l.notes.Warnf(maximums[0].Line, "%s has no effect alone: the maximum in cores is maxMaps plus maxReduces", maximums[0].Name)
	case len(maximums) == 2:
		if q.Claim.Max[schedulers.VCores] = (schedulers.Part{Value: most}); least > most {
			l.notes.Warnf(maximums[0].Line, "the minimum slots of %s are above its maximum", q.Path)
		}
	}
}

func readDefaultUserMaxApps(l *loader, e *markup.Element) {
	l.plan.DefaultUserMaxApps = l.appLimit(e)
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
		case "maxRunningApps", "maxRunningJobs":
			l.plan.UserMaxApps[name.Value()] = l.appLimit(e)
		default:
			l.ignore(e, "user "+name.Value())
		}
	}
}
