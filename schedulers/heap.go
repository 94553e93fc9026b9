package schedulers

import (
	"math"
	"math/bits"

	"github.com/heddle-rm/heddle/api"
)

// heap orders members by rank and finds the first one that fits some room.
//
// It is a tournament: members sit in the leaves of a complete binary tree, and
// each inner node holds the first key and the least of every resource below it.
// A change repairs one path, and a search skips each subtree that cannot fit.
type heap[T any] struct {
	// keys and least share an index: the root is 1, and member i is len/2 + i.
	keys    []key
	least   []Vector
	members []member[T]
}

type member[T any] struct {
	item T
	seat *seat
	// group, when set, holds the items that this member stands for.
	group *heap[T]
}

// seat is a member's index in its heap plus one, or zero while it is out.
type seat int32

// key is a rank, then an id that makes the order total, then the member's index.
type key struct {
	rank Rank
	tie  uint64
}

var (
	lastKey = key{math.MaxUint64, math.MaxUint64}
	// nothing is the least of no asks. It fits no room, not even an unlimited one.
	nothing = everywhere(2 * api.Unlimited)
)

func newKey(rank Rank, id uint32) key { return key{rank, uint64(id) << 32} }

func (k key) index() int { return int(uint32(k.tie)) }

func (k key) at(index int) key { return key{k.rank, k.tie&^math.MaxUint32 | uint64(index)} }

// borrow is 1 when k comes before other, and else 0.
func (k key) borrow(other key) uint64 {
	_, borrow := bits.Sub64(k.tie, other.tie, 0)
	_, borrow = bits.Sub64(uint64(k.rank), uint64(other.rank), borrow)
	return borrow
}

func (k key) before(other key) bool { return k.borrow(other) == 1 }

func (k key) compare(other key) int { return int(other.borrow(k)) - int(k.borrow(other)) }

// earlier has no branch, since which of two siblings wins cannot be predicted.
func (k key) earlier(other key) key {
	mine := -k.borrow(other)
	return key{other.rank ^ (other.rank^k.rank)&Rank(mine), other.tie ^ (other.tie^k.tie)&mine}
}

func (h *heap[T]) empty() bool { return len(h.members) == 0 }

// top returns the first key and the least of all members.
func (h *heap[T]) top() (key, Vector) {
	if h.empty() {
		return lastKey, nothing
	}
	return h.keys[1], h.least[1]
}

// put adds a member or changes it.
func (h *heap[T]) put(m member[T], k key, least Vector) {
	if *m.seat == 0 {
		if len(h.members) == len(h.keys)/2 {
			h.resize(max(1, len(h.keys)))
		}
		h.members = append(h.members, m)
		*m.seat = seat(len(h.members))
	}
	index := int(*m.seat) - 1
	h.set(index, k.at(index), least)
}

// drop removes a member if it is in, and gives its index to the last one.
func (h *heap[T]) drop(s *seat) {
	if *s == 0 {
		return
	}
	index, last, leaves := int(*s)-1, len(h.members)-1, len(h.keys)/2
	if index != last {
		h.members[index] = h.members[last]
		*h.members[index].seat = *s
		h.set(index, h.keys[leaves+last].at(index), h.least[leaves+last])
	}
	h.set(last, lastKey, nothing)
	h.members[last] = member[T]{}
	h.members = h.members[:last]
	*s = 0
	if leaves > 8 && last <= leaves/4 {
		h.resize(leaves / 2)
	}
}

func (h *heap[T]) set(index int, k key, least Vector) {
	keys, leaf := h.keys, len(h.keys)/2+index
	if keys[leaf] != k {
		keys[leaf] = k
		for i := leaf; i > 1; i >>= 1 {
			k = k.earlier(keys[i^1])
			keys[i>>1] = k
		}
	}
	for i := leaf; i > 0 && h.least[i] != least; i >>= 1 {
		h.least[i] = least
		least = least.Min(h.least[i^1])
	}
}

func (h *heap[T]) resize(leaves int) {
	keys, least := make([]key, 2*leaves), make([]Vector, 2*leaves)
	for i := range leaves {
		keys[leaves+i], least[leaves+i] = lastKey, nothing
		if i < len(h.members) {
			keys[leaves+i], least[leaves+i] = h.keys[len(h.keys)/2+i], h.least[len(h.keys)/2+i]
		}
	}
	for i := leaves - 1; i > 0; i-- {
		keys[i], least[i] = keys[2*i].earlier(keys[2*i+1]), least[2*i].Min(least[2*i+1])
	}
	h.keys, h.least = keys, least
}

// probe is a search for the first member that fits.
type probe[T any] struct {
	room Vector
	// unfit lists sizes known to fit nowhere, and so anything as large.
	unfit []Vector
	// refuses, if set, rules out single items.
	refuses func(T) bool

	found    T
	foundKey key
}

func (p *probe[T]) admits(least *Vector) bool {
	if !least.Fits(p.room) {
		return false
	}
	for _, size := range p.unfit {
		if size.Fits(*least) {
			return false
		}
	}
	return true
}

// first returns the first item that the probe admits, or the zero T.
func (h *heap[T]) first(p *probe[T]) T {
	p.found, p.foundKey = *new(T), lastKey
	if !h.empty() {
		h.search(1, p)
	}
	return p.found
}

func (h *heap[T]) search(node int, p *probe[T]) {
	k := h.keys[node]
	if !k.before(p.foundKey) {
		return
	}
	leaf := len(h.keys)/2 + k.index()
	if p.admits(&h.least[leaf]) {
		if m := &h.members[k.index()]; m.group != nil {
			m.group.search(1, p)
		} else if p.refuses == nil || !p.refuses(m.item) {
			p.found, p.foundKey = m.item, k
		}
		if p.foundKey.at(0) == k.at(0) {
			return
		}
	} else if !p.admits(&h.least[node]) {
		return
	}
	// The others are in the subtrees that the winner beat on its way up.
	for i := leaf; i > node; i >>= 1 {
		h.search(i^1, p)
	}
}
