//go:build !linux

package lab

import "github.com/spf13/cobra"

// daemonBenchmarks is empty, since the daemons need Linux.
func daemonBenchmarks() []*cobra.Command { return nil }
