package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
)

func memberCommand(use, short string, args cobra.PositionalArgs, call func(s *session, ctx context.Context, name string) (api.MemberList, error)) *cobra.Command {
	return clientCommand(&cobra.Command{Use: use, Short: short, Args: args}, func(ctx context.Context, s *session, args []string) error {
		list, err := call(s, ctx, strings.Join(args, ""))
		if err != nil {
			return err
		}
		rememberMembers(s.Client, list)
		if s.asJSON {
			return PrintJSON(list)
		}
		printMembers(list.Members)
		return nil
	})
}

func membersCommand() *cobra.Command {
	command := &cobra.Command{Use: "members", Short: "List, add and remove ResourceManagers"}
	command.AddCommand(
		memberCommand("list", "Show which member leads, and how far behind the others are", cobra.NoArgs,
			func(s *session, ctx context.Context, _ string) (api.MemberList, error) { return s.Members(ctx) }),
		memberCommand("add HOST:PORT", "Add the member that 'heddle init --join' has prepared, once it has caught up", cobra.ExactArgs(1), (*session).addMember),
		memberCommand("remove MEMBER", "Take a member out for good", cobra.ExactArgs(1), (*session).RemoveMember))
	return command
}

// addMember carries on with the next leader. While there are two members, a stall of either unseats the leader.
func (s *session) addMember(ctx context.Context, address string) (list api.MemberList, err error) {
	const mostTries = 3
	for range mostTries {
		if list, err = s.AddMember(ctx, address); !client.IsOutage(err) {
			break
		}
	}
	return list, err
}

func failoverCommand() *cobra.Command {
	return memberCommand("failover [MEMBER]", "Have another member lead, as before maintenance", cobra.MaximumNArgs(1), (*session).Failover)
}

func printMembers(members []api.Member) {
	if len(members) == 0 {
		fmt.Println("This ResourceManager is the only one. 'heddle init --join' prepares another.")
		return
	}
	var rows [][]string
	for _, m := range members {
		rows = append(rows, []string{m.Name, m.URL, m.Address, string(m.State), fmt.Sprint(m.Behind), m.Version, m.Problem})
	}
	PrintTable([]string{"NAME", "URL", "ADDRESS", "STATE", "BEHIND", "VERSION", ""}, rows)
	if len(members) == 2 {
		fmt.Println("Two members stop when either does. Add a third.")
	}
}

func serviceStateCommand() *cobra.Command {
	command := &cobra.Command{Use: "getServiceState [MEMBER]", Aliases: []string{"getAllServiceState"}, Short: "Print active or standby, as YARN does", Args: cobra.MaximumNArgs(1)}
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		list, err := s.Members(ctx)
		if err != nil {
			return err
		} else if len(list.Members) == 0 {
			list.Members = []api.Member{{Name: api.MemberName(), URL: s.Address(), State: api.MemberLeader}}
		}
		var rows [][]string
		for _, m := range list.Members {
			state := cmp.Or(map[api.MemberState]string{api.MemberLeader: "active", api.MemberUnreachable: "unreachable"}[m.State], "standby")
			if rows = append(rows, []string{m.Name, m.URL, state}); len(args) == 1 && args[0] == m.Name {
				fmt.Println(state)
				return FailedIf(m.State == api.MemberUnreachable)
			}
		}
		if len(args) == 1 {
			return api.Errorf(api.CodeNotFound, "there is no member %q; 'rmadmin members list' shows their names", args[0])
		}
		PrintTable(nil, rows)
		return nil
	})
}
