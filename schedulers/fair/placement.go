package fair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
)

// The placement rules, by their names in the file.
const (
	ruleSpecified      = "specified"
	ruleUser           = "user"
	ruleNestedUser     = "nestedUserQueue"
	rulePrimaryGroup   = "primaryGroup"
	ruleSecondaryGroup = "secondaryGroupExistingQueue"
	ruleDefault        = "default"
	ruleReject         = "reject"
)

// rule proposes a queue for an application, or passes it on to the next.
type rule struct {
	name string
	// create allows a queue that the file does not declare.
	create bool
	// queue is where the default rule sends.
	queue string
	// parent, when set, chooses the queue under which this rule's queue lies.
	parent *rule
}

func (p *policy) Place(applicant schedulers.Applicant) (string, error) {
	for _, r := range p.rules {
		if r.name == ruleReject {
			break
		}
		if path := p.apply(r, applicant); path != "" {
			return path, nil
		}
	}
	return "", api.Invalid("queue", "no placement rule takes an application of user %s for queue %q", applicant.User, applicant.Queue)
}

func (p *policy) apply(r *rule, applicant schedulers.Applicant) string {
	parent := schedulers.RootPath
	if r.parent != nil {
		parent = p.apply(r.parent, applicant)
		if declared := p.declared[parent]; parent == "" || declared != nil && declared.IsLeaf() {
			return ""
		}
	}
	var names, paths []string
	switch r.name {
	case ruleSpecified:
		if applicant.Queue != "" {
			paths = []string{api.FullQueuePath(applicant.Queue)}
		}
	case ruleDefault:
		paths = []string{r.queue}
	case ruleUser, ruleNestedUser:
		names = []string{applicant.User}
	case rulePrimaryGroup:
		names = applicant.Groups[:min(1, len(applicant.Groups))]
	case ruleSecondaryGroup:
		names = applicant.Groups[min(1, len(applicant.Groups)):]
	}
	for _, name := range names {
		paths = append(paths, parent+"."+schedulers.NameForUser(name))
	}
	for _, path := range paths {
		if p.declared[path] != nil || r.create && r.name != ruleSecondaryGroup {
			return path
		}
	}
	return ""
}

// terminal reports whether the rule never passes an application on.
func (r *rule) terminal() bool {
	always := []string{ruleUser, ruleNestedUser, rulePrimaryGroup, ruleDefault}
	return r.name == ruleReject || r.create && slices.Contains(always, r.name) && (r.parent == nil || r.parent.terminal() && r.parent.name != ruleReject)
}

func (l *loader) readRules(list *markup.Element) {
	l.rules = nil
	for _, e := range list.Children {
		if e.Name != "rule" {
			l.notes.Warnf(e.Line, "<%s> has no effect in <%s>, which holds <rule> elements", e.Name, list.Name)
			continue
		}
		if i := slices.IndexFunc(l.rules, (*rule).terminal); i >= 0 {
			l.notes.Warnf(e.Line, "this rule is never reached: the %q rule before it takes every application", l.rules[i].name)
		}
		l.rules = append(l.rules, l.readRule(e))
	}
	if l.rules == nil {
		l.notes.Errorf(list.Line, "<%s> holds no rule, so it would refuse every application", list.Name)
	}
}

func (l *loader) readRule(e *markup.Element) *rule {
	r := &rule{create: true, queue: schedulers.DefaultPath}
	name := e.Child("name")
	if name == nil {
		l.notes.Errorf(e.Line, "a rule has no name")
		return r
	}
	r.name = name.Choice(l.notes, ruleSpecified, ruleUser, ruleNestedUser, rulePrimaryGroup, ruleSecondaryGroup, ruleDefault, ruleReject)
	if create := e.Child("create"); create != nil {
		r.create = create.Bool(l.notes)
	}
	if queue := e.Child("queue"); queue != nil {
		r.queue = api.FullQueuePath(cmp.Or(queue.Value(), "default"))
		if slices.ContainsFunc(strings.Split(r.queue, "."), func(part string) bool { return schedulers.CheckQueueName(part) != nil }) {
			l.notes.Errorf(queue.Line, "the rule's queue %q is not a queue path", queue.Value())
		}
	}
	if parent := e.Child("rule"); parent != nil {
		r.parent = l.readRule(parent)
	} else if r.name == ruleNestedUser {
		l.notes.Errorf(e.Line, "the %s rule needs a rule inside it, to choose the parent queue", ruleNestedUser)
	}
	return r
}

// defaultRules apply when the file has none.
func defaultRules(options schedulers.Options) []*rule {
	create := !options.Fair.NoUndeclaredQueues
	rules := []*rule{{name: ruleSpecified, create: create}}
	if !options.Fair.NoUserQueues {
		rules = append(rules, &rule{name: ruleUser, create: create})
	}
	if !rules[len(rules)-1].terminal() {
		rules = append(rules, &rule{name: ruleDefault, create: true, queue: schedulers.DefaultPath})
	}
	return rules
}

func describeRules(rules []*rule) string {
	var parts []string
	for _, r := range rules {
		text := r.name
		if r.name == ruleDefault {
			text += " " + r.queue
		}
		if !r.create {
			text += " if declared"
		}
		if r.parent != nil {
			text += " under " + describeRules([]*rule{r.parent})
		}
		parts = append(parts, text)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
