package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

func killCommand() *cobra.Command {
	const patience = 15 * time.Second
	return appCommand(&cobra.Command{
		Use:   "kill APP",
		Short: "Stop an application and its containers",
	}, func(ctx context.Context, s *session, id api.AppID) error {
		app, err := s.Kill(ctx, id)
		if err == nil && !app.State.Ended() {
			app, err = s.App(ctx, id, patience)
		}
		switch {
		case app.State == api.StateKilled:
			return s.tell(app, err, "Killed %s", app.ID)
		case app.State.Ended():
			return s.tell(app, err, "%s had already ended as %s", app.ID, app.State)
		default:
			return s.tell(app, err, "%s is killed, and has not ended yet: %s", app.ID, app.Why())
		}
	})
}

// tell prints the outcome of a change to an application.
func (s *session) tell(app api.App, err error, format string, args ...any) error {
	switch {
	case err != nil:
		return err
	case s.asJSON:
		return PrintJSON(app)
	}
	fmt.Println(Plain(fmt.Sprintf(format, args...)))
	return nil
}

// changeCommand is an appCommand that takes one more argument.
func changeCommand(command *cobra.Command, change func(ctx context.Context, s *session, id api.AppID, value string) error) *cobra.Command {
	command = appCommand(command, func(ctx context.Context, s *session, id api.AppID) error {
		return change(ctx, s, id, command.Flags().Arg(1))
	})
	command.Args = cobra.ExactArgs(2)
	return command
}

func moveCommand() *cobra.Command {
	return changeCommand(&cobra.Command{
		Use:   "move APP QUEUE",
		Short: "Move an application to another queue, with its containers",
	}, func(ctx context.Context, s *session, id api.AppID, queue string) error {
		app, err := s.Move(ctx, id, queue)
		return s.tell(app, err, "%s is in %s", app.ID, app.Queue)
	})
}

func priorityCommand() *cobra.Command {
	return changeCommand(&cobra.Command{
		Use:     "priority APP PRIORITY",
		Short:   "Change an application's priority",
		Example: "  heddle priority 12 HIGH\n  heddle priority 12 -- -5",
	}, func(ctx context.Context, s *session, id api.AppID, text string) error {
		asked, err := api.ParsePriority(text)
		if err != nil {
			return usageError{err}
		}
		app, err := s.SetPriority(ctx, id, api.Scalar(text))
		if err == nil && app.Priority != asked {
			notef("scheduler.max-priority caps priorities at %d", app.Priority)
		}
		return s.tell(app, err, "%s has priority %d", app.ID, app.Priority)
	})
}
