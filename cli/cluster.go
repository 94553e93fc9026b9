package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

func queuesCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "queues",
		Short: "Show the queue tree, and how the cluster is shared",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, s *session, _ []string) error {
		list, err := s.Queues(ctx)
		if err != nil {
			return err
		}
		if s.asJSON {
			return PrintJSON(list)
		}
		printQueues(list)
		cluster, err := s.Cluster(ctx)
		if cluster.QueueFileError != "" {
			notef("the queue file on disk is not in force: %s", cluster.QueueFileError)
		}
		return err
	})
}

func printQueues(list api.QueueList) {
	var rows [][]string
	for _, q := range list.Queues {
		name, apps := strings.Repeat("  ", q.Depth)+q.Name(), strconv.Itoa(q.RunningApps)
		if q.State != api.QueueRunning {
			name += " (" + strings.ToLower(string(q.State)) + ")"
		}
		if q.WaitingApps > 0 {
			apps += fmt.Sprintf(" (+%d held)", q.WaitingApps)
		}
		use := q.Used.Fraction(list.Total)
		rows = append(rows, []string{name, fmt.Sprintf("%s %3.0f%%", Bar(use, 10), 100*use), amountOrDash(q.Used), amountOrDash(q.Pending),
			amountOrDash(q.Share), amountOrDash(q.Guarantee), amountOrDash(q.Max), strconv.FormatFloat(q.Weight, 'g', 4, 64), apps})
	}
	PrintTable([]string{"QUEUE", "OF CLUSTER", "USED", "PENDING", "SHARE", "GUARANTEE", "MAX", "WEIGHT", "APPS"}, rows)
}

func nodesCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "nodes",
		Short: "List the nodes",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, s *session, _ []string) error {
		list, err := s.Nodes(ctx)
		switch {
		case err != nil:
			return err
		case s.asJSON:
			return PrintJSON(list)
		case len(list.Nodes) == 0:
			fmt.Println("No nodes. Start one with: heddle-nodemanager --rm", s.Address())
			return nil
		}
		var rows [][]string
		for _, n := range list.Nodes {
			rows = append(rows, []string{n.ID, string(n.State), n.Rack, strconv.Itoa(n.Containers),
				fmt.Sprintf("%s / %s", api.Memory(n.Used.MemoryMB), api.Memory(n.Capacity.MemoryMB)), fmt.Sprintf("%d / %d", n.Used.VCores, n.Capacity.VCores)})
		}
		PrintTable([]string{"NODE", "STATE", "RACK", "CONTAINERS", "MEMORY", "VCORES"}, rows)
		return nil
	})
}
