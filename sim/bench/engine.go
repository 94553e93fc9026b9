// Package bench holds the benchmarks behind "heddle bench".
package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/schedulers"
)

// Size is the scale of an engine workload. It has as many apps as nodes.
type Size struct {
	Name  string
	nodes int
	tree  tree
}

// Sizes lists the scales, smallest first.
var Sizes = []Size{{"S", 100, tree{10}}, {"M", 1000, tree{10, 10}}, {"L", 10_000, tree{10, 10, 10}}}

// The workload: demand is twice the cluster.
const (
	nodesPerRack    = 40
	users           = 100
	slotsPerNode    = 64
	wantedPerApp    = 128
	finishedPerBeat = 4
)

var (
	nodeCapacity  = schedulers.Vector{MemoryMB: 128 << 10, VCores: slotsPerNode}
	containerSize = schedulers.Vector{MemoryMB: 2 << 10, VCores: 1}
)

// The engine's targets.
const (
	FillTarget  = 1_000_000
	ChurnTarget = 500_000
	BytesTarget = 250
)

// EngineResult is the median of several runs of one policy at one size.
type EngineResult struct {
	Policy            string  `json:"policy"`
	Size              string  `json:"size"`
	FillPerSecond     float64 `json:"fill_per_s"`
	ChurnPerSecond    float64 `json:"churn_per_s"`
	BytesPerContainer float64 `json:"bytes_per_container"`
}

// Met reports whether the result reaches every target.
func (r EngineResult) Met() bool {
	return r.FillPerSecond >= FillTarget && r.ChurnPerSecond >= ChurnTarget && r.BytesPerContainer <= BytesTarget
}

// Engine measures a policy on fresh clusters, churning each for the given time.
func Engine(class string, size Size, runs int, churnTime time.Duration) (EngineResult, error) {
	var fills, churns, bytes []float64
	for range runs {
		c, err := newCluster(class, size, workload{})
		if err != nil {
			return EngineResult{}, err
		}
		empty, start := liveHeap(), time.Now()
		placed := c.fill()
		fills = append(fills, float64(placed)/time.Since(start).Seconds())
		bytes = append(bytes, (liveHeap()-empty)/float64(placed))
		churns = append(churns, c.churnFor(churnTime))
		if held := c.engine.Totals().Containers; placed != size.nodes*slotsPerNode || held != placed {
			return EngineResult{}, fmt.Errorf("%s at size %s has %d slots, yet filled %d and ended with %d",
				class, size.Name, size.nodes*slotsPerNode, placed, held)
		}
	}
	return EngineResult{class, size.Name, math.Round(median(fills)), math.Round(median(churns)), math.Round(median(bytes))}, nil
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// cluster makes the calls that the ResourceManager makes for each heartbeat.
type cluster struct {
	workload
	engine *schedulers.Engine
	nodes  []*schedulers.Node
	asks   []*schedulers.Ask
	// turn counts beats, and told is the engine's time.
	turn, victims int
	told          time.Duration
	// stirring is the time that the workload itself has taken.
	stirring time.Duration
}

func hostName(node int) string { return fmt.Sprintf("host%05d", node) }
func nodeID(node int) string   { return hostName(node) + ":8042" }
func rackName(node int) string { return fmt.Sprint("/rack", node/nodesPerRack) }
func userOf(app int) string    { return fmt.Sprint("user", app%users) }

func newCluster(class string, size Size, w workload) (*cluster, error) {
	settings, _, err := conf.Load(conf.Sources{Set: []string{"data-dir=."}})
	if err != nil {
		return nil, err
	}
	if w.tree != nil {
		size.tree = w.tree
	}
	options := schedulers.NewOptions(settings.Scheduler)
	policy, err := size.tree.policy(class, options)
	if err != nil {
		return nil, err
	} else if w.plan != nil {
		w.plan(policy.Plan().Root)
	}
	c := &cluster{workload: w, engine: schedulers.New(policy, options)}
	c.engine.Tick(time.Unix(0, 0))
	leaves, random := size.tree.leaves(), rand.New(rand.NewPCG(1, 2))
	for i := range size.nodes {
		node, ask := schedulers.NodeSpec{ID: nodeID(i), Host: hostName(i), Rack: rackName(i), Capacity: nodeCapacity}, schedulers.AskSpec{Size: containerSize}
		if w.node != nil {
			node.Capacity = w.node(random)
		}
		if w.ask != nil {
			ask = w.ask(random, size.nodes)
		}
		c.nodes = append(c.nodes, c.engine.AddNode(node))
		app, err := c.engine.Submit(schedulers.Submission{AppSpec: schedulers.AppSpec{Seq: uint32(i + 1), User: userOf(i)},
			Applicant: schedulers.Applicant{User: userOf(i), Queue: leaves[i%len(leaves)]}})
		if err != nil {
			return nil, err
		}
		c.asks = append(c.asks, c.engine.NewAsk(app, ask))
		c.engine.SetCount(c.asks[i], wantedPerApp)
	}
	return c, nil
}

// fill has each node send its first heartbeat, and returns the containers placed.
func (c *cluster) fill() (placed int) {
	for _, node := range c.nodes {
		c.engine.Offer(node, true)
		placed += len(c.engine.Schedule(math.MaxInt))
	}
	return placed
}

// beat has the next node report its oldest containers finished, and returns those placed.
func (c *cluster) beat() int {
	node := c.nodes[c.turn%len(c.nodes)]
	c.turn++
	c.tell()
	finished := 0
	for container := range c.engine.ContainersOn(node) {
		c.finish(container)
		if finished++; finished == finishedPerBeat {
			break
		}
	}
	c.engine.Offer(node, true)
	return len(c.engine.Schedule(math.MaxInt))
}

func (c *cluster) finish(container schedulers.Container) {
	c.engine.Release(container)
	c.engine.SetCount(container.Ask, container.Ask.Count()+1)
}

func (c *cluster) churnFor(duration time.Duration) (perSecond float64) {
	const beatsPerClockRead = 256
	placed, start := 0, time.Now()
	for c.stirring = 0; time.Since(start) < duration; {
		for range beatsPerClockRead {
			placed += c.beat()
		}
	}
	return float64(placed) / (time.Since(start) - c.stirring).Seconds()
}
