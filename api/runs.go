package api

import "time"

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

// RunStates lists every state of a run.
var RunStates = []string{string(RunRunning), string(RunSucceeded), string(RunFailed), string(RunKilled), string(RunLost)}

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
