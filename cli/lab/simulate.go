package lab

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/cli"
	"github.com/heddle-rm/heddle/sim"
)

// Simulate returns the "heddle simulate" command.
func Simulate() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "simulate SCENARIO",
		Short: "Play a scenario through the real scheduler, in virtual time",
		Args:  cobra.ExactArgs(1),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		scenario, err := cli.ReadYAML[sim.Scenario](args[0], api.RefuseUnknown)
		if err != nil {
			return err
		}
		outcome, err := sim.Run(scenario, args[0])
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		} else if asJSON {
			return cli.PrintJSON(outcome)
		}
		for _, warning := range outcome.Warnings {
			fmt.Fprintln(os.Stderr, "warning:", cli.Plain(warning))
		}
		var rows [][]string
		for _, app := range outcome.Apps {
			rows = append(rows, []string{app.Name, app.State, app.Queue, fmt.Sprintf("%d/%d", app.Containers, app.Wanted), strconv.Itoa(app.Preempted), app.Reason})
		}
		cli.PrintTable([]string{"APP", "STATE", "QUEUE", "CONTAINERS", "PREEMPTED", "WHY"}, rows)
		fmt.Println()
		cli.PrintQueues(outcome.QueueList)
		return nil
	}
	return command
}
