package api

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// AttemptID names one run of an application master, in YARN's spelling.
type AttemptID struct {
	App    AppID
	Number uint32
}

const attemptFormat = "appattempt_%d_%04d_%06d"

func (id AttemptID) String() string {
	return fmt.Sprintf(attemptFormat, id.App.Cluster, id.App.Seq, id.Number)
}

// ParseAttemptID reads what String writes.
func ParseAttemptID(text string) (id AttemptID, err error) {
	if _, err := fmt.Sscanf(text, "appattempt_%d_%d_%d", &id.App.Cluster, &id.App.Seq, &id.Number); err != nil || id.String() != text {
		return id, Invalid("id", "%q is not an attempt's id", text)
	}
	return id, nil
}

// Attempt is what an application master has said of itself.
type Attempt struct {
	Number      uint32  `json:"number"`
	Host        string  `json:"host,omitempty"`
	Port        int32   `json:"port,omitempty"`
	TrackingURL string  `json:"tracking_url,omitempty"`
	Progress    float32 `json:"progress,omitempty"`
	// Verdict is set once the master has unregistered, and Diagnostics is what it said then.
	Verdict     AppState `json:"verdict,omitempty"`
	Diagnostics string   `json:"diagnostics,omitempty"`
}

// GrantedStage names the stage of the containers of one kind that a master has asked for.
func GrantedStage(index int) string { return fmt.Sprint("containers-", index) }

// StageName also knows the stages that a master has added since the report was made.
func (a *App) StageName(index uint32) string {
	if int(index) < len(a.Stages) {
		return a.Stages[index].Name
	}
	return GrantedStage(int(index))
}

// LaunchesMaster reports whether the first stage is a master that the cluster runs.
func (a *App) LaunchesMaster() bool { return a.Type != JobType && !a.Unmanaged }

// Registered reports whether the master that runs now, or ran last, has registered.
func (a *App) Registered() bool {
	return a.Attempt != nil && a.Attempt.Number >= a.Attempts
}

// Container is a run, with what YARN's clients ask about it.
type Container struct {
	Run
	ID       ContainerID
	Size     Resources
	Priority int32
	// Address is that of its node's listener, unless the node has left.
	Address string
}

// AttemptReport is one attempt as YARN's clients see it.
type AttemptReport struct {
	Attempt
	// State is YARN's name for how far it has come.
	State             string
	Started, Finished time.Time
	// Container is the master's, if it has one.
	Container *Container
}

// ReportAttempt reports on the attempt whose master is in a container or, with none, on the latest.
func (a *App) ReportAttempt(master *Container) AttemptReport {
	report := AttemptReport{Attempt: Attempt{Number: max(a.Attempts, 1), Port: -1}, State: string(a.State), Started: a.Submitted, Finished: a.Finished, Container: master}
	if master != nil {
		report.Number, report.Started, report.Finished = master.ID.Attempt, master.Started, master.Finished
	}
	registered, last := a.Attempt != nil && a.Attempt.Number == report.Number, report.Number >= a.Attempts
	if registered {
		report.Attempt = *a.Attempt
	}
	if last {
		report.Diagnostics = cmp.Or(report.Diagnostics, a.Why())
	}
	switch {
	case report.Verdict != "" && a.State != StateKilled && !report.Finished.IsZero():
		report.State = "FINISHED"
	case last && a.State.Ended():
	case master != nil && master.State != RunRunning:
		report.State, report.Diagnostics = "FAILED", strings.TrimSuffix(fmt.Sprintf("it ended with status %d: %s", master.ExitCode, master.Message), ": ")
	case report.Verdict != "":
		report.State = "FINISHING"
	case registered || a.Type == JobType && a.State == StateRunning:
		report.State = "RUNNING"
	case master != nil || a.Unmanaged:
		report.State = "LAUNCHED"
	default:
		report.State = "SCHEDULED"
	}
	return report
}
