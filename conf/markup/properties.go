package markup

// Properties reads Hadoop's <configuration> into one element for each key, named
// by the key. As in Hadoop, the last value of a repeated key wins, and an empty one is unset.
func Properties(file *Element, notes *Notes) map[string]*Element {
	properties := map[string]*Element{}
	for _, property := range file.Children {
		if property.Name != "property" {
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
