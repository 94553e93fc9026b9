// Package nodepb is the protocol between NodeManagers and the ResourceManager.
package nodepb

import (
	"time"

	"github.com/heddle-rm/heddle/api"
)

const (
	// BeatInterval is the longest that a healthy node stays silent.
	BeatInterval = time.Second
	// MaxMessageBytes bounds any one message.
	MaxMessageBytes = 32 << 20
	// WindowBytes is the stream's flow-control window.
	WindowBytes = 4 << 20

	// LogPath is where a node answers a LogRequest.
	LogPath = "/logs"
	// MaxLogRanges bounds the ranges in one.
	MaxLogRanges = 1024
	// MaxLogPiece bounds what is read of one range at a time.
	MaxLogPiece = 1 << 20
)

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
