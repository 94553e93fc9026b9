package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits and defaults of a job.
const (
	MaxTasks        = 10_000_000
	MaxRetries      = 1000
	DefaultMemoryMB = 2048
	// maxArgumentBytes is the most that Linux passes as one argument or variable.
	maxArgumentBytes = 128<<10 - 1
)

// Job is an application that the ResourceManager drives itself, with no master.
type Job struct {
	Name     string  `json:"name,omitempty"`
	Queue    string  `json:"queue,omitempty"`
	Priority Scalar  `json:"priority,omitempty"`
	Stages   []Stage `json:"stages"`
}

// Stage is a number of tasks that run the same command.
type Stage struct {
	Name    string  `json:"name,omitempty"`
	Command Command `json:"command"`
	// Tasks is 1 when absent.
	Tasks     *int    `json:"tasks,omitempty"`
	Resources Request `json:"resources,omitzero"`
	// Retries is how often each task may fail and run again.
	Retries int               `json:"retries,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Workdir is a directory on the node. When absent each task gets a fresh one.
	Workdir string `json:"workdir,omitempty"`
}

// Request is the size of a container as a person writes it.
type Request struct {
	Memory Scalar `json:"memory,omitempty"`
	VCores *int64 `json:"vcores,omitempty"`
}

// Scalar is a value that may be written as a string or a number. It is checked
// after decoding, where a refusal can name its field.
type Scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

// Command is an argument list. In JSON it may also be one string, which runs in a shell.
type Command []string

// UnmarshalJSON implements json.Unmarshaler.
func (c *Command) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(c))
	}
	var script string
	if err := json.Unmarshal(data, &script); err != nil {
		return err
	}
	if strings.TrimSpace(script) != "" {
		*c = Command{"/bin/sh", "-c", script}
	}
	return nil
}

// Priority orders applications: higher goes first.
type Priority int32

var priorityNames = []string{"VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}

// ParsePriority reads a number, or VERY_LOW to VERY_HIGH as -2 to 2. Nothing means NORMAL.
func ParsePriority(text string) (Priority, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, nil
	}
	if i := slices.Index(priorityNames, strings.ReplaceAll(strings.ToUpper(text), "-", "_")); i >= 0 {
		return Priority(i - 2), nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, Invalid("priority", "%q is neither a 32-bit whole number nor one of %s", text, strings.Join(priorityNames, ", "))
	}
	return Priority(number), nil
}

// Check refuses a job that no cluster could run.
func (j *Job) Check() error {
	_, priorityErr := ParsePriority(string(j.Priority))
	if err := cmp.Or(CheckName("name", j.Name), CheckName("queue", j.Queue), priorityErr); err != nil {
		return err
	}
	if len(j.Stages) != 1 {
		return Invalid("stages", "has %s; a job takes exactly 1", Count(len(j.Stages), "stage"))
	}
	return Within("stages[0]", j.Stages[0].check())
}

// Title is the job's name, or else its program's. Arguments may be secret, so they stay out.
func (j *Job) Title() string {
	for _, name := range []string{j.Name, j.Stages[0].Name, path.Base(j.Stages[0].Command[0])} {
		if name != "" && CheckName("", name) == nil {
			return name
		}
	}
	return "job"
}

// TaskCount is the number of tasks.
func (s *Stage) TaskCount() int {
	if s.Tasks == nil {
		return 1
	}
	return *s.Tasks
}

func (s *Stage) check() error {
	switch {
	case len(s.Command) == 0 || s.Command[0] == "":
		return Invalid("command", "is required: a string for the shell, or a list of arguments")
	case s.TaskCount() < 1 || s.TaskCount() > MaxTasks:
		return Invalid("tasks", "is %d; it must be from 1 to %d", s.TaskCount(), MaxTasks)
	case s.Retries < 0 || s.Retries > MaxRetries:
		return Invalid("retries", "is %d; it must be from 0 to %d", s.Retries, MaxRetries)
	case s.Workdir != "" && !path.IsAbs(s.Workdir):
		return Invalid("workdir", "%q must be an absolute path", s.Workdir)
	}
	_, sizeErr := s.Resources.Size()
	return cmp.Or(Within("resources", sizeErr), CheckName("name", s.Name), checkArgument("workdir", s.Workdir),
		s.Command.check(), checkEnv(s.Env))
}

func (c Command) check() error {
	for i, argument := range c {
		if err := checkArgument(fmt.Sprintf("command[%d]", i), argument); err != nil {
			return err
		}
	}
	return nil
}

func checkEnv(env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.Contains(name, "=") {
			return Invalid("env", "%q is not a variable name", name)
		}
		if err := checkArgument("env."+name, name+"="+env[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkArgument(field, text string) error {
	if strings.ContainsRune(text, 0) {
		return Invalid(field, "holds a NUL byte, which no process can receive")
	}
	if !utf8.ValidString(text) {
		return Invalid(field, "is not valid UTF-8, so it cannot be sent unchanged")
	}
	if len(text) > maxArgumentBytes {
		return Invalid(field, "is %d bytes long; the limit is %d", len(text), maxArgumentBytes)
	}
	return nil
}

// Size applies the defaults and checks the amounts.
func (r Request) Size() (Resources, error) {
	size := Resources{MemoryMB: DefaultMemoryMB, VCores: 1}
	if r.Memory != "" {
		memory, err := ParseSize(string(r.Memory))
		if err != nil {
			return size, Invalid("memory", "%v", err)
		}
		size.MemoryMB = int64(memory)
	}
	if r.VCores != nil {
		size.VCores = *r.VCores
	}
	if size.VCores < 1 || size.VCores > MaxAmount {
		return size, Invalid("vcores", "is %d; it must be from 1 to %d", size.VCores, MaxAmount)
	}
	return size, nil
}
