package rm

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/store/storepb"
)

type taskID struct{ stage, task uint32 }

func compareTasks(a, b taskID) int {
	return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.task, b.task))
}

// harvested is the archive of one task's last run.
type harvested struct {
	hash      string
	succeeded bool
}

// harvest finds the archives of an application's tasks, with those that a rerun took over from earlier ones.
func (m *Manager) harvest(ctx context.Context, app api.App) (map[taskID]harvested, error) {
	found := map[taskID]harvested{}
	if !app.RerunOf.IsZero() {
		spec, err := m.store.Spec(app.ID.Seq)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(spec.Reused, func(spans []span) bool { return len(spans) > 0 }) {
			earlier, err := m.App(ctx, app.RerunOf)
			if err == nil {
				found, err = m.harvest(ctx, earlier)
			}
			if err != nil {
				return nil, err
			}
			maps.DeleteFunc(found, func(id taskID, _ harvested) bool { return !covers(spec.Reused[id.stage], id.task) })
		}
	}
	_, err := m.Records(app.ID, 0, func(run *storepb.Run) {
		if id := (taskID{run.Stage, run.Task}); run.Outputs != "" {
			found[id] = harvested{run.Outputs, run.State == storepb.Run_SUCCEEDED}
		} else if run.State == storepb.Run_SUCCEEDED {
			delete(found, id)
		}
	})
	return found, err
}

// Outputs is the files of many tasks, ready to be written as one archive.
type Outputs struct {
	manager *Manager
	app     api.App
	tasks   []taskID
	found   map[taskID]harvested
	// claims counts the tasks that made a file of each name, and dirs lists the directories that any made.
	claims map[string]int
	dirs   map[string]bool
}

// Outputs checks that the caller may have an application's outputs, and that they are all still there.
func (m *Manager) Outputs(ctx context.Context, caller auth.Caller, id api.AppID, filter api.OutputFilter) (*Outputs, error) {
	app, err := m.Authorize(ctx, caller, "get the outputs of", id)
	if err != nil {
		return nil, err
	}
	for _, name := range filter.Stages {
		if _, err := app.StageIndex(name); err != nil {
			return nil, err
		}
	}
	o := &Outputs{manager: m, app: app, claims: map[string]int{}, dirs: map[string]bool{}}
	if o.found, err = m.harvest(ctx, app); err != nil {
		return nil, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(o.found), compareTasks) {
		if filter.OnlySucceeded && !o.found[id].succeeded || len(filter.Stages) > 0 && !slices.Contains(filter.Stages, app.Stages[id.stage].Name) {
			continue
		}
		o.tasks = append(o.tasks, id)
		err := o.eachFile(id, func(header *tar.Header, _ io.Reader) error {
			o.claims[header.Name]++
			for dir := path.Dir(header.Name); dir != "." && dir != "/" && !o.dirs[dir]; dir = path.Dir(dir) {
				o.dirs[dir] = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *Outputs) eachFile(id taskID, visit func(*tar.Header, io.Reader) error) error {
	file, err := o.manager.config.Blobs.Get(o.app.User, o.found[id].hash)
	if err != nil {
		return err
	}
	defer file.Close()
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

// nameFor keeps a name that only one task has. Otherwise it puts the stage and task before the
// suffix, so that counts.txt becomes counts.map-3.txt, and the pattern counts*.txt finds either.
func (o *Outputs) nameFor(name string, id taskID) string {
	if o.claims[name] == 1 && !o.dirs[name] {
		return name
	}
	dir, base := path.Split(name)
	cut := len(base)
	if dot := strings.LastIndexByte(strings.Replace(base, ".tar.", ".tar_", 1), '.'); dot > 0 {
		cut = dot
	}
	tag := fmt.Sprintf(".%s-%d", cmp.Or(o.app.Stages[id.stage].Name, "task"), id.task)
	for clashes := 0; ; clashes++ {
		if name = dir + base[:cut] + tag + strings.Repeat("_", clashes) + base[cut:]; o.claims[name] == 0 && !o.dirs[name] {
			o.claims[name] = -1
			return name
		}
	}
}

// Archive writes the files as a tar stream.
func (o *Outputs) Archive(w io.Writer) error {
	merged := tar.NewWriter(w)
	for _, id := range o.tasks {
		err := o.eachFile(id, func(header *tar.Header, content io.Reader) error {
			if err := merged.WriteHeader(&tar.Header{Name: o.nameFor(header.Name, id), Size: header.Size, Mode: header.Mode, ModTime: header.ModTime}); err != nil {
				return err
			}
			_, err := io.Copy(merged, content)
			return err
		})
		if err != nil {
			return err
		}
	}
	return merged.Close()
}
