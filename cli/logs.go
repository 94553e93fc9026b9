package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

func logsCommand() *cobra.Command {
	var filter api.LogFilter
	var task int
	var onlyStderr bool
	command := &cobra.Command{
		Use:   "logs APP",
		Short: "Show an application's output",
		Long:  "Show an application's output, task by task. What tasks wrote to stderr goes to stderr.",
	}
	command.Flags().BoolVarP(&filter.Follow, "follow", "f", false, "go on until the application ends")
	command.Flags().StringVar(&filter.Stage, "stage", "", "show only the `stage` with this name")
	command.Flags().IntVar(&task, "task", 0, "show only the task with this `index`")
	command.Flags().BoolVar(&onlyStderr, "stderr", false, "show only stderr, on standard output")
	command.Flags().StringVar((*string)(&filter.Stream), "file", "", "show the file with this `name` from each container's log directory, such as syslog")
	command.MarkFlagsMutuallyExclusive("stderr", "file")
	return appCommand(command, func(ctx context.Context, s *session, id api.AppID) error {
		app, err := s.App(ctx, id, 0)
		if err != nil {
			return err
		}
		if command.Flags().Changed("task") {
			filter.Task = &task
		}
		if onlyStderr {
			filter.Stream = api.Stderr
		}
		if s.asJSON {
			encoder := json.NewEncoder(os.Stdout)
			return s.Logs(ctx, id, filter, func(chunk api.LogChunk) error { return encoder.Encode(chunk) })
		}
		printer := newLogPrinter()
		printer.wholeLines = app.Tasks.Total > 1 && filter.Task == nil
		if onlyStderr {
			printer.stderr = os.Stdout
		}
		if app.State == api.StateAccepted && app.Reason != nil {
			notef("%s has not started: %s", app.ID, app.Reason.Message)
		}
		if err = s.copyLogs(ctx, id, filter, printer); err == nil && app.MasterContainer != "" && (filter.Stream == "" || !printer.printedAny()) {
			s.mentionLogFiles(ctx, app.MasterContainer)
		}
		return cmp.Or(err, FailedIf(printer.unreadable))
	})
}

// mentionLogFiles points to the files in which Flink and MapReduce write all that they have to say.
func (s *session) mentionLogFiles(ctx context.Context, container string) {
	list, _ := s.LogFiles(ctx, container) // it is only a hint
	var names []string
	for _, file := range list.Files {
		if file.Name.IsFile() && file.Bytes > 0 {
			names = append(names, string(file.Name))
		}
	}
	if names != nil {
		notef("the master also wrote %s; --file NAME shows one", strings.Join(names, ", "))
	}
}

func (s *session) copyLogs(ctx context.Context, id api.AppID, filter api.LogFilter, printer *logPrinter) error {
	defer printer.flush()
	return persist(ctx, func() error { return s.Logs(ctx, id, filter, printer.print) })
}

// longestHeldLine bounds what is kept back while waiting for the end of a line.
const longestHeldLine = 1 << 20

type streamID struct {
	stage     string
	task, try int
	name      api.Stream
}

func (a streamID) compare(b streamID) int {
	return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(a.task, b.task), cmp.Compare(a.try, b.try), cmp.Compare(a.name, b.name))
}

// logPrinter writes chunks as the bytes that they are, each once, even when a response starts over.
type logPrinter struct {
	stdout, stderr *os.File
	// wholeLines keeps the lines of different tasks from mixing.
	wholeLines bool
	printed    map[streamID]int64
	held       map[streamID][]byte
	// dropped and unreadable say that some output is missing: to the size cap, or for another cause.
	dropped, unreadable bool
}

func newLogPrinter() *logPrinter {
	return &logPrinter{stdout: os.Stdout, stderr: os.Stderr, printed: map[streamID]int64{}, held: map[streamID][]byte{}}
}

func (p *logPrinter) print(chunk api.LogChunk) error {
	id := streamID{chunk.Stage, chunk.Task, chunk.Try, chunk.Stream}
	whose := strings.TrimSpace(fmt.Sprintf("the %s of task %d %s", chunk.Stream, chunk.Task, chunk.Stage))
	if missed := chunk.Offset - p.printed[id]; chunk.Dropped > 0 && missed > 0 {
		p.dropped = true
		notef("%d bytes of %s are no longer kept (node.log-cap)", missed, whose)
	}
	seen := min(max(0, p.printed[id]-chunk.Offset), int64(len(chunk.Data)))
	p.printed[id] = max(p.printed[id], chunk.Offset+int64(len(chunk.Data)))
	data := p.held[id]
	data = append(data, chunk.Data[seen:]...)
	delete(p.held, id)
	if end := bytes.LastIndexByte(data, '\n') + 1; p.wholeLines && !chunk.Last && len(data)-end < longestHeldLine {
		data, p.held[id] = data[:end], bytes.Clone(data[end:])
	} else if p.wholeLines && chunk.Last && end < len(data) {
		data = append(data, '\n')
	}
	err := p.write(id, data)
	if chunk.Problem != "" {
		p.unreadable = true
		notef("%s is incomplete: %s", whose, chunk.Problem)
	}
	return err
}

func (p *logPrinter) printedAny() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.printed)), func(bytes int64) bool { return bytes > 0 })
}

func (p *logPrinter) write(id streamID, data []byte) error {
	if id.name == api.Stderr {
		return screen.write(p.stderr, data)
	}
	return screen.write(p.stdout, data)
}

func (p *logPrinter) flush() {
	for _, id := range slices.SortedFunc(maps.Keys(p.held), streamID.compare) {
		_ = p.write(id, p.held[id]) // the earlier writes have reported any fault
	}
}
