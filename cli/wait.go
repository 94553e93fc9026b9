package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

func waitCommand() *cobra.Command {
	return appCommand(&cobra.Command{
		Use:   "wait APP",
		Short: "Wait for an application to end",
		Long:  "Wait for an application to end. Exit 0 if it succeeded, and 1 if it failed or was killed.",
	}, func(ctx context.Context, s *session, id api.AppID) error {
		// Asked once without persisting, so that a wrong address fails at once.
		app, err := s.App(ctx, id, 0)
		if err == nil && !app.State.Ended() {
			app, err = s.await(ctx, id)
		}
		if err == nil && app.State == api.StateFinished && !s.asJSON {
			fmt.Printf("%s succeeded after %s\n", app.ID, brief(app.Elapsed(time.Now())))
		}
		if err = s.conclude(app, err); errors.As(err, new(exitStatus)) {
			return exitStatus(exitFailed)
		}
		return err
	})
}

// await waits for the end, and says why the application waits whenever nothing of it runs.
func (s *session) await(ctx context.Context, id api.AppID) (app api.App, err error) {
	var told api.ReasonCode
	for patience := 500 * time.Millisecond; ; patience = min(2*patience, 4*time.Second) {
		err := persist(ctx, func() (err error) {
			app, err = s.App(ctx, id, patience)
			return err
		})
		if err != nil || app.State.Ended() {
			return app, err
		}
		if app.Reason != nil && app.Tasks.Running == 0 && app.Reason.Code != told {
			told = app.Reason.Code
			notef("%s waits: %s", app.ID, app.Reason.Message)
		}
	}
}

// conclude reports how an application ended, and exits as its first failed task did.
func (s *session) conclude(app api.App, err error) error {
	if err == nil && s.asJSON {
		err = PrintJSON(app)
	}
	if err != nil || app.State == api.StateFinished {
		return err
	}
	notef("%s %s: %s", app.ID, app.State, app.Diagnostics)
	if app.ExitCode < 1 || app.ExitCode > 255 {
		return exitStatus(exitFailed)
	}
	return exitStatus(app.ExitCode)
}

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
		case err != nil:
			return err
		case s.asJSON:
			return PrintJSON(app)
		case app.State == api.StateKilled:
			fmt.Println("Killed", app.ID)
		case app.State.Ended():
			fmt.Printf("%s had already ended as %s\n", app.ID, app.State)
		default:
			fmt.Printf("%s is killed, and ends when its last %s can be stopped\n", app.ID, api.Count(app.Tasks.Running, "container"))
		}
		return nil
	})
}
