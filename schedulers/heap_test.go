package schedulers

import (
	"testing"

	"pgregory.net/rapid"
)

func TestTheHeapFindsWhatAScanFinds(t *testing.T) {
	type entry struct {
		seat  seat
		key   key
		least Vector
	}
	size := rapid.Custom(func(t *rapid.T) Vector {
		return Vector{MemoryMB: rapid.Int64Range(1, 6).Draw(t, "memory"), VCores: rapid.Int64Range(1, 6).Draw(t, "vcores")}
	})
	rapid.Check(t, func(t *rapid.T) {
		var h heap[*entry]
		entries := make([]entry, 60)
		for range 300 {
			// Long runs of adding and then dropping make the heap grow and shrink.
			first, dropping := rapid.IntRange(0, len(entries)-1).Draw(t, "first"), rapid.Bool().Draw(t, "dropping")
			for i := first; i < min(len(entries), first+rapid.IntRange(1, 40).Draw(t, "count")); i++ {
				if e := &entries[i]; dropping {
					h.drop(&e.seat)
				} else {
					e.key, e.least = newKey(Rank(rapid.IntRange(0, 9).Draw(t, "rank")), uint32(i)), size.Draw(t, "least")
					h.put(member[*entry]{item: e, seat: &e.seat}, e.key, e.least)
				}
			}
			search := probe[*entry]{room: size.Draw(t, "room"), unfit: rapid.SliceOfN(size, 0, 2).Draw(t, "unfit")}
			var want *entry
			for i := range entries {
				if e := &entries[i]; e.seat != 0 && search.admits(&e.least) && (want == nil || e.key.rank < want.key.rank) {
					want = e
				}
			}
			if got := h.first(&search); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}
