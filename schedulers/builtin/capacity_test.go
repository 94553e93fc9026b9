package builtin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/heddle-rm/heddle/schedulers"
)

// configuration makes a Capacity file of lines "key=value". The first is on line 2.
func configuration(lines string) string {
	var file strings.Builder
	for line := range strings.Lines(lines) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fmt.Fprintf(&file, "<property><name>yarn.scheduler.capacity.%s</name><value>%s</value></property>\n", key, value)
	}
	return "<configuration>\n" + file.String() + "</configuration>"
}

func queuesAB(lines string) string { return configuration("root.queues=a, b\n" + lines) }

func TestCapacitiesOfEachKindDivideTheCluster(t *testing.T) {
	for lines, want := range map[string]string{
		"root.a.capacity=75\nroot.b.capacity=25\nroot.b.maximum-capacity=50":                                              "75/100 25/50",
		"root.a.capacity=3w\nroot.b.capacity=1W":                                                                          "75/100 25/100",
		"root.a.capacity=[memory=10240,vcores=10]\nroot.b.capacity=[memory=20Gi]\nroot.b.maximum-capacity=[memory=30720]": "10/100 20/30",
		"legacy-queue-mode.enabled=false\nroot.a.capacity=[memory=20480]\nroot.b.capacity=50":                             "20/100 40/100",
	} {
		engine := schedulers.New(mustRead(t, "capacity", queuesAB(lines)), options)
		engine.AddNode(schedulers.NodeSpec{Capacity: schedulers.Vector{MemoryMB: 100 << 10, VCores: 100}})
		var got []string
		for _, q := range engine.Queues().Queues[1:] {
			got = append(got, fmt.Sprintf("%d/%d", q.Guarantee.MemoryMB>>10, q.Max.MemoryMB>>10))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngave GiB guaranteed and at most of %v, want %s", lines, got, want)
		}
	}
}

func TestCapacityDefaultsAndLimits(t *testing.T) {
	const halves = "root.a.capacity=50\nroot.b.capacity=50\n"
	expectSettings(t, "capacity", queuesAB, map[string][]string{
		halves: {"root.a max_apps 5000", "root.a master_limit 10%", "root.a user_limit at least 100%, at most 1 times the guarantee", "memory only true"},
		halves + "max-parallel-apps=4\nroot.a.max-parallel-apps=2\nuser.u.max-parallel-apps=1\nroot.b.state=stopped": {
			"root.a max_running_apps 2", "root.b max_running_apps 4", "users map[u:1] -1", "root.b stopped true"},
		halves + "root.a.minimum-user-limit-percent=25\nroot.a.user-limit-factor=-1\nroot.user-settings.u.weight=2\nroot.maximum-application-lifetime=60": {
			"root.a user_limit at least 25%, u weighs 2", "root.b app_lifetime 1m0s"},
		"half=50\nroot.a.capacity=${yarn.scheduler.capacity.half}\nroot.b.capacity=50\nroot.a.ordering-policy=FAIR": {"root.a guarantee 50%", "root.a order fair"},
	})
}

func TestCapacityMistakesAreNamedWithTheirLines(t *testing.T) {
	expectNotes(t, "capacity", queuesAB, map[string]string{
		"root.a.capacity=60\nroot.b.capacity=30":          "error 2: …add up to 90",
		"root.a.capacity=60\nroot.b.capacity=1w":          "error 2: …mix percentages",
		"root.a.capacity=100\nroot.c.capacity=0":          "warning 4: …does not list a queue c",
		"root.a.capacity=100\na.maximum-capacity=50":      `warning 4: …lacks "root."`,
		"root.a.capacity=100\nroot.a.user-limit-facter=2": "warning 4: …did you mean user-limit-factor?",
		"root.a.capacity=100\nqueue-mappings=u:alice":     "error 4: …not a mapping",
	})
}

func TestCapacityMappings(t *testing.T) {
	const tree = "root.a.capacity=1w\nroot.b.capacity=1w\nroot.b.auto-queue-creation-v2.enabled=true\n"
	const legacy = tree + "queue-mappings=u:boss:a, g:dev:root.b.%user, u:%user:b.%primary_group.%user"
	expectPlacements(t, mustRead(t, "capacity", queuesAB(legacy)),
		placement{"boss dev", "root.a"}, placement{"u x,dev", "root.b.u"}, placement{"u staff", "root.b.staff.u"}, placement{"u dev a", "root.a"})
	expectPlacements(t, mustRead(t, "capacity", queuesAB(legacy+"\nqueue-mappings-override.enable=true")), placement{"u dev a", "root.b.u"})
	expectPlacements(t, mustRead(t, "capacity", queuesAB(tree+"mapping-rule-format=json\nmapping-rule-json="+
		`{"rules": [{"type": "group", "matches": "guests", "policy": "reject"},`+
		`{"type": "user", "matches": "*", "policy": "user", "parentQueue": "root", "create": false},`+
		`{"type": "application", "matches": "nightly", "policy": "applicationName", "parentQueue": "root.b"}]}`)),
		placement{"u guests", "refused"}, placement{"a staff", "root.a"}, placement{"u staff", "root.b.nightly"})
}

func TestCapacityTemplatesShapeQueuesMadeOnDemand(t *testing.T) {
	policy := mustRead(t, "capacity", queuesAB(`root.a.capacity=50
		root.a.auto-create-child-queue.enabled=true
		root.a.leaf-queue-template.capacity=10
		root.b.capacity=50
		root.b.auto-queue-creation-v2.enabled=true
		root.b.auto-queue-creation-v2.template.capacity=2w
		root.b.*.auto-queue-creation-v2.leaf-template.max-parallel-apps=3`))
	queues := policy.Plan().Root.Index()
	inner := policy.Grow(queues["root.b"], "team", false)
	if got := policy.Grow(queues["root.a"], "u", true); got.Claim.Min != schedulers.Percent(10) {
		t.Errorf("the legacy template gave %+v", got.Claim)
	}
	if got := policy.Grow(inner, "u", true); inner.Claim.Weight != 2 || got.MaxRunningApps != 3 {
		t.Errorf("the flexible templates gave %+v under %+v", got, inner)
	}
	if policy.Grow(queues["root"], "c", true) != nil || policy.Grow(queues["root.a"], "team", false) != nil || policy.Grow(inner, "deeper", false) != nil {
		t.Error("a queue was made where the file allows none")
	}
}
