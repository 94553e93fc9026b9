package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
)

// appNameKey is the one key of the file that lacks its prefix.
const appNameKey = "yarn.scheduler.queue-placement-rules.app-name"

func (l *loader) readMappings() {
	if e := l.take("", "queue-mappings-override.enable"); e != nil {
		l.override = e.Bool(l.notes)
	}
	if e := l.take("", "mapping-rule-format"); e != nil && e.Choice(l.notes, "legacy", "json") == "json" {
		l.readJSONMappings(e.Line)
	} else {
		l.readLegacyMappings(l.take("", "queue-mappings"), "")
		l.readLegacyMappings(cmp.Or(l.take("", "queue-mappings.app-name"), l.all[appNameKey]), "a:")
		delete(l.unread, appNameKey)
	}
	var parts []string
	for _, m := range l.mappings {
		parts = append(parts, fmt.Sprintf("%s %s to %s", m.Type, m.Matches, cmp.Or(m.target(), m.Policy+" "+m.Value)))
	}
	l.plan.Placement = fmt.Sprintf("(%s; override %v)", cmp.Or(strings.Join(parts, ", "), "no mappings"), l.override)
}

// readLegacyMappings reads "u:alice:a,g:ops:ops". A list of application names has no first part, so one is put before.
func (l *loader) readLegacyMappings(e *markup.Element, prefix string) {
	if e == nil {
		return
	}
	for entry := range strings.SplitSeq(e.Text, ",") {
		if entry = strings.Join(strings.Fields(entry), ""); entry == "" {
			continue
		}
		parts := strings.Split(prefix+entry, ":")
		kind := map[string]string{"u": "user", "g": "group", "a": "application"}[parts[0]]
		if len(parts) != 3 || kind == "" || slices.Contains(parts, "") {
			l.notes.Errorf(e.Line, "%s: %q is not a mapping such as u:alice:queue or g:ops:queue", e.Name, entry)
			continue
		}
		if parts[1] == "%user" || parts[1] == "%application" {
			parts[1] = "*"
		}
		l.addMapping(mapping{Type: kind, Matches: parts[1], Policy: "custom", CustomPlacement: parts[2], FallbackResult: "placeDefault"}, e)
	}
}

func (l *loader) readJSONMappings(line int) {
	e := l.take("", "mapping-rule-json")
	if file := l.take("", "mapping-rule-json-file"); e == nil && file != nil {
		content, err := markup.ReadBeside(l.notes.File, file.Value())
		if err != nil {
			l.notes.Errorf(file.Line, "%s: %v", file.Name, err)
			return
		}
		e = respelt(file, content)
	}
	if e == nil {
		l.notes.Warnf(line, "mapping-rule-format is json, and neither mapping-rule-json nor mapping-rule-json-file is set")
		return
	}
	document, err := api.DecodeJSON[struct {
		Rules []mapping `json:"rules"`
	}]([]byte(e.Text), api.RefuseUnknown)
	if err != nil {
		l.notes.Errorf(e.Line, "%s: %s", e.Name, strings.TrimPrefix(err.Error(), "body: "))
		return
	}
	for i, m := range document.Rules {
		choose := func(field, value string, choices ...string) string {
			return (&markup.Element{Name: fmt.Sprintf("%s: rules[%d].%s", e.Name, i, field), Line: e.Line, Text: value}).Choice(l.notes, choices...)
		}
		m.Type = choose("type", m.Type, "user", "group", "application")
		m.Policy = choose("policy", m.Policy, slices.Sorted(maps.Keys(targets))...)
		m.FallbackResult = choose("fallbackResult", cmp.Or(m.FallbackResult, "skip"), "skip", "reject", "placeDefault")
		if m.Matches == "" || m.Policy == "custom" && m.CustomPlacement == "" || m.Policy == "setDefaultQueue" && m.Value == "" {
			l.notes.Errorf(e.Line, "%s: rules[%d] lacks its matches, customPlacement or value", e.Name, i)
		}
		l.addMapping(m, e)
	}
}

func (l *loader) addMapping(m mapping, e *markup.Element) {
	l.mappings = append(l.mappings, m)
	variables := []string{"%user", "%application", "%specified", "%default", "%primary_group", "%secondary_group"}
	target := m.target()
	for part := range strings.SplitSeq(target, ".") {
		if strings.HasPrefix(part, "%") && !slices.Contains(variables, part) {
			l.notes.Errorf(e.Line, "%s: %s is not a variable%s", e.Name, part, api.Suggest(part, variables))
		}
	}
	if path, err := l.resolve(target); target != "" && !strings.Contains(target, "%") && (err != nil || !l.canTake(path, true)) {
		l.notes.Warnf(e.Line, "%s: the rule for %s %s has no effect: %s is not a leaf that exists or can be made", e.Name, m.Type, m.Matches, target)
	}
}
