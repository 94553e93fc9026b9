package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
)

func backupCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "backup FILE",
		Short: "Save a consistent copy of the running ResourceManager's store",
		Long:  "Save a consistent copy of the store. It holds the cluster's secrets, so only you may read the file.\nAn earlier backup of that name is replaced only once the new one is whole.",
		Args:  cobra.ExactArgs(1),
	}, func(ctx context.Context, s *session, args []string) error {
		if _, err := os.Stat(filepath.Join(filepath.Dir(args[0]), "files", "unfinished")); err == nil && filepath.Base(args[0]) == "heddle.db" {
			return Usagef("%s is a ResourceManager's own store; name another file", args[0])
		} else if _, err := os.Stat(filepath.Dir(args[0])); err != nil {
			return err // a volume that is not mounted, perhaps, so the directory must not be made
		}
		var size int64
		err := auth.ReplaceSecret(args[0], func(file io.Writer) error {
			content, err := s.Backup(ctx)
			if err != nil {
				return err
			}
			defer content.Close()
			size, err = io.Copy(file, content)
			return err
		})
		if err != nil {
			return err
		} else if s.asJSON {
			return PrintJSON(struct {
				File  string `json:"file"`
				Bytes int64  `json:"bytes"`
			}{args[0], size})
		}
		fmt.Printf("Saved %d bytes in %s.\n", size, Plain(args[0]))
		return nil
	})
}

func auditCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "audit",
		Short: "Recount the ResourceManager's books, and exit 1 if they do not add up",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, s *session, _ []string) error {
		audit, err := s.Audit(ctx)
		if err != nil {
			return err
		} else if s.asJSON {
			return cmp.Or(PrintJSON(audit), FailedIf(len(audit.Faults) > 0))
		}
		for _, fault := range audit.Faults {
			fmt.Println(Plain(fault))
		}
		fmt.Printf("Recounted %s and %s: %s.\n", api.Count(audit.Apps, "live application"), api.Count(audit.Containers, "container"), api.Count(len(audit.Faults), "fault"))
		return FailedIf(len(audit.Faults) > 0)
	})
}
