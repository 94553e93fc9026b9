package bench

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/schedulers"
)

const mixedTarget = 100_000

// workload is how a cluster differs from the plain one. Any part may be left out.
type workload struct {
	name string
	tree tree
	// needsQueues leaves FIFO out.
	needsQueues bool
	plan        func(root *schedulers.QueueSpec)
	node        func(random *rand.Rand) schedulers.Vector
	ask         func(random *rand.Rand, nodes int) schedulers.AskSpec
	// eachSecond stirs the cluster, and preempts says that this must lead to victims.
	eachSecond func(c *cluster, second int)
	preempts   bool
}

var workloads = []workload{
	{name: "random shapes on unequal nodes, with GPUs", node: unequalNode, ask: randomShape},
	{name: "a third of the apps held by a limit or too big", plan: capSomeQueues, ask: oftenTooBig},
	{name: "one level of 5,000 queues", tree: tree{5000}, needsQueues: true},
	{name: "all apps in one leaf", tree: tree{1}},
	{name: "host and rack preferences", ask: preferring},
	{name: "preemption", needsQueues: true, plan: preemptAtOnce, eachSecond: leaveAndReturn, preempts: true},
}

func unequalNode(random *rand.Rand) schedulers.Vector {
	return schedulers.Vector{MemoryMB: 64 << 10 << random.IntN(3), VCores: 32 * (1 + random.Int64N(3)), Extra1: 8 * (random.Int64N(4) / 3)}
}

func randomShape(random *rand.Rand, _ int) schedulers.AskSpec {
	return schedulers.AskSpec{Size: schedulers.Vector{MemoryMB: 512 * (1 + random.Int64N(32)), VCores: 1 + random.Int64N(8), Extra1: random.Int64N(10) / 9 * (1 + random.Int64N(2))}}
}

// capSomeQueues holds a fifth of the apps, and oftenTooBig a sixth of the rest.
func capSomeQueues(root *schedulers.QueueSpec) {
	for _, q := range root.Children[:len(root.Children)/5] {
		q.Claim.Max = schedulers.Percent(1)
	}
}

func oftenTooBig(random *rand.Rand, _ int) schedulers.AskSpec {
	if random.IntN(6) == 0 {
		return schedulers.AskSpec{Size: containerSize.Times(48)}
	}
	return schedulers.AskSpec{Size: containerSize}
}

// preferring names the three hosts of a block of data, and the rack of another.
func preferring(random *rand.Rand, nodes int) schedulers.AskSpec {
	host := func() string { return hostName(random.IntN(nodes)) }
	return schedulers.AskSpec{Size: containerSize, Hosts: []string{host(), host(), host()}, Racks: []string{rackName(random.IntN(nodes))}}
}

func preemptAtOnce(q *schedulers.QueueSpec) {
	q.Preemption = schedulers.Preemption{AppAfter: schedulers.Never, Threshold: 1}
	for _, child := range q.Children {
		preemptAtOnce(child)
	}
}

// leaveAndReturn has one leaf in 200 give up all that it holds, while the last to do so wants it back.
func leaveAndReturn(c *cluster, second int) {
	const turns = 200
	away := map[*schedulers.Ask]bool{}
	for i := second % turns; i < len(c.asks); i += turns {
		away[c.asks[i]] = true
		c.engine.SetCount(c.asks[i], 0)
	}
	for _, node := range c.nodes {
		for container := range c.engine.ContainersOn(node) {
			if away[container.Ask] {
				c.engine.Release(container)
			}
		}
	}
	c.engine.Schedule(math.MaxInt)
	for i := (second - 1) % turns; i < len(c.asks); i += turns {
		c.engine.SetCount(c.asks[i], wantedPerApp)
	}
}

// tell gives the engine the time, in which each node beats once a second, and does what the ResourceManager does at each tick.
func (c *cluster) tell() {
	elapsed := time.Duration(c.turn) * time.Second / time.Duration(len(c.nodes))
	if elapsed-c.told < machine.TickInterval {
		return
	}
	newSecond := elapsed/time.Second != c.told/time.Second
	c.told = elapsed
	c.engine.Tick(time.Unix(0, 0).Add(elapsed))
	if began := time.Now(); newSecond && c.eachSecond != nil {
		c.eachSecond(c, int(elapsed/time.Second))
		c.stirring += time.Since(began)
	}
	for _, victim := range c.engine.Preempt() {
		c.finish(victim.Container)
		c.victims++
	}
}

// Mixed churns each unkind workload at size L, after enough of its time for timeouts and reservations to be at work.
func Mixed(classes []string, runs int, churnTime time.Duration, progress func(string)) ([]Measure, error) {
	return mixed(classes, Sizes[len(Sizes)-1], runs, churnTime, progress)
}

func mixed(classes []string, size Size, runs int, churnTime time.Duration, progress func(string)) (measures []Measure, err error) {
	const warmSeconds = 8
	for _, w := range workloads {
		for _, class := range classes {
			if driver, err := schedulers.Lookup(class); err == nil && driver.NoFile && w.needsQueues {
				continue
			}
			name := class + ": " + w.name
			progress(name)
			c, err := newCluster(class, size, w)
			if err != nil {
				return nil, err
			}
			for c.fill(); c.turn < warmSeconds*size.nodes; {
				c.beat()
			}
			var rates []float64
			for range runs {
				rates = append(rates, c.churnFor(churnTime))
			}
			if err = c.engine.Audit(); w.preempts && c.victims == 0 {
				err = errors.New("nothing was preempted")
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			measures = append(measures, atLeast(name, median(rates), "/s", mixedTarget))
		}
	}
	return measures, nil
}
