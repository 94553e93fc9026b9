package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/auth"
)

// connect finds the address and the token. A token is shown only to its own cluster, so trying the latest for an unknown address is safe.
func connect(address, token, account string) (*client.Client, error) {
	trust, trustErr := auth.NewTrust(cmp.Or(account, os.Getenv("HEDDLE_RM_ACCOUNT")))
	logins, loginErr := auth.Logins()
	if err := errors.Join(trustErr, loginErr); err != nil {
		return nil, err
	}
	logins = append(logins, auth.Login{Address: api.DefaultAddress})
	base, err := client.ParseAddress(cmp.Or(address, os.Getenv("HEDDLE_ADDRESS"), logins[0].Address))
	if err != nil {
		return nil, usageError{err}
	}
	saved := logins[max(0, slices.IndexFunc(logins, func(login auth.Login) bool { return login.Address == base.String() }))]
	if token = cmp.Or(token, os.Getenv("HEDDLE_TOKEN"), saved.Token); token != "" && base.Scheme == "https" {
		if trust, err = trust.WithToken(token); err != nil {
			return nil, err
		}
	}
	return client.New(base.String(), trust.HTTPClient())
}

func loginCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "login [ADDRESS]",
		Short: "Save a token for a cluster of several hosts",
		Long: `Save a token, and make its cluster the one that commands use unless told otherwise.
The token is read from HEDDLE_TOKEN or standard input, since other accounts can see a command line.`,
		Example: "  heddle login https://rm.example:8088",
		Args:    cobra.MaximumNArgs(1),
	}
	command.Flags().StringVar(&address, "address", "", "the ResourceManager's `URL` (default $HEDDLE_ADDRESS)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if address = cmp.Or(strings.Join(args, ""), address, os.Getenv("HEDDLE_ADDRESS")); address == "" || strings.HasPrefix(address, "heddle_") {
			return Usagef("give the ResourceManager's address, such as https://rm.example:8088; the token is asked for next")
		} else if strings.HasPrefix(address, "http://") {
			return Usagef("a cluster at an http:// address is on one host, and needs no login")
		}
		token, err := readToken()
		if err != nil {
			return err
		}
		cluster, err := connect("https://"+strings.TrimPrefix(address, "https://"), token, "")
		if err != nil {
			return err
		}
		identity, err := cluster.WhoAmI(command.Context())
		if err != nil {
			return advise(err)
		}
		path, err := auth.SaveLogin(auth.Login{Address: cluster.Address(), Token: token})
		if err == nil {
			fmt.Printf("Logged in to %s as %s (%s). The token is in %s.\n", cluster.Address(), Plain(identity.User), identity.Role, path)
		}
		return err
	}
	return command
}

func readToken() (string, error) {
	token := os.Getenv("HEDDLE_TOKEN")
	if token == "" && IsTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, "Token: ")
		typed, _ := term.ReadPassword(int(os.Stdin.Fd())) // nothing read is refused below
		token = string(typed)
		fmt.Fprintln(os.Stderr)
	} else if token == "" {
		token, _ = bufio.NewReader(api.Text(os.Stdin)).ReadString('\n')
	}
	if token = strings.TrimSpace(token); token == "" {
		return "", errors.New("no token was given; an admin makes one with 'rmadmin token create'")
	}
	return token, nil
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "Forget the latest login; its token stays valid until it is revoked",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			logins, err := auth.Logins()
			if err != nil || len(logins) == 0 {
				return cmp.Or(err, errors.New("there is no login"))
			}
			if _, err = auth.SaveLogin(auth.Login{Address: logins[0].Address}); err == nil {
				fmt.Printf("Logged out of %s.\n", logins[0].Address)
			}
			return err
		},
	}
}
