package markup

import (
	"os"
	"regexp"
	"strings"
)

// Properties reads Hadoop's <configuration> into one element for each key, named
// by the key. As in Hadoop, the last value of a repeated key wins, and an empty one is unset.
func Properties(file *Element, notes *Notes) map[string]*Element {
	properties := map[string]*Element{}
	for _, property := range file.Children {
		if property.Name == "include" {
			notes.Errorf(property.Line, "Heddle does not follow <xi:include>; copy that file's properties into this one")
			continue
		} else if property.Name != "property" {
			notes.Warnf(property.Line, "<%s> has no effect in <%s>, which holds <property> elements", property.Name, file.Name)
			continue
		}
		name, value := property.Child("name"), property.Child("value")
		if name == nil || name.Value() == "" {
			notes.Warnf(property.Line, "this <property> has no <name>")
			continue
		}
		if value == nil || value.Text == "" {
			continue
		}
		if earlier := properties[name.Value()]; earlier != nil && earlier.Text != value.Text {
			notes.Warnf(name.Line, "%s is also set on line %d; this one wins", earlier.Name, earlier.Line)
		}
		properties[name.Value()] = &Element{Name: name.Value(), Line: name.Line, Text: value.Text}
	}
	return properties
}

var variable = regexp.MustCompile(`\$\{([^${}\s]+)\}`)

// Expand returns a property with each ${name} replaced as Hadoop does: by another
// property, by ${env.NAME} or ${env.NAME:-default}, or by the user's name or home.
func Expand(e *Element, properties map[string]*Element, notes *Notes) *Element {
	const mostRounds, longest = 20, 1 << 20
	text := e.Text
	for round := 0; strings.Contains(text, "${") && variable.MatchString(text); round++ {
		match := variable.FindStringSubmatch(text)
		value, known := lookUp(match[1], properties)
		if !known {
			notes.Errorf(e.Line, "%s: %s is not set", e.Name, match[0])
			break
		} else if round == mostRounds || strings.Count(text, match[0])*len(value) > longest {
			notes.Errorf(e.Line, "%s: %s refers to itself, or expands without end", e.Name, match[0])
			break
		}
		text = strings.ReplaceAll(text, match[0], value)
	}
	if text == e.Text {
		return e
	}
	return &Element{Name: e.Name, Line: e.Line, Text: text}
}

func lookUp(name string, properties map[string]*Element) (string, bool) {
	if property := properties[name]; property != nil {
		return property.Value(), true
	}
	switch name {
	case "user.name":
		name = "env.USER"
	case "user.home":
		name = "env.HOME"
	}
	name, isEnv := strings.CutPrefix(name, "env.")
	name, fallback, hasFallback := strings.Cut(name, "-")
	name, alsoIfEmpty := strings.CutSuffix(name, ":")
	if value, set := os.LookupEnv(name); isEnv && set && (value != "" || !alsoIfEmpty) {
		return value, true
	}
	return fallback, isEnv && hasFallback
}
