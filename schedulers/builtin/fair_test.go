package builtin

import "testing"

func allocations(body string) string { return "<allocations>\n" + body + "\n</allocations>" }

func queueA(body string) string { return allocations(`<queue name="a">` + body + "</queue>") }

func TestFairAmountsInEverySpelling(t *testing.T) {
	for spelling, want := range map[string]string{
		"4096 mb, 4 vcores":                           "4 GiB, 4 vcores",
		"4096\u00a0mb,\u00a04 vcores":                 "4 GiB, 4 vcores",
		"4vcores,4096MB":                              "4 GiB, 4 vcores",
		"vcores=4, memory-mb=4096":                    "4 GiB, 4 vcores",
		"memory-mb=4Gi, vcores=4, yarn.io/gpu=2":      "4 GiB, 4 vcores, 2 gpus",
		"25%":                                         "25%",
		"50.5% memory, 25% cpu":                       "50.5% memory, 25% vcores",
		"memory-mb=50%, vcores=25%":                   "50% memory, 25% vcores",
		"\n  1024 mb,\n  1 vcores <!-- a comment -->": "1 GiB, 1 vcores",
	} {
		expectSettings(t, "fair", queueA, map[string][]string{
			"<minResources>" + spelling + "</minResources>": {"root.a guarantee " + want},
			"<maxResources>" + spelling + "</maxResources>": {"root.a maximum " + want},
		})
	}
}

func TestFairDefaultsInheritanceAndDialects(t *testing.T) {
	expectSettings(t, "fair", allocations, map[string][]string{
		`<queue name="a"/><queueMaxAppsDefault>3</queueMaxAppsDefault><queueMaxAMShareDefault>0.2</queueMaxAMShareDefault>`: {
			"root.a max_running_apps 3", "root.a master_limit 20%", "root max_running_apps unlimited"},
		`<defaultMinSharePreemptionTimeout>9</defaultMinSharePreemptionTimeout>
		 <queue name="a"><allowPreemptionFrom>FALSE</allowPreemptionFrom><fairSharePreemptionTimeout>5</fairSharePreemptionTimeout><queue name="b"/></queue>`: {
			"root.a.b preempts_for_guarantee_after 9s", "root.a.b preempts_for_share_after 5s", "root.a.b protected true", "root.a.b preemption_threshold 0.5"},
		`<queue name="root"><queue name="a" type="parent"><weight>0</weight></queue></queue>`: {"root.a leaf false", "root.a weight 0"},
		`<user name="u"><maxRunningApps>2</maxRunningApps></user>`:                            {"users map[u:2] -1"},
		`<pool name="a"><minShare>2</minShare></pool><pool name="b"><schedulingMode>FAIR</schedulingMode></pool>`: {
			"root.a guarantee 0 MiB, 2 vcores", "root.a order fifo", "root.b order fair"},
		`<pool name="a"><minMaps>2</minMaps><minReduces>1</minReduces><maxMaps>5</maxMaps><maxReduces>4</maxReduces><maxRunningJobs>7</maxRunningJobs></pool>`: {
			"root.a guarantee 0 MiB, 3 vcores", "root.a maximum 9 vcores", "root.a max_running_apps 7"},
	})
}

func TestFairMistakesAreNamedWithTheirLines(t *testing.T) {
	expectNotes(t, "fair", queueA, map[string]string{
		"\n<wieght>2</wieght>":                           "warning 3: …did you mean weight?",
		"<weight>heavy</weight>":                         "error 2: weight",
		"<minResources>lots</minResources>":              "error 2: minResources",
		"<maxResources>4096 mb, 0 vcores</maxResources>": "warning 2: …0 vcores",
		"<minResources>4096 mb, 4 vcores</minResources><maxResources>2048 mb, 4 vcores</maxResources>": "warning 2: …above its maxResources",
		`<maxAMShare>0.5</maxAMShare><queue name="b"/>`:                                                "warning 2: …which is a parent",
		"<userMaxAppsDefault>1</userMaxAppsDefault>":                                                   "warning 2: …belongs directly under <allocations>",
		`<queue name="b.c"/>`: "error 2: …b.c",
	})
}

func TestFairPlacementRules(t *testing.T) {
	rules := func(list string) string {
		return allocations(`<queue name="ops"/><queue name="teams" type="parent"/><queuePlacementPolicy>` + list + "</queuePlacementPolicy>")
	}
	expectPlacements(t, mustRead(t, "fair", allocations("")), placement{"a.b staff", "root.a_dot_b"}, placement{"u staff new", "root.new"})
	expectPlacements(t, mustRead(t, "fair", rules(`<rule name="specified" create="false"/><rule name="secondaryGroupExistingQueue"/><rule name="primaryGroup"/>`)),
		placement{"u staff ops", "root.ops"}, placement{"u staff,x,ops nowhere", "root.ops"}, placement{"u staff,x", "root.staff"})
	expectPlacements(t, mustRead(t, "fair", rules(`<rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule><rule name="reject"/>`)),
		placement{"u teams", "root.teams.u"}, placement{"u ops", "refused"}, placement{"u staff", "refused"})
	expectPlacements(t, mustRead(t, "fair", rules(`<rule name="user" create="false"/><rule name="default" queue="teams.rest"/>`)),
		placement{"ops staff", "root.ops"}, placement{"u staff ops", "root.teams.rest"})
}

func TestFairYAMLAsPeopleTypeIt(t *testing.T) {
	plain := func(text string) string { return text }
	expectSettings(t, "fair", plain, map[string][]string{"queues: {a: {allowPreemptionFrom: no}}": {"root.a protected true"}})
	expectNotes(t, "fair", plain, map[string]string{
		"queues:":                                  "error 1: queues lists none",
		"queues:\n  a: 3":                          "error 2: a: a queue under root",
		"queues: {a: {capacity: 100}}":             "error 1: …is scheduler.class right?",
		"stages: [{command: x}]":                   "error 1: this is a job's spec",
		"queues: {a: {maxResources: {memory: 8}}}": "error 1: …needs a unit",
		"queues: {a: {aclSubmitApps: ana}}":        "warning 1: aclSubmitApps keeps nobody out",
	})
}
