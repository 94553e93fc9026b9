package fair

import (
	"maps"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

// loader builds a policy from an allocation file.
type loader struct {
	*policy
	options schedulers.Options
	notes   *markup.Notes
}

func load(file *markup.Element, options schedulers.Options, notes *markup.Notes) schedulers.Policy {
	root := schedulers.NewQueueSpec(schedulers.RootPath, byPriorityThenShare{})
	root.Parent, root.Submit.Everyone = true, true
	l := &loader{options: options, notes: notes, policy: &policy{
		plan:     schedulers.NewPlan(root),
		declared: map[string]*schedulers.QueueSpec{root.Path: root},
		template: *schedulers.NewQueueSpec("", root.Order),
		childMax: map[string]schedulers.Amount{},
		rules:    []*rule{{name: ruleSpecified, create: true}, {name: ruleUser, create: true}},
	}}
	l.plan.Setting = settingName
	if file != nil {
		l.read(file)
	}
	return l.policy
}

func settingName(limit api.ReasonCode, subject string) string {
	if limit == api.ReasonQueueMaximum {
		return "maxResources of " + subject
	}
	if limit == api.ReasonUserAppLimit {
		return "maxRunningApps of user " + subject + ", or userMaxAppsDefault"
	}
	return "maxRunningApps of " + subject
}

func isQueue(e *markup.Element) bool { return e.Name == "queue" || e.Name == "pool" }

func (l *loader) read(file *markup.Element) {
	if file.Name != "allocations" {
		l.notes.Errorf(file.Line, "the top element is <%s>, and a Fair file's is <allocations>; is scheduler.class right?", file.Name)
		return
	}
	// Defaults apply wherever they stand, so they are read before any queue.
	l.template.Order = byMemory{}
	for _, e := range file.Children {
		if read := topSettings[e.Name]; read != nil {
			read(l, e)
		} else if !isQueue(e) {
			l.ignore(e, "<allocations>")
		}
	}
	root := l.plan.Root
	root.Order = l.template.Order
	for _, e := range file.Children {
		if !isQueue(e) {
			continue
		}
		if name := e.Child("name"); name != nil && strings.EqualFold(name.Value(), schedulers.RootPath) {
			l.readQueue(root, e)
		} else {
			l.readChild(root, e)
		}
	}
	root.Walk(orderParentFairly)
}

func (l *loader) readChild(parent *schedulers.QueueSpec, e *markup.Element) {
	name := e.Child("name")
	if name == nil {
		l.notes.Errorf(e.Line, "a <%s> under %s has no name", e.Name, parent.Path)
		return
	}
	path := parent.Path + "." + name.Value()
	if err := schedulers.CheckDeclared(parent.Path, name.Value(), len(l.declared)); err != nil {
		l.notes.Errorf(e.Line, "%v", err)
		return
	}
	q := l.declared[path]
	if q == nil {
		q = l.newQueue(path)
		l.declared[path] = q
		parent.Children = append(parent.Children, q)
	} else {
		l.notes.Warnf(e.Line, "queue %s is declared twice; where they differ, this one wins", path)
	}
	l.readQueue(q, e)
}

func (l *loader) readQueue(q *schedulers.QueueSpec, queue *markup.Element) {
	for _, e := range slices.Concat(queue.Attrs, queue.Children) {
		if read := queueSettings[e.Name]; read != nil {
			read(l, q, e)
		} else if isQueue(e) {
			l.readChild(q, e)
		} else {
			l.ignore(e, "queue "+q.Path)
		}
	}
}

// ignore warns of an element that has no meaning where it stands.
func (l *loader) ignore(e *markup.Element, place string) {
	switch {
	case l.notes.Full():
	case topSettings[e.Name] != nil:
		l.notes.Warnf(e.Line, "<%s> has no effect in %s: it belongs directly under <allocations>", e.Name, place)
	case queueSettings[e.Name] != nil:
		l.notes.Warnf(e.Line, "<%s> has no effect in %s: it belongs in a <queue>", e.Name, place)
	default:
		known := slices.Concat(slices.Sorted(maps.Keys(queueSettings)), slices.Sorted(maps.Keys(topSettings)), []string{"queue"})
		l.notes.Warnf(e.Line, "<%s> in %s has no effect%s", e.Name, place, api.Suggest(e.Name, known))
	}
}
