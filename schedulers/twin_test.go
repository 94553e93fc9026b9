package schedulers_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/heddle-rm/heddle/api"
	. "github.com/heddle-rm/heddle/schedulers"
)

// twin decides the next placement naively: it sums everything afresh, and sorts at every level.
type twin struct {
	*world
	queues map[string]api.Queue
}

func (tw twin) standing(include func(*Ask) bool) (s Standing) {
	for _, c := range tw.containers {
		if include(c.Ask) {
			s.Used = s.Used.Add(c.Ask.Size)
		}
	}
	for _, ask := range tw.asks {
		if include(ask) && ask.App.Admitted() {
			s.Pending = s.Pending.Add(ask.Size.Times(ask.Count()))
		}
	}
	return s
}

func (tw twin) queueStanding(path string) Standing {
	s := tw.standing(func(ask *Ask) bool { return strings.HasPrefix(ask.App.Queue()+".", path+".") })
	s.Guarantee, s.Weight = vectorOf(tw.queues[path].Guarantee), tw.queues[path].Weight
	return s
}

func (tw twin) next(q *QueueSpec, room Vector) *Ask {
	room = room.Min(vectorOf(tw.queues[q.Path].Max).Sub(tw.queueStanding(q.Path).Used)).Max(Vector{})
	if q.IsLeaf() {
		return tw.nextInLeaf(q, room)
	}
	children := slices.Clone(q.Children)
	slices.SortStableFunc(children, func(a, b *QueueSpec) int {
		return cmp.Compare(q.Order.Rank(new(tw.queueStanding(a.Path)), tw.Partition()), q.Order.Rank(new(tw.queueStanding(b.Path)), tw.Partition()))
	})
	for _, child := range children {
		if ask := tw.next(child, room); ask != nil {
			return ask
		}
	}
	return nil
}

func (tw twin) nextInLeaf(q *QueueSpec, room Vector) *Ask {
	rank := func(app *App) Rank {
		s := tw.standing(func(ask *Ask) bool { return ask.App == app })
		s.Weight, s.Priority, s.IsApp = 1, app.Priority, true
		return q.Order.Rank(&s, tw.Partition())
	}
	asks := slices.DeleteFunc(slices.Clone(tw.asks), func(ask *Ask) bool { return ask.App.Queue() != q.Path || !ask.App.Admitted() || ask.Count() == 0 })
	slices.SortStableFunc(asks, func(a, b *Ask) int { return cmp.Compare(rank(a.App), rank(b.App)) })
	for _, ask := range asks {
		if tw.counted(ask.Size).Fits(room) && tw.nodesFor(ask) != nil && !tw.userAtLimit(q, ask.App.User, asks) {
			return ask
		}
	}
	return nil
}

func (tw twin) userAtLimit(q *QueueSpec, user string, waiting []*Ask) bool {
	if q.UserShare == nil {
		return false
	}
	fraction := tw.Partition().Fraction
	usedBy := func(users map[string]bool) float64 {
		return fraction(tw.standing(func(ask *Ask) bool { return ask.App.Queue() == q.Path && users[ask.App.User] }).Used)
	}
	waiters, least := map[string]bool{}, Unlimited
	for _, ask := range waiting {
		if waiters[ask.App.User] = true; ask.App.User == user {
			least = least.Min(ask.Size)
		}
	}
	leaf, step := tw.queueStanding(q.Path), fraction(least)
	guarantee := max(fraction(leaf.Guarantee), step)
	limit := max((usedBy(waiters)+step)/float64(len(waiters)), q.UserShare.Floor*max(guarantee, fraction(leaf.Used)+step))
	used := usedBy(map[string]bool{user: true})
	return used > 0 && used >= min(limit, q.UserShare.Ceiling*guarantee)-1e-12
}

// nodesFor lists the nodes with room, best first.
func (tw twin) nodesFor(ask *Ask) (nodes []*Node) {
	for _, n := range tw.nodes {
		if tw.counted(n.Used().Add(ask.Size)).Fits(n.Capacity) {
			nodes = append(nodes, n)
		}
	}
	fullness := func(n *Node) float64 {
		return max(float64(n.Used().MemoryMB)/float64(n.Capacity.MemoryMB), float64(n.Used().VCores)/float64(n.Capacity.VCores))
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int {
		if tw.options.Placement == "pack" {
			a, b = b, a
		}
		return cmp.Compare(fullness(a), fullness(b))
	})
	return nodes
}

// Agreeing with the twin also shows that no maximum is passed, and that no room is idle while an allowed ask fits.
func TestTheEngineAgreesWithANaiveTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, features{limits: true, shapes: true})
		actions := w.actions()
		actions[""] = func(t *rapid.T) {
			for tw := (twin{w, w.queues()}); ; {
				ask, node := tw.next(w.policy.Plan().Root, Unlimited), (*Node)(nil)
				if ask != nil {
					node = tw.nodesFor(ask)[0]
				}
				placed := w.Schedule(1)
				if ask == nil && len(placed) == 0 {
					break
				} else if ask == nil || len(placed) == 0 || placed[0].Ask != ask || placed[0].Node != node {
					t.Fatalf("the engine placed %d containers, and differs from the twin, which chose %+v", len(placed), ask)
				}
				w.containers = append(w.containers, placed[0])
			}
			w.audit()
		}
		t.Repeat(actions)
	})
}
