package nodepb

import (
	"sync"

	"github.com/heddle-rm/heddle/api"
)

// launches holds those that have been sent. They would be the largest part of a busy ResourceManager's garbage.
var launches = sync.Pool{New: func() any { return &Launch{Id: &ContainerID{}} }}

// NewLaunch returns one that has only its id, and perhaps room for its environment.
func NewLaunch(id api.ContainerID) *Launch {
	launch := launches.Get().(*Launch)
	*launch.Id = ContainerID{Cluster: id.App.Cluster, App: id.App.Seq, Epoch: id.Epoch, Attempt: id.Attempt, Seq: id.Seq}
	return launch
}

// Recycle ends the life of a command's launches.
func (x *Command) Recycle() {
	for _, launch := range x.Launch {
		*launch = Launch{Id: launch.Id, Env: launch.Env[:0]}
		launches.Put(launch)
	}
	x.Launch = nil
}
