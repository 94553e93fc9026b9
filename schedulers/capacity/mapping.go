package capacity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/schedulers"
)

// mapping is one placement rule, in the words of Hadoop's JSON format.
type mapping struct {
	// Type is user, group or application, and Matches a name or "*".
	Type    string `json:"type"`
	Matches string `json:"matches"`
	Policy  string `json:"policy"`
	// FallbackResult says what happens when the queue cannot be had: skip, reject or placeDefault.
	FallbackResult  string `json:"fallbackResult"`
	ParentQueue     string `json:"parentQueue"`
	CustomPlacement string `json:"customPlacement"`
	Value           string `json:"value"`
	Create          *bool  `json:"create"`
}

// targets spells each policy as a custom placement.
var targets = map[string]string{
	"specified": "%specified", "defaultQueue": "%default", "user": "%user", "applicationName": "%application",
	"primaryGroup": "%primary_group", "primaryGroupUser": "%primary_group.%user",
	"secondaryGroup": "%secondary_group", "secondaryGroupUser": "%secondary_group.%user",
	"custom": "", "reject": "", "setDefaultQueue": "",
}

func (m *mapping) target() string {
	target := cmp.Or(targets[m.Policy], m.CustomPlacement)
	if m.ParentQueue != "" && m.Policy != "specified" && m.Policy != "defaultQueue" && m.Policy != "custom" {
		return m.ParentQueue + "." + target
	}
	return target
}

func (m *mapping) matches(applicant schedulers.Applicant) bool {
	subjects := map[string][]string{"user": {applicant.User}, "group": applicant.Groups, "application": {applicant.Name}}[m.Type]
	return m.Matches == "*" || slices.Contains(subjects, m.Matches)
}

func (p *policy) Place(applicant schedulers.Applicant) (string, error) {
	fallback := "default"
	if named := applicant.Queue != "" && applicant.Queue != schedulers.DefaultPath; named && !p.override {
		return p.resolve(applicant.Queue)
	}
	for _, m := range p.mappings {
		if !m.matches(applicant) {
			continue
		}
		if m.Policy == "setDefaultQueue" {
			fallback = m.Value
			continue
		}
		path, err := p.resolve(p.fillIn(m.target(), applicant, fallback))
		switch {
		case m.Policy != "reject" && err == nil && p.canTake(path, m.Create == nil || *m.Create):
			return path, nil
		case m.Policy == "reject" || m.FallbackResult == "reject":
			return "", api.Invalid("queue", "the mapping rule for %s %q refuses this application of user %s", m.Type, m.Matches, applicant.User)
		case m.FallbackResult == "placeDefault":
			return p.resolve(fallback)
		}
	}
	return p.resolve(cmp.Or(applicant.Queue, "default"))
}

// fillIn replaces the variables of a target. One that has no value leaves an empty name, which no queue has.
func (p *policy) fillIn(target string, applicant schedulers.Applicant, fallback string) string {
	parts := strings.Split(target, ".")
	for i, part := range parts {
		switch part {
		case "%user":
			parts[i] = schedulers.NameForUser(applicant.User)
		case "%application":
			parts[i] = applicant.Name
		case "%specified":
			parts[i] = applicant.Queue
		case "%default":
			parts[i] = fallback
		case "%primary_group":
			parts[i] = schedulers.NameForUser(strings.Join(applicant.Groups[:min(1, len(applicant.Groups))], ""))
		case "%secondary_group":
			parts[i] = ""
			for _, group := range applicant.Groups[min(1, len(applicant.Groups)):] {
				if name := schedulers.NameForUser(group); parts[i] == "" && p.byName[name] != nil {
					parts[i] = name
				}
			}
		}
	}
	return strings.Join(parts, ".")
}

// resolve finds a queue by its path, whose first part may also be the name of just one queue.
func (p *policy) resolve(queue string) (string, error) {
	first, _, _ := strings.Cut(queue, ".")
	switch paths := p.byName[first]; {
	case len(paths) == 1:
		return paths[0] + queue[len(first):], nil
	case len(paths) > 1 && (first == queue || p.declared["root."+first] == nil):
		return "", api.Invalid("queue", "%q could be %s; give the whole path", first, strings.Join(paths[:min(len(paths), 5)], " or "))
	default:
		return api.FullQueuePath(queue), nil
	}
}

func (p *policy) canTake(path string, create bool) bool {
	if q := p.declared[path]; q != nil {
		return q.IsLeaf()
	}
	return create && !slices.Contains(strings.Split(path, "."), "") && p.template(schedulers.ParentPath(path), true) != nil
}
