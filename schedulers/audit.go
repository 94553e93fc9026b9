package schedulers

import (
	"errors"
	"fmt"
)

// Audit recounts the books from the containers and asks themselves, and returns what does not add up.
func (e *Engine) Audit() error {
	faults := []error{e.AuditTotals()}
	for _, p := range e.partitions {
		for n := range p.nodes {
			faults = append(faults, e.AuditNode(n))
		}
	}
	for _, app := range e.apps {
		faults = append(faults, e.AuditApp(app))
	}
	return errors.Join(faults...)
}

// AuditNode is, like AuditApp, a part that visits containers. The parts need not be done at one moment.
func (e *Engine) AuditNode(n *Node) error {
	var used, doomed Vector
	containers := 0
	for c := range e.ContainersOn(n) {
		if used, containers = used.Add(c.Ask.Size), containers+1; c.doomed {
			doomed = doomed.Add(c.Ask.Size)
		}
		if c.Node != n {
			return fmt.Errorf("node %s lists a container of app %d that is elsewhere", n.ID, c.Ask.App.Seq)
		} else if e.apps[c.Ask.App.Seq] != c.Ask.App {
			return fmt.Errorf("node %s has a container of app %d, which has gone", n.ID, c.Ask.App.Seq)
		}
	}
	if used != n.used || doomed != n.doomed || containers != n.containers {
		return fmt.Errorf("node %s counts %v used in %d containers, and has %v in %d", n.ID, n.used, n.containers, used, containers)
	}
	return nil
}

// AuditApp recounts an app's containers.
func (e *Engine) AuditApp(a *App) error {
	for ask := range a.asks() {
		live := 0
		for c := range e.register.newestFirst(ask.running, ofAsk) {
			if c.Ask == ask {
				live++
			}
		}
		if live != ask.live {
			return fmt.Errorf("app %d counts %d containers, and has %d", a.Seq, ask.live, live)
		}
	}
	return nil
}

// AuditTotals is the part that checks each sum against the counts of the asks and the nodes.
func (e *Engine) AuditTotals() error {
	a := &audit{Engine: e, books: make(map[*branch]*book, 2*len(e.apps)), held: map[*Node]Vector{}, holds: map[*Ask]int{}}
	for _, h := range e.holds {
		a.held[h.node], a.holds[h.ask] = a.held[h.node].Add(h.ask.Size), a.holds[h.ask]+1
		a.post(h.ask, book{used: h.ask.Size, held: h.ask.Size})
	}
	containers, pending := 0, 0
	for _, p := range e.partitions {
		var total Vector
		for n := range p.nodes {
			total, containers = total.Add(n.contribution()), containers+a.node(n)
		}
		a.expect(total == p.Total, "partition %q has %v, and its nodes %v", p.Label, p.Total, total)
	}
	running := map[*gate]int{}
	for _, app := range e.apps {
		pending += a.app(app, running)
	}
	a.expect(containers == e.register.tenancies.count() && a.live == containers && pending == e.pendingContainers,
		"%d containers run and %d are pending, where the engine counts %d and %d", containers, pending, e.register.tenancies.count(), e.pendingContainers)
	for _, g := range e.userGates {
		a.gate(g, running[g])
	}
	for _, b := range e.root.branches {
		a.branch(b, running)
	}
	return errors.Join(a.faults...)
}

type audit struct {
	*Engine
	books  map[*branch]*book
	held   map[*Node]Vector
	holds  map[*Ask]int
	live   int
	faults []error
}

type book struct{ used, pending, held, doomed Vector }

func (a *audit) expect(holds bool, format string, args ...any) {
	const mostFaults = 20
	if !holds && len(a.faults) < mostFaults {
		a.faults = append(a.faults, fmt.Errorf(format, args...))
	}
}

func (a *audit) post(ask *Ask, entry book) {
	for b := ask.branch; b != nil; b = b.parent {
		if a.books[b] == nil {
			a.books[b] = &book{}
		}
		sum := a.books[b]
		*sum = book{sum.used.Add(entry.used), sum.pending.Add(entry.pending), sum.held.Add(entry.held), sum.doomed.Add(entry.doomed)}
	}
}

func (a *audit) node(n *Node) (containers int) {
	if n.doomed != (Vector{}) {
		for c := range a.ContainersOn(n) {
			if c.doomed {
				a.post(c.Ask, book{doomed: c.Ask.Size})
			}
		}
	}
	a.expect(a.held[n] == n.held, "node %s counts %v held, and has %v", n.ID, n.held, a.held[n])
	a.expect(n.offering || n.seat == 0 && n.held == (Vector{}), "node %s does not offer, yet is indexed or held", n.ID)
	return n.containers
}

func (a *audit) app(app *App, running map[*gate]int) (pending int) {
	for ask := range app.asks() {
		a.expect(ask.holds == a.holds[ask] && ask.holds <= ask.count, "app %d wants %d containers and counts %d holds, of %d", app.Seq, ask.count, ask.holds, a.holds[ask])
		a.expect(!ask.Gang || ask.holds == 0 || ask.holds == ask.count, "app %d holds room for part of a gang", app.Seq)
		a.post(ask, book{used: ask.Size.Times(ask.live), pending: ask.demand()})
		pending, a.live = pending+ask.count, a.live+ask.live
	}
	if app.stage == atGates {
		a.expect(app.blocker != nil && app.blocker.full(), "app %d waits at no gate that is full", app.Seq)
		return pending
	}
	for _, g := range a.gatesOf(app) {
		running[g]++
	}
	return pending
}

func (a *audit) gate(g *gate, running int) {
	a.expect(g.running == running, "a limit on apps counts %d running, of %d", g.running, running)
}

func (a *audit) compare(b *branch, name string) {
	var want book
	if a.books[b] != nil {
		want = *a.books[b]
	}
	if got := (book{b.Used, b.Pending, b.held, b.doomed}); got != want {
		a.expect(false, "%s counts %+v, and has %+v", name, got, want)
	}
}

func (a *audit) branch(b *branch, running map[*gate]int) {
	a.compare(b, "queue "+b.queue.Spec.Path)
	a.gate(&b.queue.gate, running[&b.queue.gate])
	if b.kind == leafBranch {
		for name, user := range b.crowd.users {
			a.compare(user, "user "+name)
			for _, app := range user.tenant.apps {
				a.compare(app, fmt.Sprint("app ", app.id))
			}
		}
	}
	for _, child := range b.queue.children {
		a.branch(child.branches[b.partition.index], running)
	}
}
