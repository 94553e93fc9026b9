package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandThatAMessageQuotesExists(t *testing.T) {
	quoted, source, seen := regexp.MustCompile(`'(heddle|rmadmin) ([^'"\n]*)'`), os.DirFS("../.."), 0
	roots := map[string]*cobra.Command{}
	for _, program := range programs() {
		roots[program.Name()] = program
	}
	err := fs.WalkDir(source, ".", func(file string, _ fs.DirEntry, err error) error {
		if kind := path.Ext(file); err != nil || kind != ".go" && kind != ".html" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(source, file)
		for _, match := range quoted.FindAllStringSubmatch(string(text), -1) {
			if seen++; !accepts(roots[match[1]], strings.Fields(match[2])) {
				t.Errorf("%s advises %s, which is no command", file, match[0])
			}
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("found %d quoted commands: %v", seen, err)
	}
}

// accepts lets the last flag go without its value.
func accepts(program *cobra.Command, words []string) bool {
	command, rest, err := program.Find(words)
	return err == nil && !command.HasSubCommands() && command.ParseFlags(append(rest, "1")) == nil
}
