// Command rmadmin administers a ResourceManager.
package main

import (
	"os"

	"github.com/heddle-rm/heddle/cli"
)

func main() { os.Exit(cli.RMAdmin(os.Args[1:])) }
