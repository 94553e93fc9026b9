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

// Exit is that of a container that the kill has ended.
func (x *Kill) Exit() *Exit {
	return &Exit{Id: x.Id, Ending: x.Ending, Message: x.Message, Code: x.Status}
}

// Status is the exit's status in YARN's terms.
func (x *Exit) Status() int32 {
	switch {
	case x.Ending == Ending_PREEMPTED:
		return api.StatusPreempted
	case x.Ending == Ending_LOST, x.Ending == Ending_KILLED && x.Code >= 0:
		return api.StatusLost
	default:
		return x.Code
	}
}
