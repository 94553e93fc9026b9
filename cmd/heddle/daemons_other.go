//go:build !linux

package main

import "github.com/spf13/cobra"

// addDaemons adds nothing, since the daemons need Linux.
func addDaemons(*cobra.Command) {}
