package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// commitEnded stores applications that ended at the second of their number.
func commitEnded(t *testing.T, s *Store, from, to uint32) {
	batch := &Batch{}
	for seq := from; seq < to; seq++ {
		batch.Apps = append(batch.Apps, App{App: api.App{ID: api.AppID{Cluster: 1, Seq: seq}, State: api.StateFinished, Finished: time.Unix(int64(seq), 0)}})
		batch.Specs = append(batch.Specs, Spec{App: seq, Job: &api.Job{Name: strings.Repeat("x", 300)}})
		for index := range uint64(10) {
			batch.Runs = append(batch.Runs, &storepb.Run{App: seq, Index: index, Node: "some-node:8042", StderrTail: make([]byte, seq%2*smallBytes/10)})
		}
	}
	check(t, s.Commit(batch))
}

func TestTheFileStopsGrowingUnderSteadyLoad(t *testing.T) {
	const kept, perRound, rounds = 500, 100, 240
	dir := t.TempDir()
	s := mustOpen(t, dir)
	var sizes []int64
	for round := range uint32(rounds) {
		commitEnded(t, s, 1+round*perRound, 1+(round+1)*perRound)
		check(t, s.Prune(time.Time{}, kept))
		check(t, s.db.View(func(tx *bolt.Tx) error { sizes = append(sizes, tx.Size()); return nil }))
	}
	if early, late := sizes[rounds/2], sizes[rounds-1]; late > early*3/2 {
		t.Errorf("the store grew from %d to %d bytes", early, late)
	}
	const last = rounds * perRound
	check(t, s.Prune(time.Unix(last-9, 0), kept))
	check(t, s.Close())
	s = mustOpen(t, dir)
	defer s.Close()
	apps, err := s.History(&api.AppFilter{Limit: api.MaxPage})
	check(t, err)
	oldestKept, _ := s.Runs(last-9, 0, func(*storepb.Run) {})
	newestGone, _ := s.Runs(last-10, 0, func(*storepb.Run) {})
	if len(apps) != 10 || oldestKept != 10 || newestGone != 0 {
		t.Errorf("%d applications are left; the oldest has %d records, and the one before it %d", len(apps), oldestKept, newestGone)
	}
}

func TestADamagedStoreIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	s, path := mustOpen(t, dir), filepath.Join(dir, "heddle.db")
	commitEnded(t, s, 1, 200)
	check(t, s.Close())
	whole, err := os.ReadFile(path)
	check(t, err)
	page := os.Getpagesize()
	for name, content := range map[string][]byte{
		"empty":       {},
		"text":        []byte("this is no store"),
		"cut short":   whole[:3*page],
		"zeroed":      make([]byte, len(whole)),
		"one header":  append(make([]byte, page), whole[page:]...),
		"overwritten": append(bytes.Clone(whole[:2*page]), bytes.Repeat([]byte{0xa5}, len(whole)-2*page)...),
	} {
		path := filepath.Join(t.TempDir(), "heddle.db")
		check(t, os.WriteFile(path, content, 0o600))
		if _, err := Open(filepath.Dir(path), time.Now()); err == nil || !strings.Contains(err.Error(), path+": it is damaged") {
			t.Errorf("%s: got %v", name, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestDamagedHistoryIsNotBackedUp(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	defer s.Close()
	commitEnded(t, s, 1, 10)
	check(t, s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(historyBucket).Put(appKey(3), make([]byte, 50)) }))
	if _, err := s.Backup(time.Now()); err == nil || !strings.Contains(err.Error(), "heddle.db: it is damaged") {
		t.Errorf("got %v", err)
	}
}
