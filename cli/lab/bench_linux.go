package lab

import (
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/cli"
	"github.com/heddle-rm/heddle/sim/bench"
)

func daemonBenchmarks() []*cobra.Command {
	var asJSON bool
	launch := &cobra.Command{
		Use:   "launch",
		Short: "Measure real processes on one node, with default settings",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
			defer stop()
			measures, limits, err := bench.Launch(ctx)
			if err == nil && !asJSON {
				fmt.Println("The node enforces limits by:", limits)
			}
			return printMeasures(measures, err, asJSON)
		},
	}
	launch.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return []*cobra.Command{launch}
}

func printMeasures(measures []bench.Measure, err error, asJSON bool) error {
	if err != nil {
		return err
	} else if asJSON {
		return cli.PrintJSON(measures)
	}
	var rows [][]string
	for _, m := range measures {
		rows = append(rows, []string{m.Measure, fmt.Sprint(m.Value, " ", m.Unit), fmt.Sprint(m.Target), verdict(m.Met)})
	}
	cli.PrintTable([]string{"MEASURE", "VALUE", "TARGET", ""}, rows)
	return nil
}
