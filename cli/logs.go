package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"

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
	command.Flags().IntVar(&task, "task", 0, "show only the task with this `index`")
	command.Flags().BoolVar(&onlyStderr, "stderr", false, "show only stderr, on standard output")
	return appCommand(command, func(ctx context.Context, s *session, id api.AppID) error {
		app, err := s.App(ctx, id, 0)
		if err != nil {
			return err
		}
		if command.Flags().Changed("task") {
			filter.Task = &task
		}
		if s.asJSON {
			encoder := json.NewEncoder(os.Stdout)
			return s.Logs(ctx, id, filter, func(chunk api.LogChunk) error { return encoder.Encode(chunk) })
		}
		printer := newLogPrinter(app.Tasks.Total > 1 && filter.Task == nil)
		if onlyStderr {
			filter.Stream, printer.stderr = api.Stderr, os.Stdout
		}
		if app.State == api.StateAccepted && app.Reason != nil {
			notef("%s has not started: %s", app.ID, app.Reason.Message)
		}
		if err := s.copyLogs(ctx, id, filter, printer); err != nil || !printer.incomplete {
			return err
		}
		return exitStatus(exitFailed)
	})
}

func (s *session) copyLogs(ctx context.Context, id api.AppID, filter api.LogFilter, printer *logPrinter) error {
	defer printer.flush()
	return persist(ctx, func() error { return s.Logs(ctx, id, filter, printer.print) })
}

// longestHeldLine bounds what is kept back while waiting for the end of a line.
const longestHeldLine = 1 << 20

type streamID struct {
	task, try int
	name      api.Stream
}

// logPrinter writes chunks as the bytes that they are, each once, even when a response starts over.
type logPrinter struct {
	stdout, stderr io.Writer
	// wholeLines keeps the lines of different tasks from mixing.
	wholeLines bool
	printed    map[streamID]int64
	held       map[streamID][]byte
	incomplete bool
}

func newLogPrinter(wholeLines bool) *logPrinter {
	return &logPrinter{stdout: os.Stdout, stderr: os.Stderr, wholeLines: wholeLines, printed: map[streamID]int64{}, held: map[streamID][]byte{}}
}

func (p *logPrinter) print(chunk api.LogChunk) error {
	id := streamID{chunk.Task, chunk.Try, chunk.Stream}
	seen := min(max(0, p.printed[id]-chunk.Offset), int64(len(chunk.Data)))
	p.printed[id] = max(p.printed[id], chunk.Offset+int64(len(chunk.Data)))
	data := p.held[id]
	data = append(data, chunk.Data[seen:]...)
	delete(p.held, id)
	if end := bytes.LastIndexByte(data, '\n') + 1; p.wholeLines && !chunk.Last && len(data)-end < longestHeldLine {
		data, p.held[id] = data[:end], bytes.Clone(data[end:])
	}
	err := p.write(id, data)
	if chunk.Problem != "" {
		p.incomplete = true
		notef("the %s of task %d is incomplete: %s", chunk.Stream, chunk.Task, chunk.Problem)
	}
	return err
}

func (p *logPrinter) write(id streamID, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	out := p.stdout
	if id.name == api.Stderr {
		out = p.stderr
	}
	_, err := out.Write(data)
	return err
}

func (p *logPrinter) flush() {
	for id, data := range p.held {
		_ = p.write(id, data) // the earlier writes have reported any fault
	}
}
