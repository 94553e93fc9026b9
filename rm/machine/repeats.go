package machine

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/heddle-rm/heddle/rm/store/storepb"
)

// repeats holds a stage's tasks that must run again, each with its last record.
// The two lists may still hold a repeat that has left byTask; it is skipped.
type repeats struct {
	byTask  map[uint32]*repeat
	ready   []*repeat
	cooling coolingHeap
	// lost finds a repeat by the container that was lost, in case its node returns.
	lost map[uint32]*repeat
	// readyCount counts those that may run now, and failedOn the nodes where they failed.
	readyCount int
	failedOn   map[string]int
}

type repeat struct {
	last      *storepb.Run
	notBefore int64
	ready     bool
}

type coolingHeap []*repeat

func (h coolingHeap) Len() int           { return len(h) }
func (h coolingHeap) Less(i, j int) bool { return h[i].notBefore < h[j].notBefore }
func (h coolingHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *coolingHeap) Push(item any)     { *h = append(*h, item.(*repeat)) }

func (h *coolingHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (r *repeats) add(last *storepb.Run, notBefore int64) {
	if r.byTask == nil {
		r.byTask, r.lost, r.failedOn = map[uint32]*repeat{}, map[uint32]*repeat{}, map[string]int{}
	}
	entry := &repeat{last: brief(last), notBefore: notBefore}
	if r.byTask[last.Task] = entry; last.State == storepb.Run_LOST {
		r.lost[last.Container] = entry
	}
	if notBefore > last.FinishedUnixMs {
		heap.Push(&r.cooling, entry)
	} else {
		r.makeReady(entry)
	}
}

// brief copies what names a run, without its outcome's details.
func brief(r *storepb.Run) *storepb.Run {
	copied := newRun(r, berth{}).fill(&storepb.Run{}, r.Node)
	copied.State, copied.FinishedUnixMs = r.State, r.FinishedUnixMs
	return copied
}

func (r *repeats) makeReady(entry *repeat) {
	entry.ready, r.ready = true, append(r.ready, entry)
	r.countReady(entry, 1)
}

func (r *repeats) countReady(entry *repeat, sign int) {
	r.readyCount += sign
	if node := entry.last.Node; entry.last.State == storepb.Run_FAILED {
		if r.failedOn[node] += sign; r.failedOn[node] == 0 {
			delete(r.failedOn, node)
		}
	}
}

func (r *repeats) current(entry *repeat) bool { return r.byTask[entry.last.Task] == entry }

// remove reports whether the task was waiting to be repeated.
func (r *repeats) remove(task uint32) bool {
	entry := r.byTask[task]
	if entry == nil {
		return false
	}
	delete(r.byTask, task)
	delete(r.lost, entry.last.Container)
	if entry.ready {
		r.countReady(entry, -1)
	}
	for len(r.ready) > 0 && !r.current(r.ready[0]) {
		r.ready = r.ready[1:]
	}
	for len(r.cooling) > 0 && !r.current(r.cooling[0]) {
		heap.Pop(&r.cooling)
	}
	return true
}

// release makes ready those whose back-off has ended.
func (r *repeats) release(nowMs int64) {
	for len(r.cooling) > 0 && (r.cooling[0].notBefore <= nowMs || !r.current(r.cooling[0])) {
		if entry := heap.Pop(&r.cooling).(*repeat); r.current(entry) {
			r.makeReady(entry)
		}
	}
}

func (r *repeats) coolingCount() int { return len(r.byTask) - r.readyCount }

func (r *repeats) nextReady() int64 {
	if len(r.cooling) == 0 {
		return 0
	}
	return r.cooling[0].notBefore
}

// pick returns the last record of a ready task, if it can one that did not fail on the node.
func (r *repeats) pick(node string) *storepb.Run {
	const lookAhead = 64
	if r.readyCount == 0 {
		return nil
	}
	for _, entry := range r.ready[:min(lookAhead, len(r.ready))] {
		if r.current(entry) && (entry.last.State != storepb.Run_FAILED || entry.last.Node != node) {
			return entry.last
		}
	}
	return r.ready[0].last
}

// nodesToShun lists where the ready tasks failed. When that is many nodes, the fault is not the nodes'.
func (r *repeats) nodesToShun() []string {
	const most = 16
	if len(r.failedOn) == 0 || len(r.failedOn) > most {
		return nil
	}
	return slices.Sorted(maps.Keys(r.failedOn))
}
