package hadoop

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/heddle-rm/heddle/api"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
	"github.com/heddle-rm/heddle/api/nodepb"
)

var archiveKinds = [][2]string{{".tar.gz", "tar.gz"}, {".tgz", "tar.gz"}, {".tar", "tar"}, {".zip", "zip"}, {".jar", "zip"}}

// Files lists a launch context's local resources, and refuses a context that no node could honour.
func Files(launch *pb.LaunchContext) (files []*nodepb.File, err error) {
	if services := launch.GetServices(); len(services) > 0 {
		return nil, api.Invalid("service_data", "Heddle's nodes have no auxiliary service %s", services[0].GetName())
	}
	for _, entry := range launch.GetResources() {
		source, kind := entry.Resource.GetUrl(), entry.Resource.GetType()
		file := &nodepb.File{Name: path.Clean(entry.GetName()), Url: (&url.URL{Scheme: "file", Path: source.GetPath()}).String(), Executable: true, Verbatim: true}
		switch {
		case cmp.Or(source.GetScheme(), "file") != "file" || kind == pb.LocalResourceType_PATTERN:
			return nil, api.Invalid("localResources", "%s is a %s at a %s:// URL; Heddle fetches only files and archives at file:// URLs", entry.GetName(), kind, source.GetScheme())
		case !fs.ValidPath(file.Name) || file.Name == ".":
			return nil, api.Invalid("localResources", "%q is not a name inside the work directory", entry.GetName())
		}
		for _, row := range archiveKinds {
			if kind == pb.LocalResourceType_ARCHIVE && strings.HasSuffix(strings.ToLower(source.GetPath()), row[0]) {
				file.Archive = row[1]
			}
		}
		files = append(files, file)
	}
	return files, nil
}
