// Package agent holds the command that runs a worker's agent. It needs Linux.
package agent

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/cli/serve/daemon"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/nodemanager"
)

// NodeManager returns the heddle-nodemanager command.
func NodeManager() *cobra.Command {
	command := &cobra.Command{Use: "heddle-nodemanager", Short: "Run Heddle's agent on a worker"}
	d := daemon.Command(command, "node.port", func(ctx context.Context, settings *conf.Settings) error {
		agent, err := nodemanager.Open(ctx, settings, nodemanager.Options{})
		if errors.Is(err, context.Canceled) {
			return nil // it was stopped while it waited to join
		} else if err != nil {
			return err
		}
		return agent.Run(ctx)
	})
	d.Short("rm", "node.rm", "the ResourceManager's `URL`, or several with commas (default http://127.0.0.1:8088)")
	d.Short("memory", "node.memory", "offer this `size` of memory (default: all of the host's)")
	d.Short("vcores", "node.vcores", "offer this `number` of cores (default: all of the host's)")
	return command
}
