package schedulers

import (
	"cmp"
	"math"
	"slices"

	"github.com/heddle-rm/heddle/api"
)

// NodeFit counts the nodes by why they do not take an app's next container, commonest cause first.
// It looks at every node, so it is for one app at a time.
func (e *Engine) NodeFit(app *App) (fits []api.NodeFit) {
	ask := app.nextAsk()
	if ask == nil {
		return nil
	}
	counts := map[string]int{}
	for _, p := range e.partitions {
		for n := range p.nodes {
			counts[e.misfit(ask, n)]++
		}
	}
	for cause, count := range counts {
		fits = append(fits, api.NodeFit{Cause: cause, Nodes: count})
	}
	slices.SortFunc(fits, func(a, b api.NodeFit) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Cause, b.Cause))
	})
	return fits
}

func (e *Engine) misfit(ask *Ask, n *Node) string {
	lacking := func(room Vector) string { return e.options.Extras.name(ask.Size.firstOver(room)) }
	switch empty, free := n.roomAfter(Vector{}), n.roomAfter(n.used); {
	case n.partition != ask.branch.partition:
		return "has another label"
	case ask.excludes(n):
		return "is excluded"
	case !ask.Size.Fits(empty):
		return "is too small in " + lacking(empty)
	case !n.offering:
		return "is not taking work"
	case !ask.Size.Fits(free):
		return "is short of free " + lacking(free)
	case !ask.Size.Fits(n.room()):
		return "is reserved"
	default:
		return "has room"
	}
}

func (p *Partition) anyNode(test func(*Node) bool) bool {
	for n := range p.nodes {
		if test(n) {
			return true
		}
	}
	return false
}

// slots is how many containers of a size the partition holds when it is empty.
func (p *Partition) slots(size Vector) (total int64) {
	for shape, nodes := range p.shapes {
		each := int64(math.MaxInt32)
		for d := range Dimensions {
			if size.At(d) > 0 && p.uncounted.At(d) == 0 {
				each = min(each, shape.At(d)/size.At(d))
			}
		}
		total += each * int64(nodes)
	}
	return total
}
