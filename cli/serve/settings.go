package serve

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"gopkg.in/yaml.v3"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/cli/serve/daemon"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/conf/markup"
)

// settingsFile is where "heddle init" records what it chose.
type settingsFile struct {
	path string
	// packaged says that it is the one that heddle-rm.service reads.
	packaged bool
	// named holds the keys that it sets already.
	named map[string]bool
}

// packagedSettings returns the settings file of the package that this program came in, if the caller may change it.
func packagedSettings() string {
	self, _ := os.Executable() // if unknown, it is in no package
	root, inPackage := strings.CutSuffix(self, "/usr/bin/heddle")
	if path := root + "/etc/heddle/rm.yaml"; inPackage && unix.Access(path, unix.W_OK) == nil {
		return path
	}
	return ""
}

// findSettings chooses the package's file, unless the caller has named other settings or data.
func findSettings(given, dataDir string, ownData bool) (*settingsFile, error) {
	file := &settingsFile{path: filepath.Join(dataDir, "heddle.yaml"), named: map[string]bool{}}
	if path := packagedSettings(); path != "" && (given == path || given == "" && !ownData) {
		file.path, file.packaged = path, true
	}
	content, err := os.ReadFile(file.path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return nil, err
	}
	notes := &markup.Notes{File: file.path}
	if top := markup.Parse(content, notes); top != nil {
		file.note(top, "")
	}
	return file, notes.Err()
}

func (f *settingsFile) note(section *markup.Element, prefix string) {
	for _, e := range section.Children {
		f.named[prefix+e.Name] = true
		f.note(e, prefix+e.Name+".")
	}
}

// settled reports whether the file has its address already, from an earlier init or from the operator.
func (f *settingsFile) settled() bool { return f.named["rm.bind"] }

// complete adds the keys that an unsettled file lacks, and leaves its text as it is.
func (f *settingsFile) complete(settings *conf.Settings, others []api.Setting) error {
	if f.settled() {
		return nil
	}
	own := settings.RM
	port := func(name string, number uint16) api.Setting {
		return api.Setting{Name: "rm." + name, Value: strconv.Itoa(int(number))}
	}
	wanted := []api.Setting{{Name: "data-dir", Value: settings.DataDir}, {Name: "rm.bind", Value: own.Bind.String()}, {Name: "rm.hosts", Value: strings.Join(own.Hosts, ",")},
		port("port", own.Port), port("node-port", own.NodePort), port("client-port", own.ClientPort), port("master-port", own.MasterPort),
		port("admin-port", own.AdminPort), port("proxy-port", own.ProxyPort), port("member-port", own.MemberPort)}
	added, section := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	for _, setting := range append(wanted, others...) {
		switch short, nests := strings.CutPrefix(setting.Name, "rm."); {
		case f.named[setting.Name] || setting.Value == "":
		case nests && !f.named["rm"]: // YAML allows no second section of that name
			section.Content = append(section.Content, scalar(short), scalar(setting.Value))
		default:
			added.Content = append(added.Content, scalar(setting.Name), scalar(setting.Value))
		}
	}
	if len(section.Content) > 0 {
		added.Content = append(added.Content, scalar("rm"), section)
	}
	out, err := os.OpenFile(f.path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = out.WriteString("\n# Written by heddle init.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return errors.Join(err, encoder.Encode(added), encoder.Close(), out.Close())
}

// scalar is quoted where YAML would read it as anything but that text or that whole number.
func scalar(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if node.ShortTag() != "!!int" {
		node.SetString(text)
	}
	return node
}

// startCommand starts the ResourceManager with these settings.
func (f *settingsFile) startCommand() string {
	if f.packaged {
		return "systemctl enable --now heddle-rm"
	}
	return "heddle-rm --config " + daemon.ShellWord(f.path)
}
