package schedulers

import (
	"cmp"
	"slices"
)

// Partition is a set of nodes that is shared out on its own.
type Partition struct {
	Label string
	// Total is the capacity of all its nodes.
	Total Vector

	index int
	// uncounted is unlimited in each resource that placement ignores, and else zero.
	uncounted Vector
	// perUnit is one unit of each counted resource, as a fraction of Total.
	perUnit [Dimensions]float64
	resized bool

	nodes map[*Node]struct{}
	// shapes counts the nodes of each capacity.
	shapes   map[Vector]int
	offering int
	// free indexes the offering nodes that have room. It holds each one's room
	// negated, so that the heap's least amount is the largest room.
	free heap[*Node]
	// unfit lists sizes that fit no node now, although each resource is free somewhere.
	unfit []Vector
}

func newPartition(index int, label string) *Partition {
	return &Partition{Label: label, index: index, nodes: map[*Node]struct{}{}, shapes: map[Vector]int{}}
}

// Fraction is the largest part of any counted resource that v takes: its dominant share.
func (p *Partition) Fraction(v Vector) float64 {
	return largest(float64(v.MemoryMB)*p.perUnit[0], float64(v.VCores)*p.perUnit[1],
		float64(v.Extra1)*p.perUnit[2], float64(v.Extra2)*p.perUnit[3])
}

// Dominant is the counted resource of which v takes the largest part.
func (p *Partition) Dominant(v Vector) (dominant Dimension) {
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
	p.shapes[n.Capacity]++
	p.resize(p.Total.Add(n.Capacity))
}

func (p *Partition) remove(n *Node) {
	delete(p.nodes, n)
	if p.shapes[n.Capacity]--; p.shapes[n.Capacity] == 0 {
		delete(p.shapes, n.Capacity)
	}
	p.resize(p.Total.Sub(n.Capacity))
}

// largestRoom is the most that is free of each resource, perhaps on different nodes.
func (p *Partition) largestRoom() Vector {
	_, least := p.free.top()
	return least.negated()
}

// nodeFor returns the emptiest node with room for size, if there is one.
func (p *Partition) nodeFor(size Vector) *Node {
	return p.free.first(&probe[*Node]{room: size.negated()})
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
