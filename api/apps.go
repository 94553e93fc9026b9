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

// Why is the reason that the application waits, or else that it ended badly, or else empty.
func (a *App) Why() string {
	if a.Reason != nil {
		return a.Reason.Message
	}
	return a.Diagnostics
}
