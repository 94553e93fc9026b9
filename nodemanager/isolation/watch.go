package isolation

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// watched is a cell without cgroups. Its processes carry a mark as their limit on file locks,
// which Linux no longer enforces, and which is inherited through setsid, exec and an emptied environment.
type watched struct{ plan *keeperpb.Cell }

// marking is held while this process itself carries a cell's mark, for a child to inherit.
var marking sync.Mutex

func (w *watched) Start(command *exec.Cmd) error {
	marking.Lock()
	defer marking.Unlock()
	var own unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_LOCKS, &own); err != nil {
		return err
	}
	if err := unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: w.plan.Mark, Max: own.Max}); err != nil {
		return errors.Join(errors.New("the agent needs an unlimited 'ulimit -x' to follow processes without cgroups"), err)
	}
	return errors.Join(command.Start(), unix.Setrlimit(unix.RLIMIT_LOCKS, &own))
}

// census is the marked processes of the host, shared by all cells.
var census struct {
	sync.Mutex
	taken  time.Time
	byMark map[uint64][]procfs.Proc
}

// marked returns the cell's processes from a census that began no earlier than the given time.
func (w *watched) marked(notBefore time.Time) []procfs.Proc {
	census.Lock()
	defer census.Unlock()
	if census.taken.Before(notBefore) {
		census.taken, census.byMark = time.Now(), map[uint64][]procfs.Proc{}
		all, _ := procfs.AllProcs() // without /proc there is nothing to find
		for _, process := range all {
			if mark := markOf(process); mark != unix.RLIM_INFINITY && process.PID != os.Getpid() {
				census.byMark[mark] = append(census.byMark[mark], process)
			}
		}
	}
	return census.byMark[w.plan.GetMark()]
}

// markOf reads the file only where the faster call is refused and the process could still be ours.
func markOf(process procfs.Proc) uint64 {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	if err := unix.Prlimit(process.PID, unix.RLIMIT_LOCKS, nil, &limit); errors.Is(err, unix.EPERM) && os.Geteuid() == 0 {
		if limits, err := process.Limits(); err == nil {
			return limits.FileLocks
		}
	}
	return limit.Cur
}

func (w *watched) Pids() (pids []int) {
	for _, process := range w.marked(time.Now()) {
		if stat, err := process.Stat(); err == nil && (stat.State != "Z" || stat.NumThreads > 1) {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

func (w *watched) Sample() (usage Usage) {
	const oldestCensus, msPerTick = 200 * time.Millisecond, 10
	processes, threads := w.marked(time.Now().Add(-oldestCensus)), 0
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil {
			usage.ResidentBytes, threads = usage.ResidentBytes+int64(stat.ResidentMemory()), threads+stat.NumThreads
			usage.CPUMs += (int64(stat.UTime+stat.STime) + int64(stat.CUTime+stat.CSTime)) * msPerTick
		}
	}
	limits := w.plan.Limits
	if usage.ResidentBytes > limits.MemoryBytes {
		usage.ResidentBytes = proportional(processes)
	}
	usage.OverMemory, usage.OverProcesses = usage.ResidentBytes > limits.MemoryBytes, int64(threads) > limits.Processes
	return usage
}

// proportional counts once the pages that forked processes share. It is slow, so it only confirms.
func proportional(processes []procfs.Proc) (bytes int64) {
	for _, process := range processes {
		if maps, err := process.ProcSMapsRollup(); err == nil {
			bytes += int64(maps.Pss)
		} else if stat, err := process.Stat(); err == nil {
			bytes += int64(stat.ResidentMemory())
		}
	}
	return bytes
}

func (w *watched) Close() {}
