package isolation

import (
	"slices"
	"sync"
	"syscall"
	"time"

	"google.golang.org/protobuf/proto"
)

// Making and removing v1 groups costs as much as a trivial task. So those of a task that
// left next to nothing charged to them are renamed for the next with the same limits.
const (
	spareLifetime = time.Second
	// spareCeiling bounds the memory that a group may ever have held, and so what the next task inherits.
	spareCeiling = 8 << 20
)

var spares struct {
	sync.Mutex
	groups []*cgroupV1
}

// takeSpare removes and returns the newest spare that suits, or nil.
func takeSpare(suits func(*cgroupV1) bool) *cgroupV1 {
	spares.Lock()
	defer spares.Unlock()
	for i, spare := range slices.Backward(spares.groups) {
		if suits(spare) {
			spares.groups = slices.Delete(spares.groups, i, i+1)
			return spare
		}
	}
	return nil
}

func (c *cgroupV1) keepAsSpare() {
	spares.Lock()
	defer spares.Unlock()
	spares.groups = append(spares.groups, c)
	time.AfterFunc(spareLifetime, func() {
		if takeSpare(func(spare *cgroupV1) bool { return spare == c }) != nil {
			c.remove()
		}
	})
}

// adoptSpare reports whether the cell now has its groups.
func (c *cgroupV1) adoptSpare() bool {
	spare := takeSpare(func(spare *cgroupV1) bool { return proto.Equal(spare.limits, c.limits) })
	if spare == nil {
		return false
	}
	own := distinct(c.dirs)
	for i, dir := range distinct(spare.dirs) {
		if syscall.Rename(dir, own[i]) != nil {
			spare.remove()
			return false
		}
	}
	return set(c.dirs["cpuacct"], "cpuacct.usage", 0) == nil && set(c.dirs["memory"], "memory.max_usage_in_bytes", 0) == nil
}

// RemoveSpares is for a process that is about to exit.
func RemoveSpares() {
	for {
		spare := takeSpare(func(*cgroupV1) bool { return true })
		if spare == nil {
			return
		}
		spare.remove()
	}
}
