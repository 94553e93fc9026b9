package rm

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/rm/store/storepb"
	"github.com/heddle-rm/heddle/schedulers"
	_ "github.com/heddle-rm/heddle/schedulers/fair"
)

var fixtureToWrite = flag.String("write-fixture", "", "write a store of today's format to this file in testdata; a released one is never rewritten")

const fixtureQueues = "queues: {etl: {weight: 3}, adhoc: {maxRunningApps: 0}}"

var fixtureTime = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func recoverFixture(t *testing.T, disk *store.Store, queueFile []byte) *machine.Machine {
	options := schedulers.NewOptions(conf.Scheduler{})
	driver, driverErr := schedulers.Lookup("fair")
	policy, _, policyErr := driver.Read("queues", queueFile, options)
	snapshot, loadErr := disk.Load()
	check(t, errors.Join(driverErr, policyErr, loadErr))
	state, err := machine.New(snapshot, policy, machine.Config{Options: options, NodeExpiry: time.Hour}, fixtureTime)
	check(t, err)
	return state
}

// writeFixture leaves some of everything: history, live work, a checkpoint and a journal, a node, a key, secrets and a token.
func writeFixture(t *testing.T, name string) {
	dir := t.TempDir()
	disk, err := store.Open(dir, fixtureTime)
	check(t, err)
	state, link, ana := recoverFixture(t, disk, []byte(fixtureQueues)), &testLink{}, auth.Caller{User: "ana"}
	submit := func(queue, key string, stages ...api.Stage) (launches []*nodepb.Launch) {
		_, err := state.Submit(machine.Submission{Caller: ana, Key: key, Job: &api.Job{Queue: queue, Priority: "HIGH", Stages: stages}})
		state.Place()
		effects := state.Take()
		check(t, errors.Join(err, disk.Commit(&effects.Batch)))
		for _, dispatch := range effects.Commands {
			launches = append(launches, dispatch.Command.Launch...)
		}
		return launches
	}
	end := func(launch *nodepb.Launch, code int32) {
		state.Beat(link, &nodepb.Beat{Report: &nodepb.Report{Exits: []*nodepb.Exit{{Id: launch.Id, Code: code, StderrTail: []byte("tail"), Message: strings.Repeat("bulky ", 200)}}}})
		check(t, disk.Commit(&state.Take().Batch))
	}
	state.Register(link, &nodepb.Beat{Registration: &nodepb.Registration{Id: "worker:8042", Host: "worker", Rack: "/r1", MemoryMb: 16384, Vcores: 8}})
	work := api.Command{"work", "hard"}
	end(submit("etl", "", api.Stage{Command: work})[0], 0)
	end(submit("etl", "", api.Stage{Command: work})[0], 3)
	first := submit("etl", "once", api.Stage{Name: "map", Command: work, Tasks: new(3)}, api.Stage{Name: "reduce", Command: work, After: []string{"map"}})
	check(t, disk.Prune(time.Time{}, 1))
	end(first[0], 0)
	submit("adhoc", "", api.Stage{Command: work})
	secrets, err := auth.NewSecrets()
	check(t, errors.Join(err, disk.Commit(&store.Batch{Setup: store.Setup{Secrets: secrets, QueueFile: &store.QueueFile{Class: "fair", Path: "/etc/heddle/queues.yaml", Content: []byte(fixtureQueues)},
		Tokens: []store.Token{{Token: api.Token{ID: "abcdefghij", Role: api.RoleUser, User: "ana", Groups: []string{"ml"}}}}}}), disk.Close()))

	content, err := os.ReadFile(filepath.Join(dir, "heddle.db"))
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, packErr := compressor.Write(content)
	check(t, errors.Join(err, packErr, compressor.Close(), os.WriteFile(filepath.Join("testdata", name), packed.Bytes(), 0o644)))
}

func openFixture(t *testing.T, path string) *store.Store {
	packed, err := os.ReadFile(path)
	check(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	content, err := io.ReadAll(unpacker)
	dir := t.TempDir()
	check(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "heddle.db"), content, 0o600)))
	disk, err := store.Open(dir, time.Now())
	check(t, err)
	t.Cleanup(func() { check(t, disk.Close()) })
	return disk
}

func TestAStoreOfEachFormatOpensWhole(t *testing.T) {
	if *fixtureToWrite != "" {
		writeFixture(t, *fixtureToWrite)
	}
	for _, name := range []string{"format-1", "format-2", "format-3"} {
		t.Run(name, func(t *testing.T) { checkFixture(t, openFixture(t, "testdata/"+name+".db.gz")) })
	}
}

func checkFixture(t *testing.T, disk *store.Store) {
	setup, err := disk.Setup()
	check(t, err)
	state := recoverFixture(t, disk, setup.QueueFile.Content)
	history, err := disk.History(&api.AppFilter{Limit: 10})
	check(t, err)
	var got []string
	for _, app := range append(state.Apps(&api.AppFilter{Limit: 10}), history...) {
		spec, err := disk.Spec(app.ID.Seq)
		check(t, err)
		got = append(got, fmt.Sprint(app.ID, " ", app.User, " ", app.Queue, " ", app.Priority, " ", app.State, " ", app.Tasks, " ", spec.Job.Stages[0].Command))
		_, err = disk.Runs(app.ID.Seq, 0, func(run *storepb.Run) {
			got = append(got, fmt.Sprintf("  %d %s %s %d %q", run.Task, run.State, run.Node, run.ExitCode, run.StderrTail))
		})
		check(t, err)
	}
	authority, authorityErr := auth.NewAuthority(setup.Secrets)
	holder, tokenErr := NewTokens(authority, setup.Tokens).Identify("Bearer " + authority.Secret("abcdefghij"))
	repeated, repeatErr := state.Submit(machine.Submission{Caller: holder, Key: "once"})
	check(t, errors.Join(authorityErr, tokenErr, repeatErr))
	node := state.Nodes()[0]
	got = append(got, fmt.Sprint(holder.Identity(), " ", repeated.Seq, " ", state.IssueID().Seq, " ", state.Audit()), fmt.Sprint(node.ID, " ", node.Rack, " ", node.Used, " of ", node.Capacity))

	if diff := cmp.Diff([]string{
		"application_1798761600000_0004 ana root.adhoc 1 ACCEPTED {1 1 0 0 0 0 0} [work hard]",
		"application_1798761600000_0003 ana root.etl 1 RUNNING {4 1 2 1 0 0 0} [work hard]",
		`  0 RUNNING worker:8042 0 ""`, `  1 RUNNING worker:8042 0 ""`, `  2 RUNNING worker:8042 0 ""`, `  0 SUCCEEDED worker:8042 0 "tail"`,
		"application_1798761600000_0002 ana root.etl 1 FAILED {1 0 0 0 1 0 0} [work hard]",
		`  0 RUNNING worker:8042 0 ""`, `  0 FAILED worker:8042 3 "tail"`,
		"{ana [ml] user} 3 5 {2 2 []}",
		"worker:8042 /r1 4 GiB, 2 vcores of 16 GiB, 8 vcores",
	}, got); diff != "" {
		t.Error(diff)
	}
}
