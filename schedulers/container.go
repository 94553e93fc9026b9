package schedulers

import "iter"

// Container is room on a node that an app holds. Once it is released, only Ask and Node mean anything.
type Container struct {
	Ask    *Ask
	Node   *Node
	Handle Handle
	*tenancy
}

// Handle stands for a container until it is released. None is zero.
type Handle uint32

// tenancy is all that is kept of a container. It has no pointer, so the garbage collector never visits the very many that there are.
type tenancy struct {
	ask  askNumber
	node nodeNumber
	// Tag is the caller's, to tell its containers apart.
	Tag   uint32
	links [2]link
	// doomed marks a victim of preemption that has not ended yet.
	doomed bool
}

type (
	askNumber  uint32
	nodeNumber uint32
)

// register has the containers, and the asks and nodes that have any.
type register struct {
	tenancies table[Handle, tenancy]
	asks      table[askNumber, *Ask]
	nodes     table[nodeNumber, *Node]
}

// A container is in two chains.
type chainKind int

const (
	ofNode chainKind = iota
	ofAsk
)

type link struct{ older, newer Handle }

// chain lists containers by age.
type chain struct{ oldest, newest Handle }

func (r *register) container(handle Handle) Container {
	t := r.tenancies.at(handle)
	return Container{*r.asks.at(t.ask), *r.nodes.at(t.node), handle, t}
}

func (r *register) add(ask *Ask, n *Node) Container {
	if ask.live++; ask.live == 1 {
		ask.number = r.asks.add(ask)
	}
	if n.containers++; n.containers == 1 {
		n.number = r.nodes.add(n)
	}
	handle := r.tenancies.add(tenancy{ask: ask.number, node: n.number})
	c := Container{ask, n, handle, r.tenancies.at(handle)}
	r.link(&n.running, c, ofNode)
	r.link(&ask.running, c, ofAsk)
	return c
}

func (r *register) drop(c Container) {
	r.unlink(&c.Node.running, c, ofNode)
	r.unlink(&c.Ask.running, c, ofAsk)
	if c.Ask.live--; c.Ask.live == 0 {
		r.asks.drop(c.ask)
	}
	if c.Node.containers--; c.Node.containers == 0 {
		r.nodes.drop(c.node)
	}
	r.tenancies.drop(c.Handle)
}

func (r *register) link(list *chain, c Container, kind chainKind) {
	if c.links[kind].older = list.newest; list.newest != 0 {
		r.tenancies.at(list.newest).links[kind].newer = c.Handle
	} else {
		list.oldest = c.Handle
	}
	list.newest = c.Handle
}

func (r *register) unlink(list *chain, c Container, kind chainKind) {
	own := c.links[kind]
	if own.older != 0 {
		r.tenancies.at(own.older).links[kind].newer = own.newer
	} else {
		list.oldest = own.newer
	}
	if own.newer != 0 {
		r.tenancies.at(own.newer).links[kind].older = own.older
	} else {
		list.newest = own.older
	}
}

func (r *register) newestFirst(list chain, kind chainKind) iter.Seq[Container] {
	return func(yield func(Container) bool) {
		for handle := list.newest; handle != 0 && yield(r.container(handle)); {
			handle = r.tenancies.at(handle).links[kind].older
		}
	}
}

// Container returns the one that a handle stands for.
func (e *Engine) Container(handle Handle) Container { return e.register.container(handle) }

// ContainersOn yields a node's containers, oldest first. Each may be released when yielded.
func (e *Engine) ContainersOn(n *Node) iter.Seq[Container] {
	return func(yield func(Container) bool) {
		for next := n.running.oldest; next != 0; {
			c := e.Container(next)
			if next = c.links[ofNode].newer; !yield(c) {
				return
			}
		}
	}
}

// Adopt accounts for a container that is already running, whatever the limits.
// The ask's count stays as it is.
func (e *Engine) Adopt(ask *Ask, n *Node) Container { return e.occupy(ask, n, Vector{}) }

func (e *Engine) occupy(ask *Ask, n *Node, pending Vector) Container {
	c := e.register.add(ask, n)
	n.used = n.used.Add(ask.Size)
	n.refresh()
	ask.branch.charge(ask.Size, pending)
	return c
}

// Release frees a container's room.
func (e *Engine) Release(c Container) {
	n := c.Node
	c.setDoomed(false)
	e.register.drop(c)
	n.used = n.used.Sub(c.Ask.Size)
	e.gainedRoom(n)
	c.Ask.branch.charge(c.Ask.Size.negated(), Vector{})
}

func (c Container) setDoomed(doomed bool) {
	if c.doomed == doomed {
		return
	}
	size, n := c.Ask.Size, c.Node
	if c.doomed = doomed; !doomed {
		size = size.negated()
	}
	c.Ask.branch.earmark(Vector{}, size)
	if n.doomed = n.doomed.Add(size); n.doomed.MemoryMB == 0 {
		delete(n.partition.vacating, n)
	} else {
		n.partition.vacating[n] = struct{}{}
	}
}
