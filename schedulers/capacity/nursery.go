package capacity

import (
	"strings"

	"github.com/heddle-rm/heddle/schedulers"
)

type nurseryKind int

const (
	noNursery nurseryKind = iota
	// legacyNursery makes leaves from leaf-queue-template.
	legacyNursery
	// flexibleNursery makes leaves, and parents with leaves, by weight.
	flexibleNursery
)

const (
	flexiblePrefix   = "auto-queue-creation-v2"
	defaultMaxQueues = 1000
	defaultDepth     = 2
	// mostDepth bounds the templates that are read ahead.
	mostDepth = 10
)

// nursery holds the queues that a parent would make, by their depth below it.
type nursery struct{ leaves, parents []*schedulers.QueueSpec }

func (l *loader) nurseryKind(path string) nurseryKind {
	legacy, flexible := l.take(path, "auto-create-child-queue.enabled"), l.take(path, flexiblePrefix+".enabled")
	switch {
	case flexible != nil && flexible.Bool(l.notes):
		return flexibleNursery
	case legacy != nil && legacy.Bool(l.notes):
		return legacyNursery
	default:
		return noNursery
	}
}

// readNursery reads the templates now, so that their faults are reported with the file's.
func (l *loader) readNursery(parent *schedulers.QueueSpec, kind nurseryKind) {
	n := &nursery{}
	l.nurseries[parent.Path], parent.MaxChildren = n, defaultMaxQueues
	switchKey := map[nurseryKind]string{legacyNursery: "auto-create-child-queue", flexibleNursery: flexiblePrefix}[kind]
	if e := l.take(parent.Path, switchKey+".max-queues"); e != nil {
		parent.MaxChildren = e.Int(0, l.notes)
	}
	if kind == legacyNursery {
		n.leaves = append(n.leaves, l.fromTemplate(l.newQueue(parent, "*"), parent.Path+".leaf-queue-template"))
		return
	}
	depth := defaultDepth
	for _, path := range []string{"", parent.Path} {
		if e := l.take(path, flexiblePrefix+".maximum-queue-depth"); e != nil {
			depth = min(e.Int(1, l.notes), mostDepth)
		}
	}
	for above := parent; len(n.leaves) < depth; above = n.parents[len(n.parents)-1] {
		leaf, inner := l.newQueue(above, "*"), l.newQueue(above, "*")
		leaf.Claim.Weight, leaf.Masters = 1, &schedulers.MasterShare{Fraction: 1, OfMaximum: true}
		leaf.UserShare = &schedulers.UserShare{Floor: leaf.UserShare.Floor, Ceiling: schedulers.NoCeiling, Weights: leaf.UserShare.Weights}
		inner.Claim.Weight, inner.Parent, inner.MaxChildren = 1, true, parent.MaxChildren
		n.leaves = append(n.leaves, l.fromTemplate(leaf, templatesUnder(above.Path, "leaf-template")...))
		n.parents = append(n.parents, l.fromTemplate(inner, templatesUnder(above.Path, "parent-template")...))
	}
}

// templatesUnder lists where the templates of a parent's children may be, weakest first.
// The last part of the parent's path may be a wildcard.
func templatesUnder(path, own string) (prefixes []string) {
	for _, template := range []string{"template", own} {
		if above := schedulers.ParentPath(path); above != "" && !strings.HasSuffix(path, "*") {
			prefixes = append(prefixes, above+".*."+flexiblePrefix+"."+template)
		}
		prefixes = append(prefixes, path+"."+flexiblePrefix+"."+template)
	}
	return prefixes
}

func (l *loader) fromTemplate(q *schedulers.QueueSpec, prefixes ...string) *schedulers.QueueSpec {
	if l.readSettings(q, prefixes); q.IsLeaf() {
		if q.MaxApps == schedulers.NoAppLimit {
			q.MaxApps = l.clusterMaxApps
		}
		limitUserApps(q)
	}
	return q
}

// template returns what a queue made under the path would be, or nil if none may be.
func (p *policy) template(parent string, leaf bool) *schedulers.QueueSpec {
	depth := 0
	for ; parent != "" && p.declared[parent] == nil; parent = schedulers.ParentPath(parent) {
		depth++
	}
	switch n := p.nurseries[parent]; {
	case n == nil || depth >= len(n.leaves):
		return nil
	case leaf:
		return n.leaves[depth]
	case depth+1 < len(n.leaves):
		return n.parents[depth]
	default:
		return nil
	}
}

func (p *policy) Grow(parent *schedulers.QueueSpec, name string, leaf bool) *schedulers.QueueSpec {
	template := p.template(parent.Path, leaf)
	if template == nil {
		return nil
	}
	q := *template
	q.Path = parent.Path + "." + name
	return &q
}
