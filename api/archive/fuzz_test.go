package archive

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each line of the input is an entry: a name, and for a link its target. Mutated tar bytes would only fail their checksums.
func FuzzEntries(f *testing.F) {
	f.Add("a/b\nc a/b\nd/e ../a")
	f.Add("up ..\nup/planted")
	f.Add("a .\nb a/..\n../x")
	f.Fuzz(func(t *testing.T, entries string) {
		outer := t.TempDir()
		inner := filepath.Join(outer, "inner")
		_ = os.Mkdir(inner, 0o700)
		root, err := os.OpenRoot(inner)
		if err != nil {
			t.Fatal(err)
		}
		defer root.Close()
		var packed bytes.Buffer
		var links []string
		stream := tar.NewWriter(&packed)
		for line := range strings.SplitSeq(entries, "\n") {
			header := &tar.Header{}
			if header.Name, header.Linkname, _ = strings.Cut(line, " "); header.Linkname != "" {
				header.Typeflag, links = tar.TypeSymlink, append(links, header.Name)
			}
			_ = stream.WriteHeader(header) // what tar cannot hold is left out
		}
		err = (&Unpacker{Root: root}).Tar(&packed)
		if beside, _ := os.ReadDir(outer); len(beside) != 1 {
			t.Fatalf("something was written outside: %v", beside)
		}
		for _, name := range links {
			if _, absent := root.Lstat(name); err != nil || absent != nil {
				continue
			} else if target, broken := filepath.EvalSymlinks(filepath.Join(inner, name)); broken == nil && !strings.HasPrefix(target, inner) {
				t.Fatalf("%s was accepted, and leads to %s", name, target)
			}
		}
	})
}
