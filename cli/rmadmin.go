package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf/markup"
)

// RMAdmin runs the rmadmin program, and returns its exit status.
func RMAdmin(args []string) int {
	root := &cobra.Command{Use: "rmadmin", Short: "Administer a Heddle ResourceManager"}
	root.AddCommand(refreshQueuesCommand())
	// YARN spells each command with a leading dash.
	args = slices.Clone(args)
	for i, arg := range args {
		name, dashed := strings.CutPrefix(arg, "-")
		if dashed && (name == "help" || slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name })) {
			args[i] = name
		}
	}
	return Main(root, args)
}

func refreshQueuesCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "refreshQueues",
		Short: "Read the queue file again now",
		Long:  "Read the queue file again now, and print what changed. A bad file changes nothing.",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, s *session, _ []string) error {
		refresh, err := s.RefreshQueues(ctx)
		if err != nil {
			return err
		}
		if s.asJSON {
			return PrintJSON(refresh)
		}
		if refresh.File == "" {
			fmt.Println("The scheduler reads no queue file, so there is nothing to refresh.")
			return nil
		}
		for _, warning := range refresh.Warnings {
			fmt.Fprintln(os.Stderr, "warning:", plain(markup.Locate(refresh.File, warning)))
		}
		fmt.Printf("Read %s: %s.\n", plain(refresh.File), api.Count(len(refresh.Changes), "change"))
		for _, change := range refresh.Changes {
			fmt.Println(" ", plain(change))
		}
		return nil
	})
}
