package schedulers

import (
	"iter"
	"slices"

	"github.com/heddle-rm/heddle/api"
)

// NodeSpec describes a worker.
type NodeSpec struct {
	ID, Host, Rack string
	Capacity       Vector
}

// Node is a worker that is part of the cluster.
type Node struct {
	NodeSpec
	partition *Partition
	id        uint32
	seat      seat
	offering  bool

	used       Vector
	containers int
	// oldest and newest are the ends of the list of containers.
	oldest, newest *Container
}

// Container is room on a node that an app holds.
type Container struct {
	Ask  *Ask
	Node *Node
	// Tag is the caller's, to tell its containers apart.
	Tag uint64

	older, newer *Container
}

// Used is what the node's containers hold.
func (n *Node) Used() Vector { return n.used }

// Count is the number of containers on the node.
func (n *Node) Count() int { return n.containers }

// Containers yields the node's containers, oldest first. Each may be released when yielded.
func (n *Node) Containers() iter.Seq[*Container] {
	return func(yield func(*Container) bool) {
		for c := n.oldest; c != nil; {
			next := c.newer
			if !yield(c) {
				return
			}
			c = next
		}
	}
}

func (n *Node) room() Vector { return n.Capacity.Sub(n.used).Max(n.partition.uncounted) }

// refresh indexes the node by its room. Every container takes memory and a core,
// so a node that lacks either is left out.
func (n *Node) refresh() {
	p, room := n.partition, n.room()
	if !n.offering || room.MemoryMB == 0 || room.VCores == 0 {
		p.free.drop(&n.seat)
		return
	}
	if len(p.unfit) > 0 {
		p.unfit = slices.DeleteFunc(p.unfit, func(size Vector) bool { return size.Fits(room) })
	}
	fullness := largest(float64(n.used.MemoryMB)/float64(n.Capacity.MemoryMB), float64(n.used.VCores)/float64(n.Capacity.VCores), 0, 0)
	p.free.put(member[*Node]{item: n, seat: &n.seat}, newKey(RankOf(0, fullness), n.id), room.negated())
}

// AddNode counts a node in the cluster's size. It gets work once it offers.
func (e *Engine) AddNode(spec NodeSpec) *Node {
	e.nextNode++
	n := &Node{NodeSpec: spec, partition: e.partitions[0], id: e.nextNode}
	n.partition.add(n)
	e.entitlementsStale = true
	return n
}

// RemoveNode forgets a node, whose containers must have been released.
func (e *Engine) RemoveNode(n *Node) {
	e.Offer(n, false)
	n.partition.remove(n)
	e.entitlementsStale = true
}

// Resize changes a node's capacity. Containers that no longer fit keep running.
func (e *Engine) Resize(n *Node, capacity Vector) {
	if capacity == n.Capacity {
		return
	}
	n.partition.remove(n)
	n.Capacity = capacity
	n.partition.add(n)
	n.refresh()
	e.entitlementsStale = true
}

// Offer says whether a node takes new containers. An offer stands until it is withdrawn.
func (e *Engine) Offer(n *Node, offering bool) {
	if n.offering == offering {
		return
	}
	if n.offering = offering; offering {
		n.partition.offering++
	} else {
		n.partition.offering--
	}
	n.refresh()
}

// Adopt accounts for a container that is already running, whatever the limits.
// The ask's count stays as it is.
func (e *Engine) Adopt(ask *Ask, n *Node) *Container { return e.occupy(ask, n, Vector{}) }

func (e *Engine) occupy(ask *Ask, n *Node, pending Vector) *Container {
	c := &Container{Ask: ask, Node: n, older: n.newest}
	if n.newest != nil {
		n.newest.newer = c
	} else {
		n.oldest = c
	}
	n.newest = c
	n.containers++
	e.containers++
	n.used = n.used.Add(ask.Size)
	n.refresh()
	ask.branch.charge(ask.Size, pending)
	return c
}

// Release frees a container's room.
func (e *Engine) Release(c *Container) {
	n := c.Node
	if c.older != nil {
		c.older.newer = c.newer
	} else {
		n.oldest = c.newer
	}
	if c.newer != nil {
		c.newer.older = c.older
	} else {
		n.newest = c.older
	}
	c.older, c.newer = nil, nil
	n.containers--
	e.containers--
	n.used = n.used.Sub(c.Ask.Size)
	n.refresh()
	c.Ask.branch.charge(c.Ask.Size.negated(), Vector{})
}

// MaxContainer is the most of each resource that a container may ask for.
// It is zero while there is neither a node nor a setting to go by.
func (e *Engine) MaxContainer() (most Vector) {
	for _, p := range e.partitions {
		for shape := range p.shapes {
			most = most.Max(shape)
		}
	}
	for d := range Dimensions {
		if set := e.options.MaxContainer.At(d); set > 0 && (set < most.At(d) || most.At(d) == 0) {
			most.Set(d, set)
		}
	}
	return most
}

// CheckSize refuses a container that the settings forbid, or that is larger than every node.
// A cluster with no nodes takes any size, and says so while the app waits.
func (e *Engine) CheckSize(size Vector) error {
	describe := e.options.Extras.Resources
	for d := range Dimensions {
		if most := e.options.MaxContainer.At(d); most > 0 && size.At(d) > most {
			return api.Invalid(e.options.Extras.name(d), "a container of %s is over the limit of %s (scheduler.max-container-%s)",
				describe(size), e.options.Extras.describe(d, most), e.options.Extras.name(d))
		}
	}
	p := e.partitions[0]
	if len(p.nodes) == 0 || p.couldHold(size) {
		return nil
	}
	largest := p.largestNode()
	return api.Invalid(e.options.Extras.name(size.firstOver(largest.Max(p.uncounted))),
		"a container of %s fits no node; the largest has %s", describe(size), describe(largest))
}
