package conf

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
)

// Sources says where settings come from. From weakest to strongest: the built-in
// defaults, Defaults, File, HEDDLE_* variables, and Set.
type Sources struct {
	// Defaults and Set hold "key=value".
	Defaults []string
	File     string
	Set      []string
}

var envSpelling = strings.NewReplacer(".", "_", "-", "_")

// EnvName is the variable that sets a key.
func EnvName(key string) string { return "HEDDLE_" + strings.ToUpper(envSpelling.Replace(key)) }

// loader layers the sources in viper, and remembers where each value came from.
type loader struct {
	values  *viper.Viper
	keys    []Key
	origins map[string]string
}

// Load reads the settings. An error names the key and where it was set.
func Load(sources Sources) (*Settings, error) {
	settings := &Settings{}
	l := &loader{values: viper.New(), keys: settings.Keys(), origins: map[string]string{}}
	for _, key := range l.keys {
		l.values.SetDefault(key.Name, key.Default)
		l.values.MustBindEnv(key.Name, EnvName(key.Name))
	}
	for _, pair := range sources.Defaults {
		key, value, _ := strings.Cut(pair, "=")
		l.values.SetDefault(key, value)
	}
	if sources.File != "" {
		if err := l.readFile(sources.File); err != nil {
			return nil, err
		}
	}
	for _, key := range l.keys {
		if os.Getenv(EnvName(key.Name)) != "" {
			l.origins[key.Name] = EnvName(key.Name)
		}
	}
	for _, pair := range sources.Set {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: write key=value", pair)
		}
		if _, err := l.find(name); err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
		l.values.Set(name, value)
		l.origins[name] = "the command line"
	}
	return settings, l.apply(settings)
}

func (l *loader) apply(settings *Settings) (err error) {
	for _, key := range l.keys {
		if value := cmp.Or(strings.TrimSpace(l.values.GetString(key.Name)), key.Default); value != "" {
			if err := key.set(value); err != nil {
				return fmt.Errorf("%s: %s: %w", l.origins[key.Name], key.Name, err)
			}
		}
	}
	if settings.DataDir == "" {
		if settings.DataDir, err = DefaultDataDir(); err != nil {
			return err
		}
	}
	settings.DataDir, err = filepath.Abs(settings.DataDir)
	return err
}

func (l *loader) find(name string) (Key, error) {
	var names []string
	for _, key := range l.keys {
		if key.Name == name {
			return key, nil
		}
		names = append(names, key.Name)
	}
	return Key{}, fmt.Errorf("there is no setting %q%s", name, api.Suggest(name, names))
}

func (l *loader) readFile(path string) error {
	content, err := markup.ReadFile(path)
	if err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	notes := &markup.Notes{File: path}
	if file := markup.Parse(content, notes); file != nil && !file.IsYAML() {
		notes.Errorf(file.Line, "the settings file must be YAML")
	} else if file != nil {
		l.readSection(file, "", notes)
	}
	return notes.Err()
}

// readSection takes both nested keys and dotted ones.
func (l *loader) readSection(section *markup.Element, prefix string, notes *markup.Notes) {
	for _, e := range section.Children {
		name := prefix + e.Name
		isSection := slices.ContainsFunc(l.keys, func(key Key) bool { return strings.HasPrefix(key.Name, name+".") })
		key, err := l.find(name)
		switch {
		case err == nil && len(e.Children) > 0:
			notes.Errorf(e.Line, "%s takes one value", name)
		case err == nil:
			l.setFromFile(key, e, notes)
		case len(e.Children) > 0 || isSection && e.Text == "":
			l.readSection(e, name+".", notes)
		default:
			notes.Errorf(e.Line, "%v", err)
		}
	}
}

func (l *loader) setFromFile(key Key, e *markup.Element, notes *markup.Notes) {
	if earlier, set := l.origins[key.Name]; set {
		notes.Errorf(e.Line, "%s takes one value, and has one already at %s", key.Name, earlier)
	}
	value := e.Value()
	if key.path && value != "" && !filepath.IsAbs(value) {
		value = filepath.Join(filepath.Dir(notes.File), value)
	}
	l.origins[key.Name] = fmt.Sprintf("%s:%d", notes.File, e.Line)
	if err := l.values.MergeConfigMap(map[string]any{key.Name: value}); err != nil {
		notes.Errorf(e.Line, "%v", err)
	}
}
