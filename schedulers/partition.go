package schedulers

import (
	"cmp"
	"slices"

	"github.com/heddle-rm/heddle/api"
)

// Partition is a set of nodes that is shared out on its own.
type Partition struct {
	Label string
	// Total is the capacity of all its nodes that are not retired.
	Total Vector

	index int
	// uncounted is unlimited in each resource that placement ignores, and else zero.
	uncounted Vector
	// perUnit is one unit of each counted resource, as a fraction of Total.
	perUnit [Dimensions]float64
	resized bool
	// pack fills one node before the next, where the default is to spread.
	pack       bool
	lastPlaced instant

	nodes map[*Node]struct{}
	hosts map[string][]*Node
	racks map[string]*rack
	// vacating lists the nodes with victims of preemption, and watchers the delayed asks by the places that they wait for.
	vacating map[*Node]struct{}
	watchers map[place]map[*Ask]struct{}
	// shapes counts the nodes of each capacity.
	shapes   map[Vector]int
	offering int
	// free indexes the offering nodes that have room. It holds each one's room
	// negated, so that the heap's least amount is the largest room.
	free heap[*Node]
	// unfit lists sizes that fit no node now, although each resource is free somewhere.
	unfit []Vector
}

// partition returns the partition of a label, which it makes if need be.
func (e *Engine) partition(label string) *Partition {
	if i := slices.IndexFunc(e.partitions, func(p *Partition) bool { return p.Label == label }); i >= 0 {
		return e.partitions[i]
	}
	p := &Partition{
		Label: label, index: len(e.partitions), pack: e.options.Placement == "pack",
		nodes: map[*Node]struct{}{}, hosts: map[string][]*Node{}, racks: map[string]*rack{}, shapes: map[Vector]int{},
		vacating: map[*Node]struct{}{}, watchers: map[place]map[*Ask]struct{}{},
	}
	p.setMemoryOnly(e.plan.MemoryOnly)
	e.partitions, e.entitlementsStale = append(e.partitions, p), true
	e.root.addBranches(p)
	return p
}

// qualifier follows the word "node" in a message about the partition.
func (p *Partition) qualifier() string {
	if p.Label == "" {
		return ""
	}
	return " labelled " + p.Label
}

// Fraction is the largest part of any counted resource that v takes: its dominant share.
func (p *Partition) Fraction(v Vector) float64 {
	return largest(float64(v.MemoryMB)*p.perUnit[0], float64(v.VCores)*p.perUnit[1],
		float64(v.Extra1)*p.perUnit[2], float64(v.Extra2)*p.perUnit[3])
}

// dominant is the counted resource of which v takes the largest part.
func (p *Partition) dominant(v Vector) (dominant Dimension) {
	for d := range Dimensions {
		if float64(v.At(d))*p.perUnit[d] > float64(v.At(dominant))*p.perUnit[dominant] {
			dominant = d
		}
	}
	return dominant
}

// largest is faster than max, which must allow for NaN and negative zero.
func largest(a, b, c, d float64) float64 {
	if b > a {
		a = b
	}
	if d > c {
		c = d
	}
	if c > a {
		return c
	}
	return a
}

func (p *Partition) setMemoryOnly(memoryOnly bool) {
	uncounted := Vector{}
	if memoryOnly {
		uncounted.VCores = Unlimited.VCores
	}
	if uncounted != p.uncounted {
		p.uncounted, p.unfit = uncounted, nil
		for n := range p.nodes {
			n.refresh()
		}
	}
	p.resize(p.Total)
}

func (p *Partition) resize(total Vector) {
	p.Total, p.resized = total, true
	for d := range Dimensions {
		p.perUnit[d] = 0
		if total.At(d) > 0 && p.uncounted.At(d) == 0 {
			p.perUnit[d] = 1 / float64(total.At(d))
		}
	}
}

func (p *Partition) add(n *Node) {
	p.nodes[n] = struct{}{}
	p.hosts[n.Host] = append(p.hosts[n.Host], n)
	if p.racks[n.Rack] == nil {
		p.racks[n.Rack] = &rack{}
	}
	n.rack = p.racks[n.Rack]
	n.rack.nodes = append(n.rack.nodes, n)
	p.shapes[n.Capacity]++
	p.resize(p.Total.Add(n.contribution()))
}

func (p *Partition) remove(n *Node) {
	isIt := func(other *Node) bool { return other == n }
	delete(p.nodes, n)
	delete(p.vacating, n)
	if p.hosts[n.Host] = slices.DeleteFunc(p.hosts[n.Host], isIt); len(p.hosts[n.Host]) == 0 {
		delete(p.hosts, n.Host)
	}
	if n.rack.nodes = slices.DeleteFunc(n.rack.nodes, isIt); len(n.rack.nodes) == 0 {
		delete(p.racks, n.Rack)
	}
	if p.shapes[n.Capacity]--; p.shapes[n.Capacity] == 0 {
		delete(p.shapes, n.Capacity)
	}
	p.resize(p.Total.Sub(n.contribution()))
}

// largestRoom is the most that is free of each resource, perhaps on different nodes.
func (p *Partition) largestRoom() Vector {
	_, least := p.free.top()
	return least.negated()
}

func (p *Partition) markUnfit(size Vector) {
	p.unfit = append(slices.DeleteFunc(p.unfit, size.Fits), size)
}

// couldHold reports whether size fits some node when that node is empty.
func (p *Partition) couldHold(size Vector) bool {
	for shape := range p.shapes {
		if size.Fits(shape.Max(p.uncounted)) {
			return true
		}
	}
	return false
}

// largestNode is the capacity of the node with most memory, then most cores.
func (p *Partition) largestNode() (largest Vector) {
	for shape := range p.shapes {
		for d := range Dimensions {
			if order := cmp.Compare(shape.At(d), largest.At(d)); order != 0 {
				if order > 0 {
					largest = shape
				}
				break
			}
		}
	}
	return largest
}

// mostFree is an upper bound on the room of all nodes together.
func (p *Partition) mostFree() Vector {
	return p.largestRoom().Min(everywhere(api.MaxAmount)).Max(Vector{}).Times(len(p.free.members)).Max(p.uncounted)
}
