// Command heddle-rm is the ResourceManager. Build it under that name, never as "rm".
package main

import (
	"os"

	"github.com/heddle-rm/heddle/cli"
	"github.com/heddle-rm/heddle/cli/serve"
)

func main() { os.Exit(cli.Main(serve.ResourceManager(), os.Args[1:])) }
