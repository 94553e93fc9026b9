// Package nodepb is the protocol between NodeManagers and the ResourceManager.
package nodepb

import (
	"time"

	"github.com/heddle-rm/heddle/api"
)

// BeatInterval is the longest that a healthy node stays silent.
const BeatInterval = time.Second

// LogPath is where a node answers a LogRequest.
const LogPath = "/logs"

// NewContainerID converts an id for the wire.
func NewContainerID(id api.ContainerID) *ContainerID {
	return &ContainerID{Cluster: id.App.Cluster, App: id.App.Seq, Epoch: id.Epoch, Attempt: id.Attempt, Seq: id.Seq}
}

// Value converts an id from the wire.
func (x *ContainerID) Value() api.ContainerID {
	return api.ContainerID{
		App:   api.AppID{Cluster: x.GetCluster(), Seq: x.GetApp()},
		Epoch: x.GetEpoch(), Attempt: x.GetAttempt(), Seq: x.GetSeq(),
	}
}
