package markup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
)

// maxNotes bounds each kind of note, so that a file of mistakes costs no more than a good one.
const maxNotes = 1000

// Notes collects what is wrong with a file. Errors refuse it; warnings do not.
type Notes struct {
	File             string
	Errors, Warnings []api.Note
}

// Errorf records a fault that refuses the file.
func (n *Notes) Errorf(line int, format string, args ...any) {
	n.Errors = insert(n.Errors, line, fmt.Sprintf(format, args...))
}

// Warnf records something that is probably a mistake, or has no effect.
func (n *Notes) Warnf(line int, format string, args ...any) {
	n.Warnings = insert(n.Warnings, line, fmt.Sprintf(format, args...))
}

// Full reports that more warnings would be dropped, so they are not worth composing.
func (n *Notes) Full() bool { return len(n.Warnings) >= maxNotes }

// insert keeps notes in line order, without repeats.
func insert(notes []api.Note, line int, message string) []api.Note {
	note := api.Note{Line: line, Message: message}
	i, found := slices.BinarySearchFunc(notes, note, func(a, b api.Note) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	if found || len(notes) >= maxNotes {
		return notes
	}
	return slices.Insert(notes, i, note)
}

// Locate spells a note as file:line: message.
func Locate(file string, note api.Note) string {
	if note.Line == 0 {
		return file + ": " + note.Message
	}
	return fmt.Sprintf("%s:%d: %s", file, note.Line, note.Message)
}

// Err returns the errors as one, or nil if there are none.
func (n *Notes) Err() error {
	const shown = 10
	if len(n.Errors) == 0 {
		return nil
	}
	var lines []string
	for _, note := range n.Errors[:min(shown, len(n.Errors))] {
		lines = append(lines, Locate(n.File, note))
	}
	if len(n.Errors) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(n.Errors)-shown))
	}
	return api.Errorf(api.CodeInvalid, "%s", strings.Join(lines, "\n"))
}
