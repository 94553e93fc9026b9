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

// Report converts the record for callers.
func (x *Run) Report(cluster int64) api.Run {
	report := api.Run{
		Task: int(x.Task), Try: int(x.Try), Container: x.ContainerID(cluster).String(), Node: x.Node,
		State: api.RunState(x.State.String()), Started: time.UnixMilli(x.StartedUnixMs).UTC(),
		ExitCode: int(x.ExitCode), Message: x.Message,
	}
	if x.State != Run_RUNNING {
		report.Finished = time.UnixMilli(x.FinishedUnixMs).UTC()
	}
	return report
}
