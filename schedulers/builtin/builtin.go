// Package builtin registers the policies that come with Heddle. Import it for that effect.
package builtin

import (
	_ "github.com/heddle-rm/heddle/schedulers/capacity" // registers itself
	_ "github.com/heddle-rm/heddle/schedulers/fair"     // registers itself
	_ "github.com/heddle-rm/heddle/schedulers/fifo"     // registers itself
)
