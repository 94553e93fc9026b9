// Command heddle runs and watches work on a cluster.
package main

import (
	"os"

	"github.com/heddle-rm/heddle/cli"
	"github.com/heddle-rm/heddle/cli/lab"
)

func main() {
	root := cli.Heddle()
	root.AddCommand(lab.Bench(), lab.Check(), lab.Simulate())
	addDaemons(root)
	os.Exit(cli.Main(root, os.Args[1:]))
}
