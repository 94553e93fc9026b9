package schedulers_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/conf"
	. "github.com/heddle-rm/heddle/schedulers"
	_ "github.com/heddle-rm/heddle/schedulers/builtin"
)

// features is what a random world may have.
type features struct {
	// limits allows maximums, user limits and limits on apps; shapes allows containers and nodes of different sizes.
	limits, shapes, preemption, gangs, locality bool
}

// world is an engine with a random tree, and plain lists of what it has been told.
type world struct {
	*Engine
	features
	t                 *rapid.T
	class, calculator string
	options           Options
	policy            Policy
	now               time.Time
	nodes             []*Node
	apps              []*App
	asks              []*Ask
	containers        []Container
	lastSeq           uint32
}

func (w *world) between(low, high int) int { return rapid.IntRange(low, high).Draw(w.t, "") }

func (w *world) oneIn(n int) bool { return w.between(1, n) == n }

func pickOf[T any](w *world, items []T) T { return items[w.between(0, len(items)-1)] }

func newWorld(t *rapid.T, f features) *world {
	w := &world{t: t, features: f, now: time.Unix(0, 0), class: rapid.SampledFrom([]string{"fair", "capacity", "fifo"}).Draw(t, "class")}
	w.options = NewOptions(conf.Scheduler{Preemption: &f.preemption, LocalityWait: time.Second, Placement: pickOf(w, []string{"spread", "pack"}),
		Capacity: conf.Capacity{PreemptionDelay: time.Second, PreemptionWithinLeaf: w.oneIn(2)}})
	w.calculator = pickOf(w, []string{"default", "dominant"})
	w.policy = w.randomPolicy()
	w.Engine = New(w.policy, w.options)
	w.Tick(w.now)
	for range w.between(1, 6) {
		w.addNode()
	}
	return w
}

func (w *world) randomPolicy() Policy {
	driver, _ := Lookup(w.class)
	if driver.NoFile {
		return driver.Default(w.options)
	}
	file := "queues: " + w.randomQueues(0)
	if w.class == "fair" {
		file += fmt.Sprintf("\ndefaultQueueSchedulingPolicy: %s\ndefaultMinSharePreemptionTimeout: 1", pickOf(w, []string{"fair", "drf"}))
		file += "\ndefaultFairSharePreemptionTimeout: 2\ndefaultFairSharePreemptionThreshold: 1"
	} else {
		file += "\nmaximum-applications: 100000\nresource-calculator: " + w.calculator
	}
	if w.limits && w.oneIn(3) {
		file += map[string]string{"fair": "\nuserMaxAppsDefault: 2", "capacity": "\nuser.max-parallel-apps: 2"}[w.class]
	}
	policy, _, err := driver.Read("random.yaml", []byte(file), w.options)
	if err != nil {
		w.t.Fatal(err, "\n", file)
	}
	w.t.Log(file)
	return policy
}

func (w *world) randomQueues(depth int) string {
	var queues []string
	for i := range w.between(1, 3) {
		fields, leaf := []string{fmt.Sprint("name: q", i)}, depth == 2 || !w.oneIn(3)
		add := func(when bool, format string, args ...any) {
			if when {
				fields = append(fields, fmt.Sprintf(format, args...))
			}
		}
		if w.class == "fair" {
			add(true, "weight: %d", w.between(0, 4))
			add(w.oneIn(3), "minResources: '%[1]d gb, %[1]d vcores'", w.between(1, 12))
			add(w.limits && w.oneIn(3), "maxResources: '%d gb, %d vcores'", w.between(2, 20), w.between(2, 20))
			add(w.limits && w.oneIn(4), "maxRunningApps: %d", w.between(1, 3))
			add(leaf && w.oneIn(3), "schedulingPolicy: fifo")
		} else {
			add(true, "capacity: %dw", w.between(1, 4))
			add(w.limits && w.oneIn(3), "maximum-capacity: %d", w.between(20, 90))
			add(w.limits && w.oneIn(4), "max-parallel-apps: %d", w.between(1, 3))
			add(leaf && w.limits, "user-limit-factor: %d, minimum-user-limit-percent: %d", pickOf(w, []int{-1, 1, 2}), pickOf(w, []int{100, 25, 50}))
			add(leaf && !w.limits, "user-limit-factor: -1")
			add(leaf && w.oneIn(3), "ordering-policy: fair")
		}
		if !leaf {
			add(true, "queues: %s", w.randomQueues(depth+1))
		}
		queues = append(queues, "{"+strings.Join(fields, ", ")+"}")
	}
	return "[" + strings.Join(queues, ", ") + "]"
}

func (w *world) size(most int) Vector {
	if !w.shapes {
		return Vector{MemoryMB: 1024, VCores: 1}
	}
	return Vector{MemoryMB: 1024 * int64(w.between(1, most)), VCores: int64(w.between(1, most))}
}

func (w *world) addNode() {
	w.lastSeq++
	host := fmt.Sprint("host", w.lastSeq)
	n := w.AddNode(NodeSpec{ID: host, Host: host, Rack: fmt.Sprint("/rack", w.lastSeq%2), Capacity: w.size(2).Times(w.between(4, 8))})
	w.nodes = append(w.nodes, n)
	w.Offer(n, true)
}

func (w *world) leaves() (paths []string) {
	w.policy.Plan().Root.Walk(func(q *QueueSpec) {
		if q.IsLeaf() {
			paths = append(paths, q.Path)
		}
	})
	return paths
}

func (w *world) submit() {
	w.lastSeq++
	user := pickOf(w, []string{"ann", "bob", "cy"})
	app, err := w.Submit(Submission{AppSpec: AppSpec{Seq: w.lastSeq, User: user, Priority: api.Priority(w.between(0, 2))},
		Applicant: Applicant{User: user, Queue: pickOf(w, w.leaves())}})
	if err != nil {
		w.t.Fatal(err)
	}
	w.apps = append(w.apps, app)
	for range w.between(1, 2) {
		spec, count := AskSpec{Size: w.size(4), Gang: w.gangs && w.oneIn(4)}, w.between(1, 30)
		if w.locality && w.oneIn(2) {
			spec.Hosts, spec.Exclude = []string{pickOf(w, w.nodes).Host}, []string{pickOf(w, w.nodes).Host}[:w.between(0, 1)]
		}
		if spec.Gang {
			count = w.between(2, 5)
		}
		ask := w.NewAsk(app, spec)
		w.asks = append(w.asks, ask)
		w.SetCount(ask, count)
	}
}

// end releases the containers that match, each gang whole, and has their apps ask for them again if they are to.
func (w *world) end(match func(Container) bool, askAgain bool) (ended int) {
	gangs := map[*Ask]bool{}
	for _, c := range w.containers {
		gangs[c.Ask] = gangs[c.Ask] || c.Ask.Gang && match(c)
	}
	w.containers = slices.DeleteFunc(w.containers, func(c Container) bool {
		if !gangs[c.Ask] && !match(c) {
			return false
		}
		if w.Release(c); askAgain {
			w.SetCount(c.Ask, c.Ask.Count()+1)
		}
		ended++
		return true
	})
	return ended
}

func (w *world) schedule() int {
	placed := w.Schedule(math.MaxInt)
	w.containers = append(w.containers, placed...)
	return len(placed)
}

func (w *world) pass(time time.Duration) {
	w.now = w.now.Add(time)
	w.Tick(w.now)
}

// actions is what may happen to a cluster besides scheduling.
func (w *world) actions() map[string]func(*rapid.T) {
	onApp := func(act func(*App)) func(*rapid.T) {
		return func(*rapid.T) {
			if len(w.apps) > 0 {
				act(pickOf(w, w.apps))
			}
		}
	}
	return map[string]func(*rapid.T){
		"submit":      func(*rapid.T) { w.submit() },
		"submit more": func(*rapid.T) { w.submit() },
		"add a node":  func(*rapid.T) { w.addNode() },
		"containers end": func(*rapid.T) {
			for range min(len(w.containers), w.between(1, 5)) {
				if len(w.containers) > 0 {
					chosen := pickOf(w, w.containers)
					w.end(func(c Container) bool { return c == chosen }, w.oneIn(2))
				}
			}
		},
		"lose a node": func(*rapid.T) {
			if n := pickOf(w, w.nodes); len(w.nodes) > 1 {
				w.end(func(c Container) bool { return c.Node == n }, true)
				w.RemoveNode(n)
				w.nodes = slices.DeleteFunc(w.nodes, func(other *Node) bool { return other == n })
			}
		},
		"an app ends": onApp(func(app *App) {
			w.end(func(c Container) bool { return c.Ask.App == app }, false)
			w.Remove(app)
			w.apps = slices.DeleteFunc(w.apps, func(other *App) bool { return other == app })
			w.asks = slices.DeleteFunc(w.asks, func(ask *Ask) bool { return ask.App == app })
		}),
		"change a priority": onApp(func(app *App) { w.SetPriority(app, api.Priority(w.between(0, 2))) }),
		"move": onApp(func(app *App) {
			_ = w.Move(app, Applicant{Queue: pickOf(w, w.leaves())}, true, app.Used() != Vector{}) // a refusal must change nothing, which the audit sees
		}),
	}
}

func (w *world) queues() map[string]api.Queue {
	byPath := map[string]api.Queue{}
	for _, q := range w.Queues().Queues {
		byPath[q.Path] = q
	}
	return byPath
}

// counted drops the cores when the policy ignores them.
func (w *world) counted(v Vector) Vector {
	if w.policy.Plan().MemoryOnly {
		v.VCores = 0
	}
	return v
}

func vectorOf(r api.Resources) Vector { return Vector{MemoryMB: r.MemoryMB, VCores: r.VCores} }

func (w *world) audit() {
	if err := w.Audit(); err != nil {
		w.t.Fatal(err)
	}
	for _, n := range w.nodes {
		if !w.counted(n.Used()).Fits(n.Capacity) {
			w.t.Fatalf("%s has %v in use, of %v", n.ID, n.Used(), n.Capacity)
		}
	}
}
