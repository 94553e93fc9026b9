package files

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// itemLists remembers where the lines of the latest "each" files start.
type itemLists struct {
	mu     sync.Mutex
	starts map[string][]uint32
}

// Item returns the line of a stage's "each" file that is a task's.
func (s *Service) Item(ctx context.Context, dossier *keeperpb.Dossier, launch *nodepb.Launch) (item string, err error) {
	file := &nodepb.File{Upload: launch.Each}
	from, err := s.sourceOf(ctx, dossier, file)
	if err != nil {
		return "", err
	}
	e, err := s.obtain(dossier, from, file)
	if err != nil {
		return "", fmt.Errorf("fetching the list of items: %w", err)
	}
	defer s.cache.release(e, false)
	err = as(dossier.Account, func() (err error) {
		item, err = s.items.line(filepath.Join(e.dir, payload), int(launch.Task))
		return err
	})
	return item, err
}

func (l *itemLists) line(path string, number int) (string, error) {
	starts, err := l.index(path)
	if err != nil {
		return "", err
	} else if number >= len(starts)-1 {
		return "", fmt.Errorf("the list of items has only %d lines", len(starts)-1)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	line := make([]byte, starts[number+1]-starts[number])
	_, err = file.ReadAt(line, int64(starts[number]))
	return string(bytes.TrimRight(line, "\r\n")), err
}

func (l *itemLists) index(path string) ([]uint32, error) {
	const mostLists = 16
	l.mu.Lock()
	defer l.mu.Unlock()
	if starts := l.starts[path]; starts != nil {
		return starts, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	starts := []uint32{0}
	for line := range bytes.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+uint32(len(line)))
	}
	if l.starts == nil || len(l.starts) >= mostLists {
		l.starts = map[string][]uint32{}
	}
	l.starts[path] = starts
	return starts, nil
}
