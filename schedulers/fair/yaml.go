package fair

import "github.com/heddle-rm/heddle/conf/markup"

// plurals maps the lists of a YAML file to the elements that XML repeats.
var plurals = map[string]string{"queues": "queue", "queue": "queue", "pools": "pool", "pool": "pool", "users": "user", "user": "user"}

// asXML reshapes a YAML file into the elements that the same file would have in XML.
func asXML(e *markup.Element) *markup.Element {
	if wrapper := e.Child("allocations"); wrapper != nil && len(e.Children) == 1 {
		e = wrapper
	}
	shaped := &markup.Element{Name: e.Name, Line: e.Line}
	var rules *markup.Element
	for _, child := range e.Children {
		switch singular := plurals[child.Name]; {
		case singular != "":
			for _, item := range child.Items() {
				item = asXML(item)
				item.Name = singular
				shaped.Children = append(shaped.Children, item)
			}
		case child.Name == "queuePlacementPolicy":
			if rules == nil {
				rules = &markup.Element{Name: child.Name, Line: child.Line}
				shaped.Children = append(shaped.Children, rules)
			}
			for _, rule := range child.Items() {
				rules.Children = append(rules.Children, &markup.Element{Name: "rule", Line: rule.Line, Children: rule.Children})
			}
		default:
			shaped.Children = append(shaped.Children, child)
		}
	}
	return shaped
}
