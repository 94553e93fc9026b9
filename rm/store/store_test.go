package store

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

type failer interface{ Fatal(...any) }

func check(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t failer, dir string) *Store {
	s, err := Open(dir, time.Now())
	check(t, err)
	s.db.NoSync = true
	return s
}

func TestRunsReadTheSameThroughCheckpointsAndRestarts(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		dir := t.TempDir()
		s, written := mustOpen(rt, dir), map[uint32]uint64{}
		defer func() { check(rt, s.Close()) }()
		anyApp := rapid.Uint32Range(1, 3)
		rt.Repeat(map[string]func(*rapid.T){
			"commit": func(rt *rapid.T) {
				batch := &Batch{}
				for _, app := range rapid.SliceOfN(anyApp, 1, 5).Draw(rt, "apps") {
					batch.Runs = append(batch.Runs, &storepb.Run{App: app, Index: written[app], StderrTail: make([]byte, rapid.IntRange(0, smallBytes).Draw(rt, "bytes"))})
					written[app]++
				}
				check(rt, s.Commit(batch))
			},
			"checkpoint": func(rt *rapid.T) { check(rt, s.journal.checkpoint()) },
			"a step of one, which fails in its last sync or is cut short": func(rt *rapid.T) {
				if app := anyApp.Draw(rt, "taken"); s.journal.recent[app] != nil {
					check(rt, s.db.Update(func(tx *bolt.Tx) error {
						return putPieces(tx, []uint32{app}, map[uint32]tail{app: *s.journal.recent[app]})
					}))
				}
			},
			"crash": func(rt *rapid.T) {
				check(rt, s.Close())
				s = mustOpen(rt, dir)
			},
			"": func(rt *rapid.T) {
				app := anyApp.Draw(rt, "read")
				want := rapid.Uint64Range(0, written[app]).Draw(rt, "from")
				next, err := s.Runs(app, want, func(run *storepb.Run) {
					if run.App != app || run.Index != want {
						rt.Fatalf("got %v, want index %d of app %d", run, want, app)
					}
					want++
				})
				if err != nil || next != written[app] || want != next {
					rt.Fatalf("read up to %d of %d: %v", next, written[app], err)
				}
			},
		})
	})
}

func TestHistoryPagesNewestFirst(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	defer s.Close()
	batch := &Batch{}
	for _, seq := range []uint32{2, 4, 6, 8} {
		batch.Apps = append(batch.Apps, App{App: api.App{ID: api.AppID{Cluster: 1, Seq: seq}, State: api.StateFinished}})
	}
	check(t, s.Commit(batch))
	for before, want := range map[uint32][2]uint32{0: {8, 6}, 99: {8, 6}, 8: {6, 4}, 5: {4, 2}} {
		apps, err := s.History(&api.AppFilter{Before: before, Limit: 2})
		if err != nil || len(apps) != 2 || [2]uint32{apps[0].ID.Seq, apps[1].ID.Seq} != want {
			t.Errorf("before %d: got %v, %v", before, apps, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	check(t, s.db.Update(func(tx *bolt.Tx) error { return put(tx.Bucket(metaBucket), formatKey, formatVersion+1) }))
	check(t, s.Close())
	if _, err := Open(dir, time.Now()); err == nil || !strings.Contains(err.Error(), fmt.Sprint(filepath.Join(dir, "heddle.db"), ": its format is version ", formatVersion+1)) {
		t.Errorf("got %v", err)
	}
}
