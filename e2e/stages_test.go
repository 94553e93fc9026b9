package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/heddle-rm/heddle/api"
)

func stageStates(app api.App) (states []string) {
	for _, stage := range app.Stages {
		states = append(states, stage.Name+" "+string(stage.State))
	}
	return states
}

func TestStagesFollowTheirGraph(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	id := c.submit(`
stages:
  - {name: first, command: 'echo first >> DIR/order', tasks: 3}
  - {name: left, after: first, command: 'echo side >> DIR/order; ` + c.until("go") + `'}
  - {name: right, after: first, command: 'echo side >> DIR/order; ` + c.until("go") + `'}
  - {name: last, after: [left, right], command: 'echo $WORD >> DIR/order; exit 9', env: {WORD: last}}
  - {name: never, after: last, command: 'echo never >> DIR/order'}`)
	c.awaitLines("order", 5)
	equal(t, "stages", stageStates(c.app(id)), []string{"first SUCCEEDED", "left RUNNING", "right RUNNING", "last BLOCKED", "never BLOCKED"})
	c.restartRM()
	c.touch("go")
	ended := c.awaitEnd(id, api.StateFailed)
	equal(t, "stages", stageStates(ended), []string{"first SUCCEEDED", "left SUCCEEDED", "right SUCCEEDED", "last FAILED", "never SKIPPED"})
	equal(t, "order", readFile(c.path("order")), "first\nfirst\nfirst\nside\nside\nlast\n")

	for spec, want := range map[string]string{
		"stages: [{name: a, after: b, command: x}, {name: b, after: a, command: x}]":   "makes a cycle: a after b after a",
		"stages: [{name: load, command: x}, {name: train, after: [laod], command: x}]": `there is no stage "laod"; did you mean load?`,
		"stages:\n  - command: x\n    retrys: 2":                                       ":3: retrys",
		"stages:\n  - command: x\n    tasks: many":                                     ":3: wanted a whole number",
		"stages: [{command: [cp, a, b, ~]}]":                                           "command[3]: has no value",
		"files: [missing.py]\nstages: [{command: x}]":                                  "missing.py: no such file",
		"stages: [{command: x, outputs: [../secret]}]":                                 "not a pattern of paths inside the work directory",
	} {
		contains(t, c.heddle("submit", c.specFile(spec)).expect(t, 1).stderr, want)
	}
}

func TestRetriesBackOffAndTryAnotherNode(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	id := c.submit(`stages: [{command: '[ $HEDDLE_TASK_TRY = 3 ]', retries: 2, backoff: 300ms}]`)
	c.awaitEnd(id, api.StateFinished)
	runs := c.runs(id)
	equal(t, "runs", len(runs), 3)
	for i, least := range []time.Duration{300 * time.Millisecond, 600 * time.Millisecond} {
		if pause := runs[i+1].Started.Sub(runs[i].Finished); pause < least-2*time.Millisecond {
			t.Errorf("try %d began %s after the one before it", i+2, pause)
		}
	}
	if runs[0].Node == runs[1].Node {
		t.Errorf("the task failed on %s and ran there again", runs[0].Node)
	}
}

func TestTimeLimitsParallelCapsAndToleratedFailures(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	contains(t, c.heddle("run", "--time", "200ms", "sleep", "100").expect(t, 124).stderr, "time limit of 200ms", "--time")

	capped := c.start(c.until("go"), "-n", "6", "--parallel", "2")
	equal(t, "reason", c.awaitRunning(capped, 2).Reason.Code, api.ReasonParallelLimit)
	c.touch("go")
	c.awaitEnd(capped, api.StateFinished)

	const spec = "stages: [{name: a, command: '[ $HEDDLE_TASK_INDEX -gt 1 ]', tasks: 5, tolerate: %d}, {name: b, after: a, command: 'true'}]"
	equal(t, "tasks", c.awaitEnd(c.submit(fmt.Sprintf(spec, 2)), api.StateFinished).Tasks, api.TaskCounts{Total: 6, Succeeded: 4, Failed: 2})
	equal(t, "tasks", c.awaitEnd(c.submit(fmt.Sprintf(spec, 1)), api.StateFailed).Tasks, api.TaskCounts{Total: 6, Succeeded: 3, Failed: 2, Skipped: 1})
}

func TestTasksRunWhereTheyAskTo(t *testing.T) {
	t.Parallel()
	c, east, west := twoNodes(t)
	labelled := c.addNode("--set", "node.label=ssd")
	for setting, want := range map[string]*node{
		"prefer: {hosts: [west]}": west, "prefer: {hosts: east}": east, "prefer: {racks: [/west]}": west, "exclude: [west]": east, "label: ssd": labelled,
	} {
		id := c.submit("stages: [{command: 'true', tasks: 3, " + setting + "}]")
		c.awaitEnd(id, api.StateFinished)
		for _, run := range c.runs(id) {
			equal(t, "the node for "+setting, run.Node, want.id)
		}
	}
	// A preference gives way when its host stays full.
	c.awaitRunning(c.submit("stages: [{command: '"+c.until("go")+"', tasks: 4, exclude: east}]"), 4)
	patient := c.submit("stages: [{command: 'true', prefer: {hosts: west}}]")
	c.awaitEnd(patient, api.StateFinished)
	equal(t, "the node", c.runs(patient)[0].Node, east.id)
}

func TestAGangStartsAndRestartsTogether(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	c.awaitRunning(c.start(c.until("free"), "-n", "3"), 3)
	// In the first try one member fails once all have started, and the others would wait for ever.
	gang := c.start(`echo $HEDDLE_TASK_TRY $HEDDLE_GANG_HOSTS >> members; [ $HEDDLE_TASK_TRY = 2 ] && exit
		[ $HEDDLE_TASK_INDEX = 4 ] || exec sleep 150; `+c.until("fail")+"; exit 1", "-n", "6", "--gang", "--retries", "1")
	if waiting := c.app(gang); waiting.Tasks.Running != 0 || waiting.Reason == nil {
		t.Fatalf("with room for 5 of its 6 members, the gang is %+v", waiting)
	}
	c.touch("free")
	first := c.awaitLines("members", 6)
	equal(t, "what the members were told", len(slices.Compact(slices.Clone(first))), 1)
	hosts := strings.Split(strings.TrimPrefix(first[0], "1 "), ",")
	for _, run := range c.runs(gang) {
		contains(t, run.Node, hosts[run.Task]+":")
	}
	c.touch("fail")
	c.awaitEnd(gang, api.StateFinished)
	equal(t, "second tries", strings.Count(readFile(c.path("members")), "2 "), 6)
}

func TestEachLineIsDataAndOnlyFailuresAreRerun(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	writeFile(t, c.path("list"), "\ufeffa b \r\n$(touch hacked)\r\n\r\nbad; one\r\n-n\r\n")
	writeFile(t, c.path("work"), "#!/bin/sh\nprintf '%s\\n' \"$1\"\ncase $1 in *bad*) [ -e mended ] || { echo broken >&2; exit 5; }; esac")
	first := c.heddle("run", "--each", "list", "--", "./work", "<{}>").expect(t, 5)
	equal(t, "items", sortedLines(first.stdout), []string{"<$(touch hacked)>", "<-n>", "<a b>", "<bad; one>"})
	contains(t, first.stderr, "task 2 failed with status 5", "the item of task 2 was: bad; one", "| broken", "heddle rerun 1 --failed")

	c.touch("mended")
	equal(t, "what ran again", c.heddle("rerun", "1", "--failed").expect(t, 0).stdout, "<bad; one>\n")
	contains(t, c.heddle("run", "--each", "list", "--", "sh", "-c", "echo {}").expect(t, 2).stderr, "HEDDLE_TASK_ITEM")
}

func TestARerunSeesTheOutputsOfTheFirstRun(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	c.awaitEnd(c.submit(`
stages:
  - name: make
    tasks: 3
    command: echo ran >> DIR/ledger; [ $HEDDLE_TASK_INDEX != 1 -o -e DIR/mended ] && echo $HEDDLE_TASK_INDEX > part-$HEDDLE_TASK_INDEX
    outputs: part-*
  - {name: join, after: make, command: 'cat part-* > all', outputs: all}`), api.StateFailed)
	c.touch("mended")
	c.heddle("rerun", "1", "--failed").expect(t, 0)
	c.heddle("get", "2", "-o", "out").expect(t, 0)
	equal(t, "the joined parts", readFile(c.path("out/all")), "0\n1\n2\n")
	equal(t, "runs of the first stage", len(c.awaitLines("ledger", 4)), 4)
}

func TestARerunRepeatsWhatWasComputedWithoutAToleratedTask(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	c.awaitEnd(c.submit(`
stages:
  - {name: sum, after: make, command: 'cat part*', outputs: part.make-0}
  - {name: make, tasks: 2, tolerate: 1, command: 'echo $HEDDLE_TASK_INDEX > part; [ $HEDDLE_TASK_INDEX = 0 -o -e DIR/mended ]', outputs: part}`), api.StateFinished)
	c.touch("mended")
	equal(t, "the sum", c.heddle("rerun", "1", "--failed").expect(t, 0).stdout, "0\n1\n")
	equal(t, "an input that is named as an output", c.heddle("get", "2", "--stage", "sum").expect(t, 0).stdout, "part.make-0\n")
	equal(t, "lines with no end", sortedLines(c.heddle("run", "-n", "2", "printf", "x").expect(t, 0).stdout), []string{"x", "x"})
}

func TestAMillionWaitingTasksCostNoMemory(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	c.awaitEnd(c.start("true", "-n", "20"), api.StateFinished)
	resident := func() int64 {
		info, err := (&process.Process{Pid: int32(c.rm.command.Process.Pid)}).MemoryInfo()
		check(t, err)
		return int64(info.RSS)
	}
	const jobs, tasks = 20, 1_000_000
	before := resident()
	for range jobs {
		equal(t, "tasks", c.app(c.start(c.until("never"), "-n", fmt.Sprint(tasks))).Tasks.Total, tasks)
	}
	if grown := resident() - before; grown > 2*jobs*tasks {
		t.Errorf("%d waiting tasks took %d bytes", jobs*tasks, grown)
	}
}

func TestProgressIsDrawnOnATerminalAndPlainElsewhere(t *testing.T) {
	t.Parallel()
	c, _, _ := twoNodes(t)
	spec := c.specFile("stages: [{name: map, command: 'true', tasks: 3}, {name: reduce, after: map, command: 'true'}]")
	plain := c.heddle("submit", spec).expect(t, 0).stderr
	contains(t, plain, "map: 3/3 succeeded\n", "reduce: 1/1 succeeded\n")
	if strings.ContainsAny(plain, "\x1b\r#") {
		t.Errorf("a pipe got drawing: %q", plain)
	}
	terminal := exec.Command("script", "--quiet", "--return", "--command", binDir+"/heddle submit --address "+c.url+" "+spec, "/dev/null")
	terminal.Env = []string{"TERM=xterm"}
	contains(t, run(t, terminal).expect(t, 0).stdout, "map    ["+strings.Repeat("#", 20)+"] 3/3 succeeded")
}
