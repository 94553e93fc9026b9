package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api"
)

const jobsTarget, mastersTarget = 100_000, 50_000

// clusterRun is the figures of one rig, as they come.
type clusterRun struct {
	*rig
	measures []Measure
}

func (c *clusterRun) add(measures ...Measure) { c.measures = append(c.measures, measures...) }

// Cluster measures a ResourceManager over sockets: with jobs, then with application masters, and then as one of several members.
func Cluster(ctx context.Context, load Load) ([]Measure, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // the generator's own collector takes from the same cores
	run := &clusterRun{}
	steps := func(steps ...func(context.Context) error) func(context.Context, *rig) error {
		return func(ctx context.Context, r *rig) error {
			run.rig = r
			return inTurn(ctx, steps)
		}
	}
	err := withRig(ctx, load, steps(run.submissions, run.idling, run.restarting, run.churning, run.restarting))
	if load.History = 0; err == nil && load.Masters > 0 {
		err = withRig(ctx, load, steps(run.withMasters))
	}
	if load.TLS = true; err == nil && load.Members > 1 {
		err = withRig(ctx, load, steps(run.withMembers))
	}
	return run.measures, err
}

// inTurn stops at the first step that fails.
func inTurn(ctx context.Context, steps []func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *clusterRun) submissions(ctx context.Context) error {
	c.Progress("submitting")
	began := time.Now()
	err := c.submit(ctx, c.Nodes)
	c.add(atLeast(fmt.Sprintf("durable submissions, %d clients", submitters), float64(c.Nodes)/time.Since(began).Seconds(), "/s", 5000))
	return err
}

func (c *clusterRun) idling(ctx context.Context) error {
	c.Progress("connecting, and idling")
	if err := errors.Join(c.fleet.connect(ctx), c.fill(ctx), pause(ctx, c.Phase/5)); err != nil {
		return err
	}
	before, beforeErr := c.rm.cpuSeconds()
	err := pause(ctx, c.Phase/2)
	after, afterErr := c.rm.cpuSeconds()
	c.add(atMost("idle nodes beating once a second", (after-before)/(c.Phase/2).Seconds(), "cores", 0.5))
	return errors.Join(beforeErr, err, afterErr)
}

// churn has each node finish some containers in each beat, and returns how many a second were stored. It also notes the most memory seen.
func (c *clusterRun) churn(ctx context.Context, perBeat int) (perSecond, mostMB float64, err error) {
	const samples = 20
	c.fleet.perBeat.Store(int64(perBeat))
	err = pause(ctx, c.Phase*2/5) // for the backlog to settle
	c.fleet.takeReplies()
	began, finished, held := time.Now(), c.fleet.finished.Load(), c.fleet.held.Load()
	for i := 0; i < samples && err == nil; i++ {
		mb, memoryErr := c.rm.ownMB()
		mostMB, err = max(mostMB, mb), errors.Join(memoryErr, pause(ctx, c.Phase/samples))
	}
	// Those that finished without another being started in their place do not count.
	return float64(c.fleet.finished.Load()-finished+min(0, c.fleet.held.Load()-held)) / time.Since(began).Seconds(), mostMB, cmp.Or(err, c.fleet.broken())
}

func (c *clusterRun) churning(ctx context.Context) error {
	return c.whileSubmitting(ctx, c.atHalfLoad, c.atFullLoad)
}

func (c *clusterRun) whileSubmitting(ctx context.Context, steps ...func(context.Context) error) error {
	submitting, stop := context.WithCancel(ctx)
	var background errgroup.Group
	background.Go(func() error { return c.keepSubmitting(submitting) })
	err := inTurn(ctx, steps)
	c.fleet.perBeat.Store(0)
	stop()
	return errors.Join(err, background.Wait())
}

func (c *clusterRun) atHalfLoad(ctx context.Context) error {
	const perBeat = jobsTarget / 2 / 10_000
	c.Progress("running at half of the target")
	rate, mb, err := c.churn(ctx, perBeat)
	if err != nil {
		return err
	}
	replies, name := c.fleet.takeReplies(), fmt.Sprintf("heartbeat to reply at %.0f containers/s", significant(rate))
	c.add(atMost(name+", median", median(replies), "ms", 0), atMost(name+", p99", percentile(replies, 0.99), "ms", 50),
		atMost(fmt.Sprintf("resident memory with %d containers, at that load", c.Nodes*slotsPerNode), mb, "MB", 1000))
	c.Progress("reading meanwhile")
	var readsMs []float64
	for began := time.Now(); time.Since(began) < c.Phase*3/2 && err == nil; {
		var more []float64
		more, err = c.readForASecond(ctx)
		readsMs = append(readsMs, more...)
	}
	c.add(atMost("apps, queues, why and /metrics at that load, median", median(readsMs), "ms", 0), atMost("apps, queues, why and /metrics at that load, p99", percentile(readsMs, 0.99), "ms", 100))
	return err
}

func (c *clusterRun) atFullLoad(ctx context.Context) error {
	c.Progress("running flat out")
	rate, _, err := c.churn(ctx, flatOut)
	if err != nil {
		return err
	}
	cost, err := c.costOfReads(ctx)
	c.add(atLeast("containers started and finished, with jobs", rate, "/s", jobsTarget), atMost("of which those reads cost", cost, "%", 10))
	return err
}

// costOfReads takes turns with reads and without, since the rate drifts as jobs pile up and end.
func (c *clusterRun) costOfReads(ctx context.Context) (percent float64, err error) {
	c.Progress("reading in every other second")
	var finished, seconds [2]float64
	for turn := 0; turn < 2*max(1, int(c.Phase.Seconds())) && err == nil; turn++ {
		began, before := time.Now(), c.fleet.finished.Load()
		if turn%2 == 0 {
			err = pause(ctx, time.Second)
		} else {
			_, err = c.readForASecond(ctx)
		}
		finished[turn%2] += float64(c.fleet.finished.Load() - before)
		seconds[turn%2] += time.Since(began).Seconds()
	}
	return max(0, 100*(1-finished[1]/seconds[1]/(max(1, finished[0])/seconds[0]))), cmp.Or(err, c.fleet.broken())
}

// readForASecond makes each of the four reads once.
func (c *clusterRun) readForASecond(ctx context.Context) (readsMs []float64, err error) {
	ticks := time.Tick(time.Second / 4)
	for _, path := range []string{"/api/v1/apps", "/api/v1/queues", fmt.Sprintf("/api/v1/apps/%d/why", c.History+int(c.submitted.Load())-c.Nodes/2), "/metrics"} {
		ms, err := c.get(ctx, path)
		if readsMs = append(readsMs, ms); err != nil {
			return readsMs, err
		}
		<-ticks
	}
	return readsMs, nil
}

func (c *clusterRun) restarting(ctx context.Context) error {
	c.Progress("restarting")
	err := c.fill(ctx)
	cluster, clusterErr := c.client.Cluster(ctx)
	if err := cmp.Or(err, clusterErr); err != nil {
		return err
	}
	c.kill()
	c.fleet.disconnect(c.fleet.nodes)
	c.fleet.fault.Store(nil) // that was the kill
	began := time.Now()
	if err := c.start(ctx); err != nil {
		return err
	}
	live := fmt.Sprint(cluster.Apps[api.StateAccepted]+cluster.Apps[api.StateRunning], " live jobs")
	c.add(atMost(fmt.Sprintf("kill -9 to serving, with %d finished and %s", c.History, live), time.Since(began).Seconds(), "s", 1))
	began = time.Now()
	if err := c.fleet.connect(ctx); err != nil {
		return err
	}
	c.add(atMost("all nodes reconnecting at once, with "+live, time.Since(began).Seconds(), "s", 0))
	audit, err := c.client.Audit(ctx)
	if held := int(c.fleet.held.Load()); err == nil && (len(audit.Faults) > 0 || audit.Containers != held) {
		err = fmt.Errorf("the nodes hold %d containers, and the audit found %d and the faults %q", held, audit.Containers, audit.Faults)
	}
	return err
}

func (c *clusterRun) withMasters(ctx context.Context) error {
	c.Progress(fmt.Sprintf("running %d application masters", c.Masters))
	if err := c.fleet.connect(ctx); err != nil {
		return err
	}
	asking, stop := context.WithCancel(ctx)
	defer stop()
	masters, err := c.startMasters(asking)
	if err == nil {
		err = c.fill(masters.failed)
	}
	var rate float64
	if err == nil {
		rate, _, err = c.churn(masters.failed, flatOut)
	}
	c.add(atLeast(fmt.Sprintf("containers started and finished, with %d masters", c.Masters), rate, "/s", mastersTarget))
	stop()
	return errors.Join(masters.Wait(), err)
}

func (c *clusterRun) withMembers(ctx context.Context) (err error) {
	c.Progress(fmt.Sprintf("running %d members", c.Members))
	for len(c.others) < c.Members-1 && err == nil {
		err = c.addMember(ctx)
	}
	began := time.Now()
	if err == nil {
		err = c.submit(ctx, c.Nodes)
	}
	submitted := float64(c.Nodes) / time.Since(began).Seconds()
	if err == nil {
		err = cmp.Or(c.fleet.connect(ctx), c.fill(ctx))
	}
	if err != nil {
		return err
	}
	return c.whileSubmitting(ctx, func(ctx context.Context) error {
		rate, _, err := c.churn(ctx, flatOut)
		with := fmt.Sprintf(", with %d members on this machine, over TLS", c.Members)
		c.add(atLeast("durable submissions"+with, submitted, "/s", 0), atLeast("containers started and finished"+with, rate, "/s", 0))
		return err
	})
}
