package keeper

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// idVariable marks every process of a container.
const idVariable = "HEDDLE_CONTAINER_ID="

// recoverExits reads what earlier keepers left. A launch with no exit died with
// its keeper, or with the host: what is left of it is killed, and it is lost.
//
// State files are not synced. They need only outlast a process, since a task
// whose node has crashed may run again.
func recoverExits(layout Layout) (map[api.ContainerID]*nodepb.Exit, error) {
	entries, err := os.ReadDir(layout.states())
	if err != nil {
		return nil, err
	}
	exits, orphans := map[api.ContainerID]*nodepb.Exit{}, map[string]bool{}
	for _, entry := range entries {
		path := filepath.Join(layout.states(), entry.Name())
		record, err := lastRecord(path)
		switch {
		case err != nil:
			return nil, err
		case record == nil:
			_ = os.Remove(path) // cut short before anything was started
		case record.Exit != nil:
			exits[record.Id.Value()] = record.Exit
		default:
			orphans[idVariable+entry.Name()] = true
			exits[record.Id.Value()] = &nodepb.Exit{Id: record.Id, Lost: true, Message: "the node's keeper process died, or its host restarted"}
		}
	}
	return exits, killMarked(orphans)
}

func lastRecord(path string) (last *keeperpb.Record, err error) {
	content, err := os.ReadFile(path)
	for reader := bufio.NewReader(bytes.NewReader(content)); ; {
		record := &keeperpb.Record{}
		if readMessage(reader, record) != nil || record.Id == nil {
			return last, err
		}
		last = record
	}
}

// killMarked goes by the environment, since a stored process id may by now be a stranger's.
func killMarked(marks map[string]bool) error {
	const mostPasses = 10 // a process may fork between the listing and its death
	for found, pass := len(marks) > 0, 0; found && pass < mostPasses; pass++ {
		processes, err := process.Processes()
		if err != nil {
			return err
		}
		found = false
		for _, p := range processes {
			env, _ := p.Environ() // fails for one that has ended, or is not ours to kill
			if slices.ContainsFunc(env, func(variable string) bool { return marks[variable] }) {
				found = p.Kill() == nil || found
			}
		}
	}
	return nil
}
