package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// filesIn maps the path of each file below a directory to its content.
func filesIn(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = readFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

func tarball(t testing.TB, entries ...tar.Header) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	stream := tar.NewWriter(compressor)
	for _, header := range entries {
		if header.Mode = 0o644; header.Linkname == "" {
			header.Size = int64(len(header.Name))
		}
		check(t, stream.WriteHeader(&header))
		_, err := stream.Write([]byte(header.Name)[:header.Size])
		check(t, err)
	}
	check(t, errors.Join(stream.Close(), compressor.Close()))
	return packed.String()
}

func TestLocalFilesFoldersAndArchivesReachEveryNode(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	var zipped bytes.Buffer
	writer := zip.NewWriter(&zipped)
	check(t, errors.Join(writer.AddFS(fstest.MapFS{"in/zip": {Data: []byte("zipped ")}}), writer.Close()))
	writeFile(t, c.path("b.zip"), zipped.String())
	writeFile(t, c.path("a.tar.gz"), tarball(t, tar.Header{Name: "tarred"}))
	writeFile(t, c.path("lib/deep/x"), "folder ")
	writeFile(t, c.path("shared"), "by-url ")
	writeFile(t, c.path("show"), "#!/bin/sh\necho $(cat lib/deep/x b/in/zip alias a/tarred) ${HEDDLE_NODE%:*}\n"+
		"echo spoilt > lib/deep/x; true")
	spec := c.specFile("files: [show, lib, a.tar.gz, b.zip, 'file://DIR/shared#alias']\nstages: [{command: ./show, tasks: 2}]")
	for range 2 {
		equal(t, "what the tasks read", sortedLines(c.heddle("submit", spec).expect(t, 0).stdout),
			[]string{"folder zipped by-url tarred east", "folder zipped by-url tarred west"})
	}
	writeFile(t, c.path("shared"), "changed ")
	contains(t, c.heddle("submit", spec).expect(t, 0).stdout, "changed tarred east", "changed tarred west")

	check(t, os.Truncate(c.path("lib/deep/x"), api.MaxUploadBytes+1))
	contains(t, c.heddle("submit", spec).expect(t, 1).stderr, "may upload 64 MiB", "lib/deep/x", "URL")
}

func TestEachNodeDownloadsAURLOnceUntilItChanges(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	var version, downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tag := fmt.Sprintf(`"%d"`, version.Load())
		if r.URL.Path != "/data" {
			http.NotFound(w, r)
			return
		} else if r.Method == http.MethodGet && r.Header.Get("If-None-Match") != tag {
			downloads.Add(1)
		}
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(tag))
	}))
	defer server.Close()
	const spec = "files: ['%s']\nstages: [{command: [cat, data], tasks: 12}]"
	for _, want := range []struct{ version, downloads int32 }{{0, 2}, {0, 2}, {1, 4}} {
		version.Store(want.version)
		output := c.heddle("submit", c.specFile(fmt.Sprintf(spec, server.URL+"/data"))).expect(t, 0).stdout
		equal(t, "tasks that read this version", strings.Count(output, fmt.Sprintf(`"%d"`, want.version)), 12)
		equal(t, "downloads", downloads.Load(), want.downloads)
	}
	contains(t, c.awaitEnd(c.submit(fmt.Sprintf(spec, server.URL+"/gone")), api.StateFailed).Diagnostics, "fetching gone", "404")
	contains(t, c.awaitEnd(c.submit(fmt.Sprintf(spec, c.url+"/api/v1/apps")), api.StateFailed).Diagnostics, "403")
}

func TestOutputsComeBackAndFeedLaterStages(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	id := c.submit(`
stages:
  - name: map
    tasks: 2
    command: mkdir plots; echo $HEDDLE_TASK_INDEX | tee counts.txt > plots/$HEDDLE_TASK_INDEX.png; echo kept > scratch
    outputs: [counts.txt, 'plots/*.png']
  - {name: reduce, after: map, command: 'cat counts*.txt plots/* > total; exit 2', outputs: total}`)
	c.awaitEnd(id, api.StateFailed)
	want := map[string]string{"counts.map-0.txt": "0\n", "counts.map-1.txt": "1\n", "plots/0.png": "0\n", "plots/1.png": "1\n", "total": "0\n1\n0\n1\n"}
	c.restartRM()
	c.heddle("get", "1", "-o", "out").expect(t, 0)
	equal(t, "outputs", filesIn(t, c.path("out")), want)

	writeFile(t, c.path("out/total"), "mine")
	c.heddle("get", "1", "-o", "out").expect(t, 0)
	equal(t, "a local file", readFile(c.path("out/total")), "mine")
	equal(t, "files", len(filesIn(t, c.path("out"))), len(want)+1)

	runs := c.runs(id)
	if runs[0].Node == runs[1].Node {
		t.Errorf("both map tasks ran on %s", runs[0].Node)
	}
	equal(t, "what stayed on the node", readFile(runs[0].Kept+"/scratch"), "kept\n")
	contains(t, c.heddle("status", "1").stdout, "Files left on nodes", runs[1].Kept)
}

func TestUploadShipsTheDirectoryAndBringsBackWhatIsNew(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	files := map[string]string{".gitignore": "*.env\n", "secret.env": "x", "src/go.sh": "#!/bin/sh\nls -A; echo $HEDDLE_TASK_INDEX > src/made-$HEDDLE_TASK_INDEX"}
	for name, content := range files {
		writeFile(t, c.path("project/"+name), content)
	}
	command := c.command("heddle", "run", "--upload", "-n", "2", "src/go.sh")
	command.Dir = c.path("project")
	equal(t, "what the tasks saw", sortedLines(run(t, command).expect(t, 0).stdout), []string{".gitignore", ".gitignore", "src", "src"})
	files["src/made-0"], files["src/made-1"] = "0\n", "1\n"
	equal(t, "the directory", filesIn(t, c.path("project")), files)

	writeFile(t, c.path("project/.git/HEAD"), "mine")
	command = c.command("heddle", "run", "--upload", "sh", "-c", `mkdir .git; echo new | tee .git/HEAD .git/more secret.env src/made-0 "$(printf 'caf\351')"`)
	command.Dir = c.path("project")
	run(t, command).expect(t, 0)
	files[".git/HEAD"], files["secret.env.from-2"], files["src/made-0"] = "mine", "new\n", "new\n"
	equal(t, "the directory", filesIn(t, c.path("project")), files)
	contains(t, c.heddle("status", "2").stdout, "UTF-8 name")
	contains(t, c.awaitEnd(c.submit("stages: [{command: 'true', workdir: /no/such}]"), api.StateFailed).Diagnostics, "--upload")
}

func TestNothingReachesOutsideAContainer(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	writeFile(t, c.path("outside/secret"), "secret")
	for name, entries := range map[string][]tar.Header{
		"dots": {{Name: strings.Repeat("../", 20) + c.path("outside/planted")}},
		"link": {{Name: "door", Typeflag: tar.TypeSymlink, Linkname: c.path("outside")}, {Name: "door/planted"}},
		"hard": {{Name: "copy", Typeflag: tar.TypeLink, Linkname: c.path("outside/secret")}},
	} {
		writeFile(t, c.path(name+".tgz"), tarball(t, entries...))
		contains(t, c.awaitEnd(c.submit("files: ["+name+".tgz]\nstages: [{command: 'true'}]"), api.StateFailed).Diagnostics, name)
	}
	equal(t, "the directory outside", filesIn(t, c.path("outside")), map[string]string{"secret": "secret"})

	id := c.submit("stages: [{command: 'ln -s DIR/outside/secret a; ln -s DIR/outside b; mkfifo c; echo own > d', outputs: [a, 'b/*', c, d]}]")
	c.awaitApp(id, "ends", func(app api.App) bool { return app.State.Ended() })
	c.heddle("get", id.String(), "-o", "out")
	equal(t, "outputs", filesIn(t, c.path("out")), map[string]string{"d": "own\n"})
}

func TestUsersCannotReachEachOthersFiles(t *testing.T) {
	t.Parallel()
	c, east, _ := twoNodes(t)
	heddle := func(account string, args ...string) result {
		return run(t, as(t, account, c.command("heddle", args...)))
	}
	writeFile(t, c.path("input"), "private-input")
	heddle("daemon", "submit", c.specFile("files: [input]\nstages: [{command: 'echo private-log; echo private-output | tee kept > out', outputs: out, exclude: west}]")).expect(t, 0)
	kept := c.runs(api.AppID{Seq: 1})[0].Kept
	equal(t, "what the owner reads", heddle("daemon", "run", "cat", kept+"/kept").expect(t, 0).stdout, "private-output\n")

	snoop := heddle("nobody", "run", "sh", "-c", fmt.Sprintf("cat %s/kept %[1]s/../stdout*; grep -r private- %s %s/rm; true", kept, east.dir, c.dir))
	equal(t, "what another user reads", snoop.expect(t, 0).stdout, "")
	for _, command := range []string{"logs", "get", "rerun"} {
		contains(t, heddle("nobody", command, "1").expect(t, 1).stderr, "may ")
	}
	check(t, os.Chmod(c.path("input"), 0o600))
	stolen := heddle("nobody", "submit", c.specFile("files: ['file://DIR/input']\nstages: [{command: cat input}]"))
	contains(t, stolen.expect(t, 126).stderr, "permission denied")
}

func TestUploadsAreUnderAQuota(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "", "rm.user-quota=1MiB")
	writeFile(t, c.path("big"), strings.Repeat("x", 2<<20))
	contains(t, c.heddle("submit", c.specFile("files: [big]\nstages: [{command: 'true'}]")).expect(t, 1).stderr, "rm.user-quota")
}
