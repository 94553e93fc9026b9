package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heddle-rm/heddle/api"
)

var (
	killRounds = flag.Int("kill-rounds", 12, "rounds of kill -9")
	killSeed   = flag.Uint64("kill-seed", 1, "the seed that picks whom to kill, and when")
)

func TestEveryTaskRunsOnceThroughRandomKills(t *testing.T) {
	t.Parallel()
	c, east, west := twoNodes(t)
	random := rand.New(rand.NewPCG(*killSeed, 0))
	const tasks, members = 12, 3
	var want []string
	var followers []*daemon
	for round := range *killRounds {
		spec := fmt.Sprintf(`
stages:
  - {name: a, tasks: %d, command: &note 'echo %d $HEDDLE_STAGE $HEDDLE_TASK_INDEX | tee -a DIR/ledger; sleep 0.0$((HEDDLE_TASK_INDEX %% 9)); touch out', outputs: out}
  - {name: b, tasks: %d, command: *note, after: a, gang: true}`, tasks, round, members)
		for task := range tasks + members {
			want = append(want, fmt.Sprint(round, []string{" a ", " b "}[task/tasks], task%tasks))
		}
		followers = append(followers, startDaemon(t, c.command("heddle", "submit", c.specFile(spec))))
		followers[round].awaitLog("submitted")
		<-time.After(time.Duration(random.IntN(150)) * time.Millisecond) // picks the instant, and waits for nothing
		if n := []*node{east, west, nil, nil}[random.IntN(4)]; n != nil {
			n.stop(syscall.SIGKILL)
			c.startNode(n)
		} else {
			c.restartRM()
		}
		c.rmadmin("audit").expect(t, 0)
	}
	for round, follower := range followers {
		equal(t, "the status of a client", follower.awaitExit(), 0)
		equal(t, "lines that it showed", strings.Count("\n"+follower.log(), fmt.Sprintf("\n%d ", round)), tasks+members)
		equal(t, "tasks", c.app(api.AppID{Seq: uint32(round + 1)}).Tasks, api.TaskCounts{Total: tasks + members, Succeeded: tasks + members})
	}
	slices.Sort(want)
	c.expectLedger(want...)
}

func TestAKillThatWasAcknowledgedSurvivesACrash(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	n := c.addNode()
	id := c.start("echo >> started; " + c.until("never"))
	c.awaitLines("started", 1)
	n.stop(syscall.SIGKILL)
	_, err := c.client.Kill(t.Context(), id)
	check(t, err)
	c.restartRM()
	c.startNode(n)
	c.awaitEnd(id, api.StateKilled)
}
