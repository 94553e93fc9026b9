package fair

import (
	"maps"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

const defaultMasterShare = 0.5

// loader builds a policy from an allocation file.
type loader struct {
	*policy
	options schedulers.Options
	notes   *markup.Notes
	yaml    bool
	// restriction is the first ACL below the root that names who may submit.
	restriction *markup.Element
	// countsCores says that some guarantee is in cores alone, as Spark's and Hadoop 1's are.
	countsCores bool
	// firstTimeout is the first element that asks for preemption.
	firstTimeout *markup.Element
}

func load(file *markup.Element, options schedulers.Options, notes *markup.Notes) schedulers.Policy {
	root := schedulers.NewQueueSpec(schedulers.RootPath, byPriorityThenShare{})
	root.Parent, root.Submit.Everyone, root.Preemption.Threshold = true, true, 0.5
	l := &loader{options: options, notes: notes, policy: &policy{
		plan:     schedulers.NewPlan(root),
		declared: map[string]*schedulers.QueueSpec{root.Path: root},
		template: *schedulers.NewQueueSpec("", root.Order),
		childMax: map[string]schedulers.Amount{},
		rules:    defaultRules(options),
	}}
	l.plan.Setting, l.template.Masters = settingName, &schedulers.MasterShare{Fraction: defaultMasterShare}
	if file != nil {
		l.read(file)
	}
	l.plan.Placement = describeRules(l.rules)
	return l.policy
}

func recognizes(file *markup.Element) bool {
	return file.Name == "allocations" || file.IsYAML() && slices.ContainsFunc(file.Children, func(e *markup.Element) bool {
		return topSettings[e.Name] != nil || plurals[e.Name] != "" || e.Name == "allocations"
	})
}

func isQueue(e *markup.Element) bool { return e.Name == "queue" || e.Name == "pool" }

func (l *loader) read(file *markup.Element) {
	if l.yaml = file.IsYAML(); l.yaml {
		if e := file.Child("queues"); e != nil && e.Text == "" && e.Children == nil {
			l.notes.Errorf(e.Line, "queues lists none; is the file half written? To declare no queue, leave the key out")
		}
		file = asXML(file)
	} else if file.Name != "allocations" {
		l.notes.Errorf(file.Line, "the top element is <%s>, and a Fair file's is <allocations>; is scheduler.class right?", file.Name)
		return
	}
	root := l.plan.Root
	root.Order = l.order("fair")
	if l.template.Order = root.Order; isSparks(file) {
		l.template.Order = schedulers.ByArrival{}
	}
	// Defaults apply wherever they stand, so they are read before any queue, and the root's own settings next.
	top := &markup.Element{}
	for _, e := range file.Children {
		name := e.Child("name")
		switch read := topSettings[e.Name]; {
		case read != nil:
			read(l, e)
		case !isQueue(e):
			l.ignore(e, "<allocations>")
		case name != nil && strings.EqualFold(name.Value(), schedulers.RootPath):
			top.Children = append(top.Children, e.Children...)
		default:
			top.Children = append(top.Children, e)
		}
	}
	root.Order = l.template.Order
	l.readQueue(root, top)
	if l.countsCores && root.Order == l.order("fair") {
		root.Order = l.order("drf")
	}
	if l.restriction != nil && root.Submit.Everyone {
		l.notes.Warnf(l.restriction.Line, `aclSubmitApps keeps nobody out while the root queue admits everyone; set the root's to " "`)
	}
	if l.options.Preemption != nil && !*l.options.Preemption && l.firstTimeout != nil {
		l.notes.Warnf(l.firstTimeout.Line, "%s has no effect while scheduler.preemption is off", l.firstTimeout.Name)
	}
}

// isSparks tells a Spark file, whose pools are FIFO unless they say otherwise, by a setting that only it has.
func isSparks(file *markup.Element) bool {
	return slices.ContainsFunc(file.Children, func(e *markup.Element) bool { return e.Name == "pool" && e.Child("minShare") != nil })
}

func (l *loader) readChild(parent *schedulers.QueueSpec, e *markup.Element) {
	name := e.Child("name")
	if name == nil && l.yaml && len(e.Children) > 0 {
		first := e.Children[0]
		l.notes.Errorf(first.Line, "%s: a queue under %s is its name with settings below it, as in \"a: {weight: 3}\", or a list item with a name", first.Name, parent.Path)
		return
	} else if name == nil {
		l.notes.Errorf(e.Line, "a <%s> under %s has no name", e.Name, parent.Path)
		return
	}
	if err := schedulers.CheckDeclared(parent.Path, name.Value(), len(l.declared)); err != nil {
		l.notes.Errorf(e.Line, "%v", err)
		return
	}
	q := l.newQueue(parent, name.Value())
	if earlier := l.declared[q.Path]; earlier != nil {
		l.notes.Warnf(e.Line, "queue %s is declared twice; where they differ, this one wins", q.Path)
		q = earlier
	} else {
		l.declared[q.Path] = q
		parent.Children = append(parent.Children, q)
	}
	l.readQueue(q, e)
}

// readQueue reads a queue's settings before its children, which inherit some.
func (l *loader) readQueue(q *schedulers.QueueSpec, queue *markup.Element) {
	var children []*markup.Element
	for _, e := range slices.Concat(queue.Attrs, queue.Children) {
		if read := queueSettings[e.Name]; read != nil {
			read(l, q, e)
		} else if isQueue(e) {
			children = append(children, e)
		} else {
			l.ignore(e, "queue "+q.Path)
		}
	}
	l.readSlots(q, queue)
	q.Parent = q.Parent || children != nil
	l.lint(q, queue)
	complete(q)
	for _, child := range children {
		if len(l.declared) <= schedulers.MaxQueues+1 {
			l.readChild(q, child)
		}
	}
}

// lint points at settings that are each fine, and together are not.
func (l *loader) lint(q *schedulers.QueueSpec, queue *markup.Element) {
	if e := queue.Child("minResources"); e != nil && q.Claim.Min.Exceeds(q.Claim.Max) {
		l.notes.Warnf(e.Line, "minResources of %s is above its maxResources, so the maximum is all that it is guaranteed", q.Path)
	}
	if e := queue.Child("maxChildResources"); e != nil && q.IsLeaf() {
		l.notes.Warnf(e.Line, `maxChildResources has no effect on %s, which is a leaf; give it type="parent"`, q.Path)
	}
	if q.IsLeaf() {
		return
	}
	if e := queue.Child("maxAMShare"); e != nil {
		l.notes.Warnf(e.Line, "maxAMShare has no effect on %s, which is a parent; set it on the leaves", q.Path)
	}
	for _, name := range []string{"schedulingPolicy", "schedulingMode"} {
		if e := queue.Child(name); e != nil && q.Order == (schedulers.ByArrival{}) {
			l.notes.Warnf(e.Line, "%s fifo has no effect on %s, which is a parent; its queues share fairly", name, q.Path)
		}
	}
}

// ignore warns of an element that has no meaning where it stands.
func (l *loader) ignore(e *markup.Element, place string) {
	switch {
	case l.notes.Full():
	case l.yaml && e.Name == "stages":
		l.notes.Errorf(e.Line, "this is a job's spec, and no queue file; 'heddle submit' checks it before it runs anything")
	case l.yaml && strings.HasSuffix(e.Name, "capacity"):
		l.notes.Errorf(e.Line, "%s is a setting of Capacity, and this file is read as Fair's; is scheduler.class right?", e.Name)
	case e.Name == "reservation" || strings.HasPrefix(e.Name, "reservation-") || strings.HasSuffix(e.Name, "Reservations"):
		l.notes.Warnf(e.Line, "<%s> has no effect: Heddle has no reservation system", e.Name)
	case topSettings[e.Name] != nil:
		l.notes.Warnf(e.Line, "<%s> has no effect in %s: it belongs directly under <allocations>", e.Name, place)
	case queueSettings[e.Name] != nil:
		l.notes.Warnf(e.Line, "<%s> has no effect in %s: it belongs in a <queue>", e.Name, place)
	default:
		known := slices.Concat(slices.Sorted(maps.Keys(queueSettings)), slices.Sorted(maps.Keys(topSettings)), []string{"queue"})
		l.notes.Warnf(e.Line, "<%s> in %s has no effect%s", e.Name, place, api.Suggest(e.Name, known))
	}
}
