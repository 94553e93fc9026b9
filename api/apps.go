package api

import (
	"slices"
	"strings"
	"time"
)

// AppState is where an application is in its life, by YARN's names.
type AppState string

// The states that Heddle's applications take.
const (
	// StateAccepted means stored and queued, with no container placed yet.
	StateAccepted AppState = "ACCEPTED"
	StateRunning  AppState = "RUNNING"
	StateFinished AppState = "FINISHED"
	StateFailed   AppState = "FAILED"
	StateKilled   AppState = "KILLED"
)

// YARN's clients also filter by the states that precede acceptance.
var appStates = []string{"NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}

// ParseAppState reads a state in any letter case.
func ParseAppState(text string) (AppState, error) {
	state := strings.ToUpper(text)
	if !slices.Contains(appStates, state) {
		return "", Invalid("state", "%q is not one of %s", text, strings.Join(appStates, ", "))
	}
	return AppState(state), nil
}

// Ended reports whether the state is final.
func (s AppState) Ended() bool { return s == StateFinished || s == StateFailed || s == StateKilled }

// JobType is the application type of every job.
const JobType = "JOB"

// App reports on one application. It never holds a command or an environment.
type App struct {
	ID       AppID    `json:"id"`
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Tags     []string `json:"tags,omitempty"`
	User     string   `json:"user"`
	Queue    string   `json:"queue"`
	Priority Priority `json:"priority"`
	State    AppState `json:"state"`
	// Killing is set between a kill and the end of the last container.
	Killing bool `json:"killing,omitempty"`

	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Finished  time.Time `json:"finished,omitzero"`

	Tasks TaskCounts `json:"tasks"`
	// Size is that of one container, and Used that of all that are running.
	Size          Resources `json:"size"`
	Used          Resources `json:"used"`
	MemorySeconds int64     `json:"memory_mb_seconds"`
	VCoreSeconds  int64     `json:"vcore_seconds"`
	// MasterNode is where the application master last ran, if there is one.
	MasterNode string `json:"master_node,omitempty"`

	// Reason says why tasks wait, whenever any do.
	Reason *Reason `json:"reason,omitempty"`
	// Diagnostics says why the application failed or was killed.
	Diagnostics string `json:"diagnostics,omitempty"`
	// ExitCode is that of the first task that failed for good.
	ExitCode int `json:"exit_code"`
}

// Elapsed is the time from submission to the end, or to now.
func (a *App) Elapsed(now time.Time) time.Duration {
	if a.State.Ended() {
		now = a.Finished
	}
	return now.Sub(a.Submitted)
}

// TaskCounts sorts an application's tasks by state. The counts add up to Total.
type TaskCounts struct {
	Total     int `json:"total"`
	Waiting   int `json:"waiting"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Killed    int `json:"killed"`
}

// Done counts the tasks that will not run again.
func (c TaskCounts) Done() int { return c.Succeeded + c.Failed + c.Killed }

// AppFilter selects applications. A zero field selects all.
type AppFilter struct {
	States []AppState
	User   string
	// Queue selects a queue and those below it. "root." may be left out.
	Queue string
	// Types and Tags each select applications that have any of them, in any letter case.
	Types, Tags []string
	// Submitted and Finished bound those times.
	Submitted, Finished Period
	// Before selects applications numbered below it, for paging.
	Before uint32
	Limit  int
}

// Period is a span of time that includes its ends. A zero end is open.
type Period struct{ From, To time.Time }

// Contains reports whether t lies in the period. A time not yet reached lies only in the unbounded one.
func (p Period) Contains(t time.Time) bool {
	if t.IsZero() {
		return p == Period{}
	}
	t = t.Truncate(time.Millisecond)
	return !t.Before(p.From) && (p.To.IsZero() || !t.After(p.To))
}

// AppPage is a list of applications, newest first.
type AppPage struct {
	Apps []App `json:"apps"`
	// Next is the value of "before" that gives the next page, if there is one.
	Next uint32 `json:"next,omitempty"`
}

// Submitted answers a submission.
type Submitted struct {
	ID AppID `json:"id"`
}

// RunState is how one run of a task stands.
type RunState string

// The states of a run.
const (
	RunRunning   RunState = "RUNNING"
	RunSucceeded RunState = "SUCCEEDED"
	RunFailed    RunState = "FAILED"
	RunKilled    RunState = "KILLED"
	// RunLost means that its node or keeper went away. It uses no retry.
	RunLost RunState = "LOST"
)

// Run is one try of one task, in one container.
type Run struct {
	Task int `json:"task"`
	// Try counts the task's runs from 1.
	Try       int       `json:"try"`
	Container string    `json:"container"`
	Node      string    `json:"node"`
	State     RunState  `json:"state"`
	Started   time.Time `json:"started"`
	Finished  time.Time `json:"finished,omitzero"`
	ExitCode  int       `json:"exit_code"`
	Message   string    `json:"message,omitempty"`
}

// RunPage is a list of runs, by task and try.
type RunPage struct {
	Runs []Run `json:"runs"`
	// Total counts all that matched, listed or not.
	Total int `json:"total"`
}

// Stream is one of a container's two outputs.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// LogChunk is one line of a log response: a piece of a run's output.
type LogChunk struct {
	Task   int    `json:"task"`
	Try    int    `json:"try"`
	Stream Stream `json:"stream"`
	Offset int64  `json:"offset"`
	Data   []byte `json:"data,omitempty"`
	// Last marks the end of this run's stream.
	Last bool `json:"last,omitempty"`
	// Problem says why the rest of the stream cannot be read.
	Problem string `json:"problem,omitempty"`
}

// LogFilter selects output.
type LogFilter struct {
	// Follow keeps the response open until the application ends.
	Follow bool
	// Task selects one task's output.
	Task *int
	// Stream selects one stream. Empty means both.
	Stream Stream
}
