package files

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/heddle-rm/heddle/api/archive"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/keeper"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// harvest is an ended container's directory, sorted into what it was given, its outputs, and the rest.
type harvest struct {
	root    *os.Root
	given   manifest
	outputs map[string]bool
	// unmatched lists the patterns that named nothing, and refused the matches that are not plain files inside the directory.
	unmatched, refused []string
}

// Collect stores a container's outputs on the ResourceManager, and completes its exit.
// The cleanup that it returns is for when that exit is stored: it removes what need not be kept.
func (s *Service) Collect(ctx context.Context, dossier *keeperpb.Dossier, exit *nodepb.Exit) (cleanup func(), err error) {
	h := &harvest{outputs: map[string]bool{}}
	if text, err := os.ReadFile(s.manifestPath(dossier)); err == nil {
		_ = json.Unmarshal(text, &h.given) // without it, more is kept and brought back
	}
	dir, fresh := s.layout.Workdir(dossier), dossier.Workdir == ""
	patterns := dossier.Outputs
	if exit.Ending == nodepb.Ending_LOST || exit.Ending == nodepb.Ending_PREEMPTED {
		patterns = nil // the task runs again
	}
	err = h.within(dossier, dir, func() error {
		if err := h.find(patterns); err != nil {
			return err
		}
		if fresh && !h.leftAnything() {
			exit.Kept = ""
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		h.unmatched, err = patterns, nil // the keeper removes an empty directory
	}
	if err == nil && len(h.outputs) > 0 {
		exit.Outputs, err = s.upload(ctx, dossier, dir, h)
	}
	if err != nil {
		if fresh {
			exit.Kept = dir
		}
		return nil, err
	}
	h.remark(exit)
	if !fresh {
		return nil, nil
	}
	return func() {
		_ = h.within(dossier, dir, h.prune) // retention takes what is left
		_, _, _ = os.Remove(dir), os.Remove(s.manifestPath(dossier)), os.Remove(path.Dir(dir))
	}, nil
}

func (h *harvest) within(dossier *keeperpb.Dossier, dir string, work func() error) error {
	return as(dossier.Account, func() (err error) {
		if h.root, err = os.OpenRoot(dir); err != nil {
			return err
		}
		defer h.root.Close()
		return work()
	})
}

// find takes a directory that a pattern names with all that is in it.
func (h *harvest) find(patterns []string) error {
	for _, pattern := range patterns {
		matched := false
		consider := func(name string, item fs.DirEntry, err error) error {
			if !utf8.ValidString(name) {
				h.refused = append(h.refused, name)
				return nil
			} else if err != nil || item.IsDir() || h.outputs[name] || name != path.Clean(pattern) && h.given.unchanged(h.root, name) {
				matched = matched || h.outputs[name]
				return err
			}
			if info, err := h.root.Stat(name); err == nil && info.Mode().IsRegular() {
				h.outputs[name], matched = true, true
			} else {
				h.refused = append(h.refused, name)
			}
			if len(h.outputs) > archive.MaxEntries {
				return fmt.Errorf("there are more than %d", archive.MaxEntries)
			}
			return nil
		}
		err := doublestar.GlobWalk(h.root.FS(), path.Clean(pattern), func(name string, item fs.DirEntry) error {
			if !item.IsDir() {
				return consider(name, item, nil)
			}
			return cmp.Or(fs.WalkDir(h.root.FS(), name, consider), fs.SkipDir)
		}, doublestar.WithNoFollow())
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		} else if !matched && pattern != "." {
			h.unmatched = append(h.unmatched, pattern)
		}
	}
	return nil
}

func (h *harvest) dispensable(name string) bool {
	return h.outputs[name] || h.given.unchanged(h.root, name)
}

func (h *harvest) leftAnything() (left bool) {
	_ = fs.WalkDir(h.root.FS(), ".", func(name string, item fs.DirEntry, err error) error {
		if left = err != nil || !item.IsDir() && !h.dispensable(name); left {
			return fs.SkipAll
		}
		return nil
	})
	return left
}

func (h *harvest) remark(exit *nodepb.Exit) {
	const named = 3
	if len(h.refused) > 0 {
		keeper.AddMessage(exit, "not brought back, as it is no plain file with a UTF-8 name inside the work directory: %s", strings.Join(h.refused[:min(named, len(h.refused))], ", "))
	}
	if len(h.unmatched) > 0 && exit.Code == 0 {
		keeper.AddMessage(exit, "it made no file for the output %s", strings.Join(h.unmatched[:min(named, len(h.unmatched))], ", "))
	}
}

func (s *Service) upload(ctx context.Context, dossier *keeperpb.Dossier, dir string, h *harvest) (string, error) {
	reader, writer := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := h.within(dossier, dir, func() error {
			stream := tar.NewWriter(writer)
			for _, name := range slices.Sorted(maps.Keys(h.outputs)) {
				if err := archive.AddFile(stream, h.root.FS(), name); err != nil {
					return err
				}
			}
			return stream.Close()
		})
		writer.CloseWithError(err)
		packed <- err
	}()
	hash, err := s.rm.UploadOutputs(ctx, dossier.Id.Value().App, reader)
	_ = reader.Close()
	if fault := <-packed; fault != nil && !errors.Is(fault, io.ErrClosedPipe) {
		return "", fault
	}
	return hash, err
}

// prune removes the files that are elsewhere too, and the directories that this empties.
func (h *harvest) prune() error {
	var dirs []string
	err := fs.WalkDir(h.root.FS(), ".", func(name string, item fs.DirEntry, err error) error {
		if err == nil && item.IsDir() {
			dirs = append(dirs, name)
		} else if err == nil && h.dispensable(name) {
			_ = h.root.Remove(name)
		}
		return err
	})
	for _, dir := range slices.Backward(dirs) {
		_ = h.root.Remove(dir) // fails unless it is empty
	}
	return err
}
