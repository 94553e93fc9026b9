package schedulers

// Partition returns the nodes without a label, whose size the orders go by.
func (e *Engine) Partition() *Partition { return e.partitions[0] }

// Doomed reports whether the container is a victim of preemption.
func (c Container) Doomed() bool { return c.doomed }
