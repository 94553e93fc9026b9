package markup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxYAMLElements bounds what aliases can expand to.
const maxYAMLElements = 2_000_000

// yamlReader converts YAML to elements. As in Hadoop's XML, a list of plain values becomes
// one text with commas, and any other list as many elements of the same name.
type yamlReader struct {
	notes    *Notes
	elements int
}

var yamlErrorLine = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func parseYAML(text []byte, notes *Notes) *Element {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, second yaml.Node
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&second)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line, cause := 1, err.Error()
		if match := yamlErrorLine.FindStringSubmatch(cause); match != nil {
			line, _ = strconv.Atoi(match[1])
			cause = match[2]
		}
		notes.Errorf(max(line, 1), "malformed YAML: %s%s", cause, YAMLHint(text))
		return nil
	}
	if hasContent(&second) {
		notes.Errorf(second.Line, "a second YAML document starts here; the file takes one")
		return nil
	}
	top := &Element{Line: 1}
	if !hasContent(&document) {
		return top
	}
	if document.Content[0].Kind != yaml.MappingNode {
		notes.Errorf(document.Content[0].Line, `the file is neither XML nor YAML lines of the form "name: value"%s`, YAMLHint(text))
		return nil
	}
	if !(&yamlReader{notes: notes}).readMapping(top, document.Content[0], 0) {
		return nil
	}
	return top
}

// YAMLHint points at what is hard to see, in text that is not well-formed YAML.
func YAMLHint(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; line %d is a Markdown fence, so delete it", i+1)
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, and YAML takes only spaces", i+1)
		case strings.ContainsRune(line, '\u00a0'):
			return fmt.Sprintf("; line %d holds a no-break space, so retype its spaces", i+1)
		}
	}
	return ""
}

func hasContent(document *yaml.Node) bool {
	return len(document.Content) > 0 && document.Content[0].Tag != "!!null"
}

func (r *yamlReader) readMapping(parent *Element, mapping *yaml.Node, depth int) bool {
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if line, repeated := lines[key.Value]; repeated {
			r.notes.Errorf(key.Line, "%s is also set on line %d", key.Value, line)
			return false
		}
		lines[key.Value] = key.Line
		if !r.read(parent, key.Value, key.Line, value, depth+1) {
			return false
		}
	}
	return true
}

func (r *yamlReader) read(parent *Element, name string, line int, value *yaml.Node, depth int) bool {
	if r.elements++; depth > 2*maxNesting || r.elements > maxYAMLElements {
		r.notes.Errorf(line, "the file is nested more than %d levels deep, or expands to more than %d values", maxNesting, maxYAMLElements)
		return false
	}
	switch {
	case value.Kind == yaml.AliasNode:
		return r.read(parent, name, line, value.Alias, depth+1)
	case value.Kind == yaml.SequenceNode && !slices.ContainsFunc(value.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }):
		var items []string
		for _, item := range value.Content {
			items = append(items, item.Value)
		}
		parent.Children = append(parent.Children, &Element{Name: name, Line: line, Text: strings.Join(items, ",")})
		return true
	case value.Kind == yaml.SequenceNode:
		for _, item := range value.Content {
			if !r.read(parent, name, item.Line, item, depth+1) {
				return false
			}
		}
		return true
	case name == "<<":
		// What is merged goes first, so that the mapping's own keys win.
		own := parent.Children
		parent.Children = nil
		ok := r.readMapping(parent, value, depth)
		parent.Children = append(parent.Children, own...)
		return ok
	}
	element := &Element{Name: name, Line: line}
	parent.Children = append(parent.Children, element)
	if value.Tag != "!!null" {
		element.Text = value.Value
	}
	return r.readMapping(element, value, depth)
}

// Items reads the ways in which YAML lists named things, and gives each a child "name":
// a list of mappings that have a name, a mapping from names, or a list of names alone.
func (e *Element) Items() (items []*Element) {
	named := func(name string, line int, children []*Element) *Element {
		return &Element{Name: e.Name, Line: line, Children: append([]*Element{{Name: "name", Line: line, Text: name}}, children...)}
	}
	if name := e.Child("name"); name != nil && len(name.Children) == 0 && name.Text != "" {
		return []*Element{e}
	}
	if slices.ContainsFunc(e.Children, func(child *Element) bool { return child.Text != "" }) {
		return []*Element{e} // settings with no name, which the caller refuses
	}
	for _, child := range e.Children {
		items = append(items, named(child.Name, child.Line, child.Children))
	}
	for name := range strings.SplitSeq(e.Text, ",") {
		if name != "" {
			items = append(items, named(name, e.Line, nil))
		}
	}
	return items
}
