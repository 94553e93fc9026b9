package api

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPairWithNoProtocolInCommonSaysWhichToUpgrade(t *testing.T) {
	for _, c := range []struct {
		node, manager Protocols
		want          string
	}{
		{Protocols{2, 3}, Protocols{2, 2}, "<nil>"},
		{Protocols{2, 2}, Protocols{2, 3}, "<nil>"},
		{Protocols{3, 4}, Protocols{2, 2}, "upgrade the ResourceManager"},
		{Protocols{2, 2}, Protocols{}, "the ResourceManager 1 to 1; upgrade the ResourceManager"},
		{Protocols{}, Protocols{2, 2}, "versions 1 to 1, and the ResourceManager 2 to 2; upgrade the node"},
	} {
		if got := fmt.Sprint(CheckProtocols(c.node, c.manager)); !strings.HasSuffix(got, c.want) {
			t.Errorf("%v and %v: got %s", c.node, c.manager, got)
		}
	}
}
