package conf

import "embed"

// Samples holds the commented sample files.
//
//go:embed *.yaml *.xml
var Samples embed.FS
