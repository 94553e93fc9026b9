package schedulers

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Bounds on a queue tree, whether declared or made on demand.
const (
	MaxQueueDepth = 100
	MaxQueues     = 100_000
)

// RootPath is the path of the top queue, and DefaultPath that of the queue for apps that name none.
const (
	RootPath    = "root"
	DefaultPath = "root.default"
)

func lastPart(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// ParentPath returns the path above, or nothing for the root.
func ParentPath(path string) string { return path[:max(0, strings.LastIndexByte(path, '.'))] }

// Name is the last part of the queue's path.
func (q *QueueSpec) Name() string { return lastPart(q.Path) }

// CheckQueueName refuses what cannot be one part of a path.
func CheckQueueName(name string) error {
	const longest = 255
	switch {
	case name == "":
		return errors.New("a queue's name is empty")
	case len(name) > longest:
		return fmt.Errorf("a queue's name is %d bytes long; the limit is %d", len(name), longest)
	case strings.Contains(name, "."):
		return fmt.Errorf("the queue name %q holds a dot, which separates the parts of a path", name)
	case strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the queue name %q has a control character, or a space at one end", name)
	}
	return nil
}

// NameForUser makes the name of a user or group fit to be a queue's, as Hadoop does.
func NameForUser(name string) string { return strings.ReplaceAll(name, ".", "_dot_") }

// CheckDeclared refuses a queue that a file may not declare under parent, when it has declared count already.
func CheckDeclared(parent, name string, count int) error {
	switch err := CheckQueueName(name); {
	case count > MaxQueues:
		return fmt.Errorf("the file declares more than %d queues", MaxQueues)
	case strings.Count(parent, ".") >= MaxQueueDepth:
		return fmt.Errorf("queues are nested more than %d levels deep", MaxQueueDepth)
	case err != nil:
		return fmt.Errorf("under %s: %w", parent, err)
	}
	return nil
}
