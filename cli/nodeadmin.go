package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

const timeoutUsage = "after this `time`, run elsewhere what is still running (default: let it finish)"

func (s *session) showNodes(list api.NodeList, err error) error {
	switch {
	case err != nil:
		return err
	case s.asJSON:
		return PrintJSON(list)
	case len(list.Nodes) == 0:
		fmt.Println("No node changed.")
	default:
		printNodes(list.Nodes)
	}
	return nil
}

// nodeCommand applies a change, which its flags have filled in, to the node or host that is its argument.
func nodeCommand(command *cobra.Command, change func() api.NodeChange) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		if change() == (api.NodeChange{}) {
			return Usagef("give something to change")
		}
		return s.showNodes(s.ChangeNode(ctx, args[0], change()))
	})
}

func drainCommand() *cobra.Command {
	change := api.NodeChange{Drain: new(true)}
	command := &cobra.Command{Use: "drain NODE", Short: "Place no more work on a node, or on all nodes of a host"}
	command.Flags().StringVar((*string)(&change.Timeout), "timeout", "", timeoutUsage)
	return nodeCommand(command, func() api.NodeChange { return change })
}

func undrainCommand() *cobra.Command {
	return nodeCommand(&cobra.Command{Use: "undrain NODE", Short: "Place work on a drained node again"},
		func() api.NodeChange { return api.NodeChange{Drain: new(false)} })
}

func setNodeCommand() *cobra.Command {
	var change api.NodeChange
	command := &cobra.Command{Use: "setNode NODE", Short: "Override a node's label, rack or size; its containers keep running"}
	flags := command.Flags()
	label, rack := flags.String("label", "", "give it this `label`; an empty one takes it away"), flags.String("rack", "", "put it in this `rack`")
	vcores := flags.Int64("vcores", 0, "have it offer this `number` of cores")
	flags.StringVar((*string)(&change.Memory), "memory", "", "have it offer this `size` of memory")
	flags.BoolVar(&change.Reset, "reset", false, "go back to what the node says of itself")
	return nodeCommand(command, func() api.NodeChange {
		if flags.Changed("label") {
			change.Label = label
		}
		if flags.Changed("rack") {
			change.Rack = rack
		}
		if flags.Changed("vcores") {
			change.VCores = vcores
		}
		return change
	})
}

func refreshNodesCommand() *cobra.Command {
	var timeout string
	command := &cobra.Command{Use: "refreshNodes", Short: "Read the include and exclude files again, and drain the nodes that they rule out", Args: cobra.NoArgs}
	command.Flags().StringVar(&timeout, "timeout", "", timeoutUsage)
	return clientCommand(command, func(ctx context.Context, s *session, _ []string) error {
		return s.showNodes(s.RefreshNodes(ctx, api.Scalar(timeout)))
	})
}
