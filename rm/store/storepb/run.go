// Package storepb holds the store's frequent records.
package storepb

import (
	"time"

	"github.com/heddle-rm/heddle/api"
)

// ContainerID is the id of the run's container.
func (x *Run) ContainerID(cluster int64) api.ContainerID {
	return api.ContainerID{App: api.AppID{Cluster: cluster, Seq: x.App}, Epoch: x.Epoch, Attempt: x.Attempt, Seq: x.Container}
}

// Report converts the record for callers, leaving out what is private.
func (x *Run) Report(app *api.App) api.Run {
	report := api.Run{
		Stage: app.StageName(x.Stage), Task: int(x.Task), Try: int(x.Try), Container: x.ContainerID(app.ID.Cluster).String(), Node: x.Node,
		State: api.RunState(x.State.String()), Started: time.UnixMilli(x.StartedUnixMs).UTC(),
		ExitCode: int(x.ExitCode), Message: x.Message,
		PeakMemoryBytes: x.PeakMemoryBytes, CPUSeconds: float64(x.CpuMs) / 1000, Kept: x.Kept,
	}
	if x.State != Run_RUNNING {
		report.Finished = time.UnixMilli(x.FinishedUnixMs).UTC()
	}
	return report
}
