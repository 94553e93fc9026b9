package bench

import (
	"fmt"
	"strings"

	"github.com/heddle-rm/heddle/schedulers"
	_ "github.com/heddle-rm/heddle/schedulers/builtin" // the policies under test
)

// tree is a queue tree of equal queues: the number of children at each level.
type tree []int

// walk visits each queue below path. It calls leave after the queue's children.
func (t tree) walk(path string, enter func(path string, children int), leave func()) {
	if len(t) == 0 {
		return
	}
	for i := range t[0] {
		child, grandchildren := fmt.Sprintf("%s.q%d", path, i), 0
		if len(t) > 1 {
			grandchildren = t[1]
		}
		enter(child, grandchildren)
		t[1:].walk(child, enter, leave)
		leave()
	}
}

func (t tree) leaves() (paths []string) {
	t.walk(schedulers.RootPath, func(path string, children int) {
		if children == 0 {
			paths = append(paths, path)
		}
	}, func() {})
	return paths
}

// fairFile has a limit on each user's apps that is counted, and never reached.
func (t tree) fairFile() string {
	var file strings.Builder
	file.WriteString("<allocations><userMaxAppsDefault>100000</userMaxAppsDefault>")
	t.walk(schedulers.RootPath, func(path string, _ int) {
		fmt.Fprintf(&file, "<queue name=%q>", path[strings.LastIndexByte(path, '.')+1:])
	}, func() { file.WriteString("</queue>") })
	return file.String() + "</allocations>"
}

// capacityFile leaves Hadoop's user limits on, with a factor that lets one user borrow.
func (t tree) capacityFile() string {
	var file strings.Builder
	set := func(key, value string) {
		fmt.Fprintf(&file, "<property><name>yarn.scheduler.capacity.%s</name><value>%s</value></property>", key, value)
	}
	declare := func(path string, children int) {
		if children == 0 {
			set(path+".user-limit-factor", "100")
			return
		}
		names := make([]string, children)
		for i := range names {
			names[i] = fmt.Sprintf("q%d", i)
			set(path+"."+names[i]+".capacity", fmt.Sprint(100/float64(children)))
		}
		set(path+".queues", strings.Join(names, ","))
	}
	set("maximum-applications", "1000000")
	declare(schedulers.RootPath, t[0])
	t.walk(schedulers.RootPath, declare, func() {})
	return "<configuration>" + file.String() + "</configuration>"
}

// policy reads the tree through the class's own file format, as a ResourceManager would.
func (t tree) policy(class string, options schedulers.Options) (schedulers.Policy, error) {
	driver, err := schedulers.Lookup(class)
	if err != nil {
		return nil, err
	}
	if driver.NoFile {
		return driver.Default(options), nil
	}
	file := t.fairFile
	if driver.Name == "capacity" {
		file = t.capacityFile
	}
	policy, _, err := driver.Read(driver.Name, []byte(file()), options)
	return policy, err
}
