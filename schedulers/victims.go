package schedulers

import (
	"cmp"
	"iter"
	"slices"
)

// donor is a leaf that victims may come from.
type donor struct {
	leaf *branch
	// excess is how many times its share it holds.
	excess float64
	// apps is in the reverse of the leaf's order. It is nil until it is needed.
	apps []donorApp
}

type donorApp struct {
	*branch
	key key
}

// donors is sorted with the furthest above its share first.
type donors []*donor

func newDonors(leaves []*branch) (list donors) {
	for _, leaf := range leaves {
		d := &donor{leaf: leaf, excess: leaf.excess()}
		if d.excess > 1 && leaf.staying().MemoryMB > 0 && !leaf.queue.Spec.Preemption.Protected {
			list = append(list, d)
		}
	}
	slices.SortFunc(list, compareDonors)
	return list
}

func (b *branch) excess() float64 { return b.ratio(b.staying(), b.share) }

func compareDonors(a, b *donor) int {
	return cmp.Or(cmp.Compare(b.excess, a.excess), cmp.Compare(b.leaf.id, a.leaf.id))
}

// keyAfterPreemption is where an app will stand in its leaf once its victims have ended.
func (b *branch) keyAfterPreemption() key {
	standing := b.Standing
	standing.Used = b.staying()
	return newKey(b.order.Rank(&standing, b.partition), b.id)
}

func compareDonorApps(a, b donorApp) int { return b.key.compare(a.key) }

// update follows the loss of containers by an app.
func (list donors) update(app *branch) {
	i := slices.IndexFunc(list, func(d *donor) bool { return d.leaf == app.parent.parent })
	if i < 0 {
		return
	}
	d := list[i]
	d.excess = d.leaf.excess()
	sink(list, i, compareDonors)
	if i = slices.IndexFunc(d.apps, func(a donorApp) bool { return a.branch == app }); i >= 0 {
		d.apps[i].key = app.keyAfterPreemption()
		sink(d.apps, i, compareDonorApps)
	}
}

// sink restores the order of a sorted list whose item i now belongs further back.
func sink[T any](list []T, i int, compare func(a, b T) int) {
	item := list[i]
	ahead, _ := slices.BinarySearchFunc(list[i+1:], item, compare)
	copy(list[i:], list[i+1:i+1+ahead])
	list[i+ahead] = item
}

// asks yields the asks that have containers, those to be taken from first.
func (list donors) asks(masters bool) iter.Seq[*Ask] {
	return func(yield func(*Ask) bool) {
		for _, d := range list {
			for _, app := range d.sortedApps() {
				for _, ask := range slices.Backward(app.asks) {
					if ask.live > 0 && (masters || !ask.Master) && !yield(ask) {
						return
					}
				}
			}
		}
	}
}

func (d *donor) sortedApps() []donorApp {
	if d.apps == nil {
		for _, user := range d.leaf.crowd.users {
			for _, app := range user.tenant.apps {
				if app.staying().MemoryMB > 0 {
					d.apps = append(d.apps, donorApp{app, app.keyAfterPreemption()})
				}
			}
		}
		slices.SortFunc(d.apps, compareDonorApps)
	}
	return d.apps
}

// candidates lists a node's containers in the order in which they are taken: masters
// last, then furthest above share, then last in their leaf's order, then youngest.
func (list donors) candidates(newestFirst iter.Seq[Container], masters bool) []Container {
	type candidate struct {
		Container
		donor int
		key   key
	}
	var candidates []candidate
	for c := range newestFirst {
		app := c.Ask.branch
		if c.doomed || c.Ask.Master && !masters || app.parent == nil {
			continue
		}
		leaf := &donor{leaf: app.parent.parent, excess: app.parent.parent.excess()}
		if i := list.find(leaf); i >= 0 {
			if c.Ask.Master {
				i += len(list)
			}
			candidates = append(candidates, candidate{c, i, app.keyAfterPreemption()})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.donor, b.donor), b.key.compare(a.key)) })
	containers := make([]Container, len(candidates))
	for i, c := range candidates {
		containers[i] = c.Container
	}
	return containers
}

// find searches by halves, and scans only when a rehearsal has moved the leaf's excess.
func (list donors) find(d *donor) int {
	if i, found := slices.BinarySearchFunc(list, d, compareDonors); found {
		return i
	}
	if len(list) > 1 && d.excess <= 1 {
		return -1
	}
	return slices.IndexFunc(list, func(other *donor) bool { return other.leaf == d.leaf })
}

// unit is containers that end together: one, a whole gang, or all that a master's app has.
type unit []Container

func (r *register) unitOf(c Container) (u unit) {
	if !c.Ask.Gang && !c.Ask.Master {
		return unit{c}
	}
	for ask := range c.Ask.App.asks() {
		if ask == c.Ask || c.Ask.Master {
			for member := range r.newestFirst(ask.running, ofAsk) {
				if !member.doomed {
					u = append(u, member)
				}
			}
		}
	}
	return u
}

func (u unit) setDoomed(doomed bool) {
	for _, c := range u {
		c.setDoomed(doomed)
	}
}
