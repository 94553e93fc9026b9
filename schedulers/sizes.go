package schedulers

import (
	"cmp"
	"slices"

	"github.com/heddle-rm/heddle/api"
)

// MaxContainer is the most of each resource that a container may ask for.
// It is zero while there is neither a node nor a setting to go by.
func (e *Engine) MaxContainer() (most Vector) {
	for _, p := range e.partitions {
		for shape := range p.shapes {
			most = most.Max(shape)
		}
	}
	set := e.options.maxContainer()
	for d := range Dimensions {
		if set.At(d) < api.Unlimited && (set.At(d) < most.At(d) || most.At(d) == 0) {
			most.Set(d, set.At(d))
		}
	}
	return most
}

// CheckAsk refuses what an app may not ask for in its queue.
func (e *Engine) CheckAsk(app *App, ask AskSpec) error { return e.checkAsk(app.queue.Spec, ask) }

// checkAsk refuses a label that the queue may not use, and a container that the settings forbid or that
// is larger than every node. With no nodes any size is taken, and the app says so while it waits.
func (e *Engine) checkAsk(leaf *QueueSpec, ask AskSpec) error {
	extras, size, label := e.options.Extras, ask.Size, cmp.Or(ask.Label, leaf.Labels.Default)
	tooBig := func(most Vector, format string, args ...any) error {
		d := size.firstOver(most)
		return api.Invalid("resources."+extras.name(d), "a container of %s is over the limit of %s "+format,
			append([]any{extras.Resources(size), extras.describe(d, most.At(d))}, args...)...)
	}
	if most := e.options.maxContainer(); !size.Fits(most) {
		return tooBig(most, "(scheduler.max-container-%s)", extras.name(size.firstOver(most)))
	}
	if most := orUnlimited(leaf.MaxContainer); !size.Fits(most) {
		return tooBig(most, "in queue %s%s", leaf.Path, e.setting(api.ReasonTooBig, leaf.Path))
	}
	if !leaf.Labels.Allows(label) {
		return api.Invalid("label", "queue %s may not use nodes labelled %q", leaf.Path, label)
	}
	i := slices.IndexFunc(e.partitions, func(p *Partition) bool { return p.Label == label })
	if i < 0 && label != leaf.Labels.Default && !slices.Contains(leaf.Labels.Names, label) {
		return api.Invalid("label", "no node has the label %q", label)
	}
	if i < 0 || len(e.partitions[i].nodes) == 0 || e.partitions[i].couldHold(size) {
		return nil
	}
	p := e.partitions[i]
	return api.Invalid("resources."+extras.name(size.firstOver(p.largestNode().Max(p.uncounted))), "%s", e.fitsNoNode(p, size))
}

func (e *Engine) fitsNoNode(p *Partition, size Vector) string {
	describe := e.options.Extras.Resources
	return "a container of " + describe(size).String() + " fits no node" + p.qualifier() + "; the largest has " + describe(p.largestNode()).String()
}

// setting is the name of what sets a limit, in brackets, if the policy gives one.
func (e *Engine) setting(limit api.ReasonCode, subject string) string {
	if e.plan.Setting == nil {
		return ""
	}
	return " (" + e.plan.Setting(limit, subject) + ")"
}
