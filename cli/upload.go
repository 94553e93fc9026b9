package cli

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/archive"
)

// parcel is a job's local files, read and waiting to be uploaded. Nothing is sent unless all of them can be.
type parcel struct {
	// base is the directory that relative paths start at.
	base    string
	bytes   int
	pending map[*api.File][]byte
	// largest names the biggest file, which is the likeliest to be there by mistake.
	largest      string
	largestBytes int64
	// shipped and repositories are the files that were packed from directories, and the .git that were left out.
	shipped      map[string]bool
	repositories []string
}

func newParcel(base string) *parcel {
	return &parcel{base: base, pending: map[*api.File][]byte{}, shipped: map[string]bool{}}
}

// unsent stands for the hash of a file until it is uploaded, so that the job can be checked first.
var unsent = strings.Repeat("0", 64)

// admit refuses a file that would take the job over its limit, with the bytes of an unfinished archive.
func (p *parcel) admit(name string, size int64, packed int) error {
	if size > p.largestBytes {
		p.largest, p.largestBytes = name, size
	}
	if int64(p.bytes+packed)+size > api.MaxUploadBytes {
		return fmt.Errorf("a job may upload %d MiB, and its files come to more; the largest so far is %s (%s). Name large files by a file:// or http:// URL, or list them in .gitignore",
			api.MaxUploadBytes>>20, p.largest, api.Memory(p.largestBytes>>20))
	}
	return nil
}

func (p *parcel) add(file *api.File, content []byte) {
	file.Source, file.Upload = "", unsent
	p.pending[file], p.bytes = content, p.bytes+len(content)
}

func (p *parcel) locate(source string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(source, "~/") {
		return filepath.Join(home, source[2:])
	} else if filepath.IsAbs(source) || source == "-" {
		return source
	}
	return filepath.Join(p.base, source)
}

// gather reads every local file that a job names.
func (p *parcel) gather(job *api.Job) error {
	lists := [][]api.File{job.Files}
	for i := range job.Stages {
		stage := &job.Stages[i]
		if lists = append(lists, stage.Files); stage.Each != nil && stage.Each.Upload == "" {
			if err := p.gatherItems(stage); err != nil {
				return err
			}
		}
	}
	for _, files := range lists {
		for i := range files {
			if file := &files[i]; file.Source != "" && !api.IsURL(file.Source) {
				if err := p.gatherFile(file); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// gatherFile keeps a path below the base as it is, and of any other only the last part.
func (p *parcel) gatherFile(file *api.File) error {
	source := p.locate(file.Source)
	if name := filepath.Clean(file.Source); file.Name == "" && filepath.IsLocal(name) && !strings.HasPrefix(name, "~") {
		file.Name = filepath.ToSlash(name)
	} else if file.Name == "" {
		file.Name = filepath.Base(source)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		content, err := p.pack(source, file.Name == ".")
		file.Name, file.Unpack = file.Name+".tar", nil
		p.add(file, content)
		return err
	}
	if err := p.admit(source, info.Size(), 0); err != nil {
		return err
	}
	content, err := os.ReadFile(source)
	file.Executable = file.Executable || info.Mode()&0o111 != 0
	p.add(file, content)
	return err
}

// pack archives a directory. The whole of the base leaves out .git and what .gitignore lists.
func (p *parcel) pack(dir string, honourIgnores bool) ([]byte, error) {
	var packed bytes.Buffer
	var ignores []gitignore.Pattern
	stream, tree := tar.NewWriter(&packed), os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		parts := strings.Split(name, "/")
		switch {
		case err != nil:
			return err
		case honourIgnores && name != "." && (entry.Name() == ".git" || gitignore.NewMatcher(ignores).Match(parts, entry.IsDir())):
			if entry.Name() == ".git" {
				p.repositories = append(p.repositories, name)
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			ignores = append(ignores, readIgnores(tree, name)...)
			return stream.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o755})
		}
		if target, err := fs.ReadLink(tree, name); err == nil && !path.IsAbs(target) && fs.ValidPath(path.Join(path.Dir(name), target)) {
			return stream.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target})
		}
		// A link that leads out of the directory is sent as the file that it leads to.
		info, _ := fs.Stat(tree, name)
		if info == nil || !info.Mode().IsRegular() {
			notef("leaving out %s, which is not a file that can be sent", filepath.Join(dir, name))
			return nil
		}
		if err := p.admit(filepath.Join(dir, name), info.Size(), packed.Len()); err != nil {
			return err
		}
		p.shipped[name] = true
		return archive.AddFile(stream, tree, name)
	})
	err = cmp.Or(err, stream.Close())
	return packed.Bytes(), err
}

func readIgnores(tree fs.FS, dir string) (patterns []gitignore.Pattern) {
	text, _ := fs.ReadFile(tree, path.Join(dir, ".gitignore")) // most directories have none
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

// gatherItems makes a task of each line that is not blank.
func (p *parcel) gatherItems(stage *api.Stage) error {
	source, input := p.locate(stage.Each.Source), io.ReadCloser(os.Stdin)
	if stage.Tasks != nil {
		return errors.New("a stage with a list of items has a task for each line, and takes no number of tasks")
	} else if source != "-" {
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		input = file
	}
	defer input.Close()
	text, err := io.ReadAll(io.LimitReader(api.Text(input), api.MaxUploadBytes+1))
	if err = cmp.Or(err, p.admit(source, int64(len(text)), 0)); err != nil {
		return err
	}
	var items []byte
	count, number := 0, 0
	for line := range bytes.Lines(bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))) {
		line = bytes.TrimRight(line, " \n")
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 || len(line) > api.MaxArgumentBytes/2 {
			return fmt.Errorf("%s:%d: the line is not UTF-8 text of at most %d KiB; save the file as UTF-8", source, number, api.MaxArgumentBytes>>11)
		} else if len(bytes.TrimSpace(line)) > 0 {
			items, count = append(append(items, line...), '\n'), count+1
		}
	}
	if count == 0 {
		return fmt.Errorf("%s has no lines to make tasks of", source)
	}
	stage.Tasks, stage.Each.Name = &count, "items"
	p.add(stage.Each, items)
	return nil
}

func (p *parcel) send(ctx context.Context, s *session) (err error) {
	for file, content := range p.pending {
		if file.Upload, err = s.Upload(ctx, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}
