// Package sim plays scenarios through the real state machine in virtual time.
package sim

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
	_ "github.com/heddle-rm/heddle/schedulers/builtin" // the schedulers that a scenario may name
)

// Limits on a scenario.
const (
	maxNodes   = 100_000
	maxApps    = 100_000
	maxSeconds = 1e9
)

// Scenario is a cluster and the applications that come to it. Their containers never finish.
type Scenario struct {
	Description string `json:"description"`
	Scheduler   string `json:"scheduler"`
	// Site, if present, is read as a yarn-site.xml is, with Hadoop's defaults. Settings holds Heddle's own keys.
	Site     map[string]string `json:"site"`
	Settings map[string]string `json:"settings"`
	// The queue file is given whole, or by a path from the scenario's.
	ConfigXML  string `json:"config_xml" yaml:"config_xml"`
	ConfigFile string `json:"config_file" yaml:"config_file"`

	Nodes []Nodes `json:"nodes"`
	Apps  []App   `json:"apps"`

	// A scenario may carry the outcomes to expect, which are not read.
	YARN, Heddle yaml.Node
}

// Size is that of a node or a container.
type Size struct {
	MemoryMB int64 `json:"memory_mb" yaml:"memory_mb"`
	VCores   int64 `json:"vcores"`
	GPUs     int64 `json:"gpus"`
}

// Nodes is a number of like nodes.
type Nodes struct {
	Size  `yaml:",inline"`
	Count int    `json:"count"`
	Label string `json:"label"`
}

// App keeps asking for Count containers, less those that it holds.
type App struct {
	Name        string     `json:"name"`
	User        string     `json:"user"`
	Groups      []string   `json:"groups"`
	Queue       string     `json:"queue"`
	Priority    api.Scalar `json:"priority"`
	Container   Size       `json:"container"`
	Count       int        `json:"count"`
	SubmitTimeS float64    `json:"submit_time_s" yaml:"submit_time_s"`
	// AM is the size of its application master, if that runs in the cluster.
	AM    *Size  `json:"am"`
	Gang  bool   `json:"gang"`
	Label string `json:"label"`
}

func (s Size) request() api.Request {
	return api.Request{Memory: api.Scalar(strconv.FormatInt(s.MemoryMB, 10) + "MiB"), VCores: new(cmp.Or(s.VCores, 1)), GPUs: s.GPUs}
}

func (s Size) check(field string) error {
	_, err := s.request().Size()
	return api.Within(field, err)
}

func (s *Scenario) check() error {
	nodes := 0
	for i, group := range s.Nodes {
		field := fmt.Sprintf("nodes[%d]", i)
		if nodes += group.Count; group.Count < 1 || group.Count > maxNodes || nodes > maxNodes {
			return api.Invalid(field+".count", "is %d; it must be 1 or more, and all together at most %d", group.Count, maxNodes)
		} else if err := group.check(field); err != nil {
			return err
		}
	}
	if len(s.Apps) == 0 || len(s.Apps) > maxApps {
		return api.Invalid("apps", "has %d; a scenario takes from 1 to %d", len(s.Apps), maxApps)
	}
	for i, app := range s.Apps {
		field := fmt.Sprintf("apps[%d]", i)
		_, priorityErr := api.ParsePriority(string(app.Priority))
		switch {
		case app.Count < 0 || app.Count > api.MaxTasks || app.Gang && app.Count > api.MaxGang:
			return api.Invalid(field+".count", "is %d; it must be from 0 to %d, and at most %d for a gang", app.Count, api.MaxTasks, api.MaxGang)
		case !(app.SubmitTimeS >= 0 && app.SubmitTimeS <= maxSeconds):
			return api.Invalid(field+".submit_time_s", "is %g; it must be from 0 to %g", app.SubmitTimeS, maxSeconds)
		case app.AM != nil && app.AM.check("") != nil:
			return app.AM.check(field + ".am")
		}
		if err := cmp.Or(api.Within(field, priorityErr), app.Container.check(field+".container")); err != nil {
			return err
		}
	}
	return nil
}

// policy reads the settings and the queue file as a ResourceManager would.
func (s *Scenario) policy(path string) (policy schedulers.Policy, options schedulers.Options, warnings []string, err error) {
	sources := conf.Sources{Site: s.Site, Set: []string{"data-dir=."}}
	class := cmp.Or(s.Scheduler, "fair")
	if sources.Set = append(sources.Set, "scheduler.class="+class); s.Site != nil {
		sources.Site[conf.SiteClassKey] = class
	}
	for key, value := range s.Settings {
		sources.Set = append(sources.Set, key+"="+value)
	}
	settings, _, err := conf.Load(sources)
	if err != nil {
		return nil, options, nil, err
	}
	options = schedulers.NewOptions(settings.Scheduler)
	driver, err := schedulers.Lookup(class)
	name, content := "config_xml", []byte(s.ConfigXML)
	if err == nil && s.ConfigFile != "" {
		if name = s.ConfigFile; !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(path), name)
		}
		content, err = markup.ReadFile(name)
	}
	if err != nil {
		return nil, options, nil, err
	} else if driver.NoFile || s.ConfigXML+s.ConfigFile == "" {
		return driver.Default(options), options, nil, nil
	}
	policy, notes, err := driver.Read(name, content, options)
	for _, warning := range notes.Warnings {
		warnings = append(warnings, markup.Locate(name, warning))
	}
	return policy, options, warnings, err
}
