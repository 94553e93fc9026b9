package schedulers

import "slices"

// NodeSpec describes a worker.
type NodeSpec struct {
	ID, Host, Rack string
	// Label puts the node in a partition that only asks for that label use.
	Label    string
	Capacity Vector
}

// Node is a worker that is part of the cluster.
type Node struct {
	partition      *Partition
	rack           *rack
	id             uint32
	seat, rackSeat seat
	offering       bool
	// retired keeps its capacity out of the total that is shared.
	retired bool

	used       Vector
	containers int
	running    chain
	// number holds while it has containers.
	number nodeNumber
	// held is kept for asks, and doomed is the part of used that preemption is freeing.
	held, doomed Vector

	NodeSpec
}

// Used is what the node's containers hold.
func (n *Node) Used() Vector { return n.used }

// Held is the room that is kept for waiting asks.
func (n *Node) Held() Vector { return n.held }

// Count is the number of containers on the node.
func (n *Node) Count() int { return n.containers }

// roomAfter is what is left if taken is in use.
func (n *Node) roomAfter(taken Vector) Vector {
	return n.Capacity.Sub(taken).Max(n.partition.uncounted)
}

func (n *Node) room() Vector { return n.roomAfter(n.used.Add(n.held)) }

// futureRoom is the room once the victims of preemption have ended.
func (n *Node) futureRoom() Vector { return n.roomAfter(n.used.Add(n.held).Sub(n.doomed)) }

func (n *Node) key() key {
	fullness := largest(float64(n.used.MemoryMB)/float64(n.Capacity.MemoryMB), float64(n.used.VCores)/float64(n.Capacity.VCores), 0, 0)
	if n.partition.pack {
		return newKey(^RankOf(1, fullness), n.id)
	}
	return newKey(RankOf(0, fullness), n.id)
}

// refresh indexes the node by its room. Every container takes memory and a core,
// so a node that lacks either is left out.
func (n *Node) refresh() {
	p, room := n.partition, n.room()
	if !n.offering || room.MemoryMB == 0 || room.VCores == 0 {
		p.free.drop(&n.seat)
		n.rack.free.drop(&n.rackSeat)
		return
	}
	k := n.key()
	p.free.put(member[*Node]{item: n, seat: &n.seat}, k, room.negated())
	if n.rack.indexed {
		n.rack.free.put(member[*Node]{item: n, seat: &n.rackSeat}, k, room.negated())
	}
}

// gainedRoom brings back the asks that were set aside for want of a node like this.
func (e *Engine) gainedRoom(n *Node) {
	n.refresh()
	p := n.partition
	if n.seat == 0 {
		return
	}
	if len(p.unfit) > 0 {
		room := n.room()
		p.unfit = slices.DeleteFunc(p.unfit, func(size Vector) bool { return size.Fits(room) })
	}
	if len(p.watchers) > 0 {
		e.wakeWatchers(n)
	}
}

// AddNode counts a node in the cluster's size. It gets work once it offers.
func (e *Engine) AddNode(spec NodeSpec) *Node {
	e.nextNode++
	n := &Node{NodeSpec: spec, partition: e.partition(spec.Label), id: e.nextNode}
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

// UpdateNode changes a node's size, rack or label. Its containers keep running,
// even if they no longer fit, and stay charged to the partition that they asked for.
func (e *Engine) UpdateNode(n *Node, spec NodeSpec) {
	if spec == n.NodeSpec {
		return
	}
	offering := n.offering
	e.RemoveNode(n)
	n.NodeSpec, n.partition = spec, e.partition(spec.Label)
	n.partition.add(n)
	e.Offer(n, offering)
}

// Retire takes a node's capacity out of what is shared, or puts it back. Containers that only it could hold are still accepted.
func (e *Engine) Retire(n *Node, retired bool) {
	if n.retired != retired {
		n.partition.resize(n.partition.Total.Sub(n.contribution()))
		n.retired, e.entitlementsStale = retired, true
		n.partition.resize(n.partition.Total.Add(n.contribution()))
	}
}

func (n *Node) contribution() Vector {
	if n.retired {
		return Vector{}
	}
	return n.Capacity
}

// Offer says whether a node takes new containers. An offer stands until it is withdrawn.
func (e *Engine) Offer(n *Node, offering bool) {
	if n.offering == offering {
		return
	}
	if n.offering = offering; offering {
		n.partition.offering++
		e.gainedRoom(n)
		return
	}
	n.partition.offering--
	n.refresh()
	if n.held.MemoryMB > 0 {
		e.cancelHolds(func(h *hold) bool { return h.node == n || h.ask.Gang })
	}
}
