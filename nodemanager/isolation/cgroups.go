package isolation

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/cgroups/fscommon"
)

const (
	// unified is the name of the one hierarchy of v2.
	unified = ""
	// sharesPerCore weighs a container against the others when cores are short.
	sharesPerCore = 1024
	mostShares    = 262144
	cpuPeriodUs   = 100_000
)

func findCgroups() (Method, error) {
	if cgroups.IsCgroup2UnifiedMode() {
		dir, err := delegatedV2()
		return Method{Name: CgroupsV2, dirs: map[string]string{unified: dir}}, err
	}
	dirs, err := ownV1()
	return Method{Name: CgroupsV1, dirs: dirs}, err
}

func set(dir, file string, value int64) error {
	return cgroups.WriteFile(dir, file, strconv.FormatInt(value, 10))
}

// setIfThere is for files that some kernels lack.
func setIfThere(dir, file string, value int64) error {
	if err := set(dir, file, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// counter and keyed read zero for what a kernel does not count.
func counter(dir, file string) int64 {
	n, _ := fscommon.GetCgroupParamInt(dir, file)
	return n
}

func keyed(dir, file, key string) int64 {
	n, _ := fscommon.GetValueByKey(dir, file, key)
	return int64(n)
}

func makeGroup(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("making a cgroup: %w", err)
	}
	return nil
}

// pidsIn includes the groups that a container has made below its own.
func pidsIn(dir string) []int {
	pids, _ := cgroups.GetAllPids(dir) // a group that is gone has none
	return slices.DeleteFunc(pids, func(pid int) bool { return pid <= 0 || pid == os.Getpid() })
}
