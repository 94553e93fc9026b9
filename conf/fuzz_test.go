package conf

import (
	"strings"
	"testing"
)

func FuzzSettings(f *testing.F) {
	f.Add("groups: {a: [b, c]}\nnode: {memory: 8GiB, resources: {fpgas: 2}, gpus: '0,1'}\nrm.node-expiry: 1d")
	f.Add("<configuration><property><name>a</name><value>${a}1</value></property><property><name>yarn.nodemanager.resource.memory-mb</name><value>${a}</value></property></configuration>")
	f.Fuzz(func(t *testing.T, content string) {
		if _, _, err := Load(Sources{File: fileWith(t, content)}); err != nil && !strings.Contains(err.Error(), "heddle.yaml") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
