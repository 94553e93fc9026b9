// Package serve holds the commands that prepare and run a ResourceManager. They need Linux.
package serve

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/cli/serve/daemon"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/logs"
	"github.com/heddle-rm/heddle/rm/server"
	_ "github.com/heddle-rm/heddle/schedulers/builtin" // the values of scheduler.class
	"github.com/heddle-rm/heddle/web"
)

// Pages makes the web pages, which the server may not import.
func Pages(manager *rm.Manager, logs *logs.Service) server.Pages { return web.New(manager, logs) }

// ResourceManager returns the heddle-rm command.
func ResourceManager() *cobra.Command {
	command := &cobra.Command{Use: "heddle-rm", Short: "Run Heddle's ResourceManager"}
	var d *daemon.Flags
	d = daemon.Command(command, "rm.port", func(ctx context.Context, settings *conf.Settings) error {
		rm, err := server.Open(settings, server.Options{Pages: Pages, Reread: d.Reread})
		if err != nil {
			return err
		}
		return rm.Serve(ctx)
	})
	return command
}
