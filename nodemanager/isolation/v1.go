package isolation

import (
	"cmp"
	"errors"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"github.com/opencontainers/cgroups"

	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// ownV1 is this process's group for each controller that cells use. Cells are made below them.
var ownV1 = sync.OnceValues(func() (dirs map[string]string, err error) {
	dirs = map[string]string{}
	for _, controller := range []string{"memory", "cpu", "cpuacct", "pids"} {
		if dirs[controller], err = cgroups.GetOwnCgroupPath(controller); err != nil {
			return nil, err
		}
	}
	return dirs, nil
})

type cgroupV1 struct {
	dirs   map[string]string
	limits *keeperpb.Limits
	// reusable is what the last sample found.
	reusable bool
}

// distinct leaves out the controllers that share a hierarchy with another.
func distinct(dirs map[string]string) []string {
	return slices.Compact(slices.Sorted(maps.Values(dirs)))
}

func (c *cgroupV1) create() error {
	if c.adoptSpare() {
		return nil
	}
	for _, dir := range distinct(c.dirs) {
		if err := makeGroup(dir); err != nil {
			return err
		}
	}
	err := cmp.Or(set(c.dirs["memory"], "memory.limit_in_bytes", c.limits.MemoryBytes),
		setIfThere(c.dirs["memory"], "memory.memsw.limit_in_bytes", c.limits.MemoryBytes),
		set(c.dirs["pids"], "pids.max", c.limits.Processes+1)) // one more, for the thread that starts the first
	if shares := min(c.limits.Vcores*sharesPerCore, mostShares); shares != sharesPerCore {
		err = cmp.Or(err, set(c.dirs["cpu"], "cpu.shares", shares))
	}
	if c.limits.StrictCpu {
		err = cmp.Or(err, set(c.dirs["cpu"], "cpu.cfs_quota_us", c.limits.Vcores*cpuPeriodUs))
	}
	return err
}

// Start moves one thread into the groups, forks there and moves back. So the child is never outside
// its limits, and the kernel takes none of the slow locks that moving a whole process needs.
// The caller must not be on the main thread, whose group pays for the process's memory.
func (c *cgroupV1) Start(command *exec.Cmd) error {
	own, err := ownV1()
	if err != nil {
		return err
	}
	enter := func(dirs map[string]string) (err error) {
		for _, dir := range distinct(dirs) {
			err = errors.Join(err, cgroups.WriteFile(dir, "tasks", "0"))
		}
		return err
	}
	runtime.LockOSThread()
	if err = enter(c.dirs); err == nil {
		err = command.Start()
	}
	// A thread that cannot move back stays locked, and so ends with its goroutine.
	if enter(own) == nil {
		runtime.UnlockOSThread()
	}
	return err
}

func (c *cgroupV1) Pids() []int { return pidsIn(c.dirs["pids"]) }

func (c *cgroupV1) Sample() Usage {
	memory := c.dirs["memory"]
	usage := Usage{
		ResidentBytes: keyed(memory, "memory.stat", "total_rss"),
		CeilingBytes:  counter(memory, "memory.max_usage_in_bytes"),
		CPUMs:         counter(c.dirs["cpuacct"], "cpuacct.usage") / 1e6,
		OverMemory:    keyed(memory, "memory.oom_control", "oom_kill") > 0,
		OverProcesses: keyed(c.dirs["pids"], "pids.events", "max") > 0,
	}
	c.reusable = usage.CeilingBytes < spareCeiling && !usage.OverMemory && !usage.OverProcesses
	return usage
}

func (c *cgroupV1) Close() {
	if c.reusable {
		c.keepAsSpare()
	} else {
		c.remove()
	}
}

func (c *cgroupV1) remove() {
	for _, dir := range distinct(c.dirs) {
		_ = cgroups.RemovePath(dir) // an empty group that stays does no harm
	}
}
