package cli

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/archive"
)

// fetched is what a download did.
type fetched struct {
	Directory string   `json:"directory"`
	Files     []string `json:"files"`
	// Beside lists the files that were saved under another name, since a different file had theirs.
	Beside  []string `json:"beside,omitempty"`
	skipped int
}

// saveRule says what a download may do to local files.
type saveRule struct {
	mayReplace func(name string, local fs.FileInfo) bool
	// skips may be nil.
	skips func(name string) bool
}

func getCommand() *cobra.Command {
	var dir string
	var force bool
	var filter api.OutputFilter
	command := &cobra.Command{
		Use:   "get APP",
		Short: "Download an application's outputs",
		Long: `Download an application's outputs, those of failed tasks too.
A name that several tasks made gets the stage and task before its suffix: counts.map-3.txt.
A local file with other content is kept, and the output is saved beside it.`,
	}
	command.Flags().StringVarP(&dir, "output", "o", ".", "save the files in this `directory`")
	command.Flags().StringSliceVar(&filter.Stages, "stage", nil, "get only the outputs of these `stages`")
	command.Flags().BoolVar(&force, "force", false, "replace local files")
	return appCommand(command, func(ctx context.Context, s *session, id api.AppID) error {
		app, err := s.App(ctx, id, 0)
		if err != nil {
			return err
		}
		got, err := s.download(ctx, app.ID, filter, dir, saveRule{mayReplace: func(string, fs.FileInfo) bool { return force }})
		if err == nil && len(got.Files) == 0 {
			err = fmt.Errorf("%s has no outputs; a stage names them in 'outputs', and 'heddle status %d' shows what stayed on the nodes", app.ID, app.ID.Seq)
		}
		if err != nil {
			return err
		} else if !app.State.Ended() {
			notef("%s has not ended, so more may come", app.ID)
		}
		if s.asJSON {
			return PrintJSON(got)
		}
		for _, name := range got.Files {
			fmt.Println(Plain(filepath.Join(dir, name)))
		}
		return nil
	})
}

// bringBack puts what a job created in the current directory. It replaces only files that the
// job was given and that have not changed here since, and leaves alone the repositories that are here.
func (s *session) bringBack(ctx context.Context, app api.App, given *parcel, sent time.Time) error {
	var got fetched
	rule := saveRule{
		mayReplace: func(name string, local fs.FileInfo) bool { return given.shipped[name] && local.ModTime().Before(sent) },
		skips: func(name string) bool {
			return slices.ContainsFunc(given.repositories, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
		},
	}
	err := persist(ctx, func() (err error) {
		got, err = s.download(ctx, app.ID, api.OutputFilter{}, ".", rule)
		return err
	})
	if err == nil && len(got.Files) > 0 {
		notef("brought back %s", api.Count(len(got.Files), "file"))
	}
	if got.skipped > 0 {
		notef("left .git as it is; 'heddle get %d -o DIR' fetches the %s that the job wrote there", app.ID.Seq, api.Count(got.skipped, "file"))
	}
	return err
}

func (s *session) download(ctx context.Context, id api.AppID, filter api.OutputFilter, dir string, rule saveRule) (fetched, error) {
	got := fetched{Directory: dir}
	stream, err := s.Outputs(ctx, id, filter)
	if err != nil {
		return got, err
	}
	defer stream.Close()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return got, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return got, err
	}
	defer root.Close()
	for files := tar.NewReader(stream); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return got, nil
		} else if err != nil {
			return got, err
		}
		if rule.skips != nil && rule.skips(header.Name) {
			got.skipped++
			continue
		}
		name, err := save(root, header, files, id, rule)
		if err != nil {
			return got, err
		}
		if got.Files = append(got.Files, name); name != header.Name {
			got.Beside = append(got.Beside, name)
			notef("%s is here with other content, so the output is saved as %s", header.Name, name)
		}
	}
}

// save gives a file its name only once it is whole.
func save(root *os.Root, header *tar.Header, content io.Reader, id api.AppID, rule saveRule) (name string, err error) {
	unfinished, sum := *header, sha256.New()
	unfinished.Name, unfinished.Typeflag = path.Join(path.Dir(header.Name), ".heddle-"+rand.Text()), tar.TypeReg
	defer root.Remove(unfinished.Name) //nolint:errcheck // it is gone unless something failed
	if err := (&archive.Unpacker{Root: root, MaxBytes: math.MaxInt64}).Entry(&unfinished, io.TeeReader(content, sum)); err != nil {
		return "", err
	}
	for name = header.Name; ; name += fmt.Sprintf(".from-%d", id.Seq) {
		local, err := root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !local.IsDir() && (rule.mayReplace(name, local) && name == header.Name || hasContent(root, name, sum.Sum(nil))) {
			return name, cmp.Or(root.Chtimes(unfinished.Name, time.Time{}, time.Now()), root.Rename(unfinished.Name, name))
		} else if err != nil {
			return "", err
		}
	}
}

func hasContent(root *os.Root, name string, want []byte) bool {
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return err == nil && bytes.Equal(sum.Sum(nil), want)
}
