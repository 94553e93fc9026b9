package isolation

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/opencontainers/cgroups"

	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

const (
	unifiedRoot = "/sys/fs/cgroup"
	// daemonGroup holds the agent and the keeper, since a group that limits its children may hold no process itself.
	daemonGroup = "heddle-daemons"
	controllers = "+memory +cpu +pids"
)

// delegatedV2 prepares this process's group to hold cells. It takes only a group that it has to itself.
func delegatedV2() (string, error) {
	own, err := cgroups.ParseCgroupFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(unifiedRoot, strings.TrimSuffix(own[unified], "/"+daemonGroup))
	if cgroups.WriteFile(dir, "cgroup.subtree_control", controllers) == nil {
		return dir, nil
	}
	pids, err := cgroups.GetPids(dir)
	if err != nil || len(pids) != 1 || pids[0] != os.Getpid() {
		return "", errors.Join(fmt.Errorf("the agent does not have the cgroup %s to itself; run it as a service with Delegate=yes", dir), err)
	}
	daemons := filepath.Join(dir, daemonGroup)
	if err := makeGroup(daemons); err != nil {
		return "", err
	}
	if err := cgroups.WriteCgroupProc(daemons, os.Getpid()); err != nil {
		return "", err
	}
	return dir, cgroups.WriteFile(dir, "cgroup.subtree_control", controllers)
}

type cgroupV2 struct {
	dir    string
	limits *keeperpb.Limits
}

func (c *cgroupV2) create() error {
	const weightPerCore, mostWeight = 100, 10000
	if err := makeGroup(c.dir); err != nil {
		return err
	}
	err := cmp.Or(set(c.dir, "memory.max", c.limits.MemoryBytes), setIfThere(c.dir, "memory.swap.max", 0), setIfThere(c.dir, "memory.oom.group", 1),
		set(c.dir, "pids.max", c.limits.Processes), set(c.dir, "cpu.weight", min(c.limits.Vcores*weightPerCore, mostWeight)))
	if c.limits.StrictCpu {
		err = cmp.Or(err, cgroups.WriteFile(c.dir, "cpu.max", fmt.Sprint(c.limits.Vcores*cpuPeriodUs, cpuPeriodUs)))
	}
	return err
}

func (c *cgroupV2) Start(command *exec.Cmd) error {
	dir, err := os.Open(c.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	command.SysProcAttr.UseCgroupFD, command.SysProcAttr.CgroupFD = true, int(dir.Fd())
	return command.Start()
}

func (c *cgroupV2) Pids() []int { return pidsIn(c.dir) }

func (c *cgroupV2) Sample() Usage {
	return Usage{
		ResidentBytes: keyed(c.dir, "memory.stat", "anon"),
		CeilingBytes:  counter(c.dir, "memory.peak"),
		CPUMs:         keyed(c.dir, "cpu.stat", "usage_usec") / 1000,
		OverMemory:    keyed(c.dir, "memory.events", "oom_kill") > 0,
		OverProcesses: keyed(c.dir, "pids.events", "max") > 0,
	}
}

func (c *cgroupV2) Close() { _ = cgroups.RemovePath(c.dir) } // an empty group that stays does no harm
