package lab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/cli"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/schedulers"
	_ "github.com/heddle-rm/heddle/schedulers/builtin" // the formats that can be checked
)

// report is the outcome of checking a file.
type report struct {
	// Kind is a scheduler's name, or "settings".
	Kind     string         `json:"kind"`
	Queues   []checkedQueue `json:"queues"`
	Warnings []api.Note     `json:"warnings"`
	Errors   []api.Note     `json:"errors"`
}

// checkedQueue is a queue's settings, with its guarantee and cap in terms of the whole cluster.
type checkedQueue struct {
	spec     *schedulers.QueueSpec
	depth    int
	settings []api.Setting
}

func (q checkedQueue) value(name string) string {
	return q.settings[slices.IndexFunc(q.settings, func(s api.Setting) bool { return s.Name == name })].Value
}

// MarshalJSON writes one object, with numbers and truth values as such.
func (q checkedQueue) MarshalJSON() ([]byte, error) {
	path, err := json.Marshal(q.spec.Path)
	object := append([]byte(`{"path":`), path...)
	for _, setting := range q.settings {
		value := []byte(setting.Value)
		if !json.Valid(value) {
			value, _ = json.Marshal(setting.Value) // a string always can be
		}
		object = fmt.Appendf(object, `,%q:%s`, setting.Name, value)
	}
	return append(object, '}'), err
}

// Check returns the "heddle check" command.
func Check() *cobra.Command {
	var sources conf.Sources
	var class string
	var asJSON bool
	command := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a queue file or a settings file, with no cluster",
		Long:  "Check a queue file or a settings file, in XML or YAML. Exit 1 if it would be refused.",
		Args:  cobra.ExactArgs(1),
	}
	command.Flags().StringVar(&class, "scheduler", "", "read it as this `scheduler`'s file (default: as it looks)")
	command.Flags().StringVar(&sources.File, "config", "", "read a queue file under the settings in this `file`")
	command.Flags().StringArrayVar(&sources.Set, "set", nil, "set one setting, as `key=value`")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		r := check(args[0], class, sources)
		r.Queues, r.Warnings, r.Errors = append([]checkedQueue{}, r.Queues...), append([]api.Note{}, r.Warnings...), append([]api.Note{}, r.Errors...)
		if asJSON {
			return cmp.Or(cli.PrintJSON(r), cli.FailedIf(len(r.Errors) > 0))
		}
		r.print(args[0])
		return cli.FailedIf(len(r.Errors) > 0)
	}
	return command
}

func refused(err error) *report { return &report{Errors: []api.Note{{Message: err.Error()}}} }

func check(path, class string, sources conf.Sources) *report {
	content, err := markup.ReadSource(path)
	if err != nil {
		return refused(err)
	}
	notes := &markup.Notes{File: path}
	file := markup.Parse(content, notes)
	if file == nil {
		return &report{Errors: notes.Errors}
	}
	driver, recognized := schedulers.Recognize(file)
	switch {
	case class != "":
		driver, err = schedulers.Lookup(class)
	case !recognized && conf.Recognizes(file):
		sources.File = path
		return checkSettings(sources)
	case !recognized:
		driver, err = schedulers.Lookup("fair") // whose messages say what is wrong
	}
	settings, _, settingsErr := conf.Load(sources)
	if err = cmp.Or(err, settingsErr); err != nil {
		return refused(err)
	}
	options := schedulers.NewOptions(settings.Scheduler)
	policy := driver.ReadParsed(file, options, notes)
	r := &report{Kind: driver.Name, Warnings: notes.Warnings, Errors: notes.Errors}
	if len(r.Errors) == 0 {
		r.Queues = describeQueues(policy, options)
	}
	return r
}

func checkSettings(sources conf.Sources) *report {
	settings, notes, err := conf.Load(sources)
	r := &report{Kind: "settings", Errors: notes.Errors}
	if err != nil && len(r.Errors) == 0 {
		return refused(err)
	}
	for _, key := range settings.Ignored {
		prefix := ""
		if key.Blocker {
			prefix = "may block a migration: "
		}
		r.Warnings = append(r.Warnings, api.Note{Line: key.Line, Message: fmt.Sprintf("%s%s is ignored: %s", prefix, key.Name, key.Remedy)})
	}
	r.Warnings = append(r.Warnings, notes.Warnings...)
	if _, err := schedulers.Lookup(settings.Scheduler.Class); err != nil {
		r.Errors = append(r.Errors, api.Note{Line: settings.ClassLine, Message: err.Error()})
	}
	return r
}

// describeQueues has the engine itself entitle the queues, on a cluster so large that absolute amounts are no part of it.
func describeQueues(policy schedulers.Policy, options schedulers.Options) (queues []checkedQueue) {
	const huge = 1 << 44
	engine := schedulers.New(policy, options)
	engine.AddNode(schedulers.NodeSpec{Capacity: schedulers.Vector{MemoryMB: huge, VCores: huge}})
	specs := policy.Plan().Root.Index()
	spell := func(r api.Resources) string {
		part := func(n int64, absolute string, unit string) string {
			if n < huge>>16 {
				return absolute
			}
			return fmt.Sprintf("%.4g%%%s", 100*float64(n)/huge, unit)
		}
		switch {
		case r.MemoryMB == 0 && r.VCores == 0:
			return "0"
		case r.MemoryMB >= huge>>16 && part(r.MemoryMB, "", "") == part(r.VCores, "", ""):
			return part(r.MemoryMB, "", "")
		}
		return part(r.MemoryMB, api.Memory(r.MemoryMB).String(), " memory") + ", " + part(r.VCores, api.Count(r.VCores, "vcore"), " vcores")
	}
	for _, q := range engine.Queues().Queues {
		derived := []api.Setting{{Name: "cluster_guarantee", Value: spell(q.Guarantee)}, {Name: "cluster_share", Value: spell(q.SteadyShare)}, {Name: "cluster_cap", Value: spell(q.Max)}}
		queues = append(queues, checkedQueue{specs[q.Path], q.Depth, append(derived, specs[q.Path].Settings(options.Extras)...)})
	}
	return queues
}

func (r *report) print(path string) {
	var rows [][]string
	for _, q := range r.Queues {
		name := strings.Repeat("  ", q.depth) + q.spec.Name()
		if q.spec.Stopped {
			name += " (stopped)"
		}
		rows = append(rows, []string{name, q.value("cluster_guarantee"), q.value("cluster_share"), q.value("cluster_cap"), q.value("order"), q.value("max_running_apps")})
	}
	if rows != nil {
		cli.PrintTable([]string{"QUEUE", "GUARANTEE", "STEADY SHARE", "CAP", "ORDER", "RUNNING APPS"}, rows)
		fmt.Println()
	}
	for _, note := range r.Warnings {
		fmt.Println("warning:", cli.Plain(markup.Locate(path, note)))
	}
	for _, note := range r.Errors {
		fmt.Fprintln(os.Stderr, "error:", cli.Plain(markup.Locate(path, note)))
	}
	fmt.Printf("%s: %s, %s\n", cli.Plain(path), api.Count(len(r.Errors), "error"), api.Count(len(r.Warnings), "warning"))
}
