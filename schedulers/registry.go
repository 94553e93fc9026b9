package schedulers

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/conf/markup"
)

// Driver makes a Policy from a queue file.
type Driver struct {
	// Name is the value of scheduler.class that selects the driver. HadoopClass does too.
	Name, HadoopClass string
	// Load reads a file, which is nil when none is set. It records each fault in
	// notes, and its result is used only if there is none.
	Load func(file *markup.Element, options Options, notes *markup.Notes) Policy
	// Recognizes, if set, reports whether a file looks like this driver's, for "heddle check".
	Recognizes func(file *markup.Element) bool
	// NoFile says that the policy has no queue file.
	NoFile bool
	// Rereads says that the file is reread on a timer, and not only on request.
	Rereads bool
}

var drivers = map[string]Driver{}

// Register makes a driver available to scheduler.class. Call it from an init function.
func Register(driver Driver) {
	if _, taken := drivers[driver.Name]; taken {
		panic("schedulers: two drivers are named " + driver.Name)
	}
	drivers[driver.Name] = driver
}

// Classes lists the names of the registered drivers.
func Classes() []string { return slices.Sorted(maps.Keys(drivers)) }

// Lookup finds a driver by its name or by Hadoop's class name, with or without the package.
func Lookup(class string) (Driver, error) {
	class = strings.TrimSpace(class)
	var hadoopClasses []string
	for _, name := range Classes() {
		driver := drivers[name]
		names := []string{name}
		if driver.HadoopClass != "" {
			names = append(names, driver.HadoopClass, lastPart(driver.HadoopClass))
			hadoopClasses = append(hadoopClasses, lastPart(driver.HadoopClass))
		}
		if slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, class) }) {
			return driver, nil
		}
	}
	return Driver{}, fmt.Errorf("scheduler.class: %q is not a scheduler; choose %s, or one of Hadoop's classes %s",
		class, strings.Join(Classes(), ", "), strings.Join(hadoopClasses, ", "))
}

// Recognize finds the driver whose file this looks like.
func Recognize(file *markup.Element) (Driver, bool) {
	for _, name := range Classes() {
		if driver := drivers[name]; driver.Recognizes != nil && driver.Recognizes(file) {
			return driver, true
		}
	}
	return Driver{}, false
}

// Read turns the content of a queue file into a policy. The error, if any, is the notes.
func (d Driver) Read(name string, content []byte, options Options) (Policy, *markup.Notes, error) {
	notes := &markup.Notes{File: name}
	file := markup.Parse(content, notes)
	var policy Policy
	if file != nil {
		policy = d.ReadParsed(file, options, notes)
	}
	if err := notes.Err(); err != nil {
		return nil, notes, err
	}
	return policy, notes, nil
}

// ReadParsed is Load for a file that is there. Its result counts only if the notes then hold no error.
func (d Driver) ReadParsed(file *markup.Element, options Options, notes *markup.Notes) Policy {
	if file.IsYAML() && len(file.Children) == 0 {
		notes.Errorf(1, "the file is empty")
		return nil
	}
	return d.Load(file, options, notes)
}

// Default is the policy in force when no queue file is set.
func (d Driver) Default(options Options) Policy { return d.Load(nil, options, &markup.Notes{}) }
