package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

func appsCommand() *cobra.Command {
	var filter api.AppFilter
	var states []string
	command := &cobra.Command{Use: "apps", Short: "List applications, newest first", Args: cobra.NoArgs}
	flags := command.Flags()
	flags.StringSliceVar(&states, "state", nil, "list only these `states`: accepted, running, finished, failed, killed")
	flags.StringVar(&filter.User, "user", "", "list only this `user`'s")
	flags.StringVarP(&filter.Queue, "queue", "q", "", "list only those in or below this `queue`")
	flags.IntVar(&filter.Limit, "limit", 50, "list at most this `number`")
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		for _, text := range states {
			state, err := api.ParseAppState(text)
			if err != nil {
				return Usagef("--%v", err)
			}
			filter.States = append(filter.States, state)
		}
		if filter.Limit < 1 {
			return Usagef("--limit is %d; the least is 1", filter.Limit)
		}
		list, err := s.AllApps(ctx, filter)
		if err != nil {
			return err
		}
		if s.asJSON {
			return PrintJSON(list)
		}
		printApps(list)
		return nil
	})
}

func printApps(list api.AppPage) {
	if len(list.Apps) == 0 {
		fmt.Println("No applications. Start one with: heddle run -- hostname")
		return
	}
	var rows [][]string
	for _, app := range list.Apps {
		rows = append(rows, []string{app.ID.String(), app.Name, app.User, app.Queue, string(app.State),
			fmt.Sprintf("%d/%d", app.Tasks.Succeeded, app.Tasks.Total), strconv.Itoa(app.Tasks.Running), brief(app.Elapsed(time.Now())), app.Why()})
	}
	PrintTable([]string{"ID", "NAME", "USER", "QUEUE", "STATE", "DONE", "RUNNING", "TIME", "WHY"}, rows)
	if list.Next != 0 {
		notef("there are more; raise --limit to see them")
	}
}

func statusCommand() *cobra.Command {
	const runsShown = 10
	return appCommand(&cobra.Command{
		Use:   "status APP",
		Short: "Show how an application stands, and why it waits or failed",
	}, func(ctx context.Context, s *session, id api.AppID) error {
		app, err := s.App(ctx, id, 0)
		if err != nil {
			return err
		}
		if s.asJSON {
			return PrintJSON(app)
		}
		printStatus(&app)
		for _, state := range []api.RunState{api.RunFailed, api.RunLost, api.RunRunning} {
			runs, err := s.Runs(ctx, id, state, runsShown)
			if err != nil {
				return err
			}
			printRuns(runs, state)
		}
		return nil
	})
}

func printStatus(app *api.App) {
	t := app.Tasks
	rows := [][]string{
		{"ID", app.ID.String()}, {"Name", app.Name}, {"User", app.User}, {"Queue", app.Queue},
		{"Priority", fmt.Sprint(app.Priority)}, {"State", string(app.State)},
		{"Submitted", app.Submitted.Local().Format(time.DateTime)}, {"Elapsed", brief(app.Elapsed(time.Now()))},
		{"Tasks", fmt.Sprintf("%d of %d succeeded, %d running, %d waiting, %d failed, %d killed",
			t.Succeeded, t.Total, t.Running, t.Waiting, t.Failed, t.Killed)},
		{"Each task", app.Size.String()},
	}
	if why := app.Why(); why != "" {
		rows = append(rows, []string{"Why", why})
	}
	PrintTable(nil, rows)
}

func printRuns(page api.RunPage, state api.RunState) {
	if page.Total == 0 {
		return
	}
	fmt.Printf("\nRuns %s (%d of %d):\n", strings.ToLower(string(state)), len(page.Runs), page.Total)
	var rows [][]string
	for _, run := range page.Runs {
		status, took := "-", time.Since(run.Started)
		if run.State != api.RunRunning {
			status, took = strconv.Itoa(run.ExitCode), run.Finished.Sub(run.Started)
		}
		rows = append(rows, []string{strconv.Itoa(run.Task), strconv.Itoa(run.Try), run.Node, brief(took), status, run.Message})
	}
	PrintTable([]string{"TASK", "TRY", "NODE", "TIME", "STATUS", "MESSAGE"}, rows)
}
