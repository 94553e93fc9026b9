package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/client"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/rm/server"
)

// Load is the size of a benchmark of the whole ResourceManager. It has as many live jobs as nodes.
type Load struct {
	Nodes, History, Masters, Members int
	// Phase is how long each figure is measured for.
	Phase time.Duration
	TLS   bool
	// Progress is told what begins.
	Progress func(string)
}

// Limits on a Load.
const (
	MaxNodes   = 15_000
	MaxHistory = 1_000_000
	MaxMasters = 2000
	MaxPhase   = time.Minute
)

const submitters = 64

// queues has a leaf for every ten nodes, or so.
func (l *Load) queues() tree {
	queues := tree{10}
	for leaves := 100; leaves*10 <= l.Nodes; leaves *= 10 {
		queues = append(queues, 10)
	}
	return queues
}

// rig is a real ResourceManager, and a fleet of nodes for it.
type rig struct {
	Load
	dir, token string
	rm         *daemon
	// others are the members that do not lead.
	others        []*daemon
	trust         auth.Trust
	client        *client.Client
	http          *http.Client
	streamAddress string
	hadoop        api.HadoopSite
	fleet         *fleet
	leaves        []string
	submitted     atomic.Int64
}

// withRig bounds the rig's life, and leaves nothing of it behind.
func withRig(ctx context.Context, load Load, measure func(context.Context, *rig) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute+10*load.Phase)
	defer cancel()
	r := &rig{Load: load, leaves: load.queues().leaves()}
	if r.dir, err = os.MkdirTemp("", "heddle-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.dir)) }()
	if err := r.prepare(ctx); err != nil {
		return err
	}
	defer r.kill()
	if err := r.start(ctx); err != nil {
		return err
	}
	r.fleet = newFleet(ctx, r, load.Nodes)
	return measure(ctx, r)
}

func (r *rig) queueFile() string { return filepath.Join(r.dir, "queues.xml") }

func (r *rig) prepare(ctx context.Context) error {
	if r.History > 0 {
		r.Progress(fmt.Sprintf("storing %d finished jobs", r.History))
		if err := seedHistory(ctx, r.dir, r.queues(), r.History); err != nil {
			return err
		}
	}
	if r.TLS {
		tokens, err := server.Init(r.dir, api.TokenRequest{User: "bench", Role: api.RoleAdmin})
		if err != nil {
			return err
		}
		r.token = tokens[0].Secret
		if r.trust, err = r.trust.WithToken(r.token); err != nil {
			return err
		}
	}
	return os.WriteFile(r.queueFile(), []byte(r.queues().fairFile()), 0o644)
}

// startRM returns its URL. All the fleet has one address, so it needs more connections than a client gets.
func (r *rig) startRM(ctx context.Context, dir string, flags ...string) (*daemon, string, error) {
	d, err := startDaemon(ctx, "heddle-rm", dir, append(flags, "--set", "scheduler.allocation-file="+r.queueFile(), "--set", "rm.bind=127.0.0.1",
		"--set", fmt.Sprint("rm.max-client-connections=", 2*MaxNodes))...)
	if err != nil {
		return d, "", err
	}
	url, err := d.awaitURL()
	return d, url, err
}

// addMember does what an operator would.
func (r *rig) addMember(ctx context.Context) error {
	dir := filepath.Join(r.dir, fmt.Sprint("member", len(r.others)))
	err := r.run(ctx, []string{"heddle", "init", "--join", r.client.Address(), "--data-dir", dir, "--bind", "127.0.0.1", "--port", "0"})
	settings, _, loadErr := conf.Load(conf.Sources{File: filepath.Join(dir, "heddle.yaml")})
	if err = cmp.Or(err, loadErr); err != nil {
		return err
	}
	d, _, err := r.startRM(ctx, dir, "--config", settings.File)
	if r.others = append(r.others, d); err == nil {
		_, err = r.client.AddMember(ctx, settings.RM.MemberAddress())
	}
	return err
}

// start returns once the ResourceManager answers.
func (r *rig) start(ctx context.Context) (err error) {
	var url string
	if r.rm, url, err = r.startRM(ctx, r.dir); err != nil {
		return err
	}
	r.http = r.trust.HTTPClient()
	if r.client, err = client.New(url, r.http); err != nil {
		return err
	}
	hello, err := r.client.AsNode(nodeID(0)).Hello(ctx)
	if err == nil {
		_, err = r.client.Cluster(ctx)
	}
	r.streamAddress, r.hadoop = net.JoinHostPort(r.client.Host(), strconv.Itoa(hello.StreamPort)), hello.Hadoop
	return err
}

func (r *rig) kill() {
	for _, d := range append(r.others, r.rm) {
		if d != nil && d.Process != nil {
			_ = d.Process.Kill() // it may have ended
			_ = d.Wait()
		}
	}
}

// withSubmitters runs many clients, each on a connection of its own.
func (r *rig) withSubmitters(work func(*client.Client) error) error {
	var group errgroup.Group
	for range submitters {
		group.Go(func() error {
			own := r.trust.HTTPClient()
			defer own.CloseIdleConnections()
			c, err := client.New(r.client.Address(), own)
			if err != nil {
				return err
			}
			return work(c)
		})
	}
	return group.Wait()
}

func (r *rig) submit(ctx context.Context, jobs int) error {
	var left atomic.Int64
	left.Store(int64(jobs))
	return r.withSubmitters(func(c *client.Client) (err error) {
		for err == nil && left.Add(-1) >= 0 {
			err = r.submitNext(ctx, c)
		}
		return err
	})
}

// tasksPerJob is enough that demand stays above twice the cluster.
const tasksPerJob = 2 * wantedPerApp

func (r *rig) submitNext(ctx context.Context, c *client.Client) error {
	i := int(r.submitted.Add(1))
	_, err := c.As(userOf(i)).Submit(ctx, newJob(r.leaves[i%len(r.leaves)], tasksPerJob), "")
	return err
}

// keepSubmitting adds a job for each job's worth of tasks that has finished, until ctx ends. A few clients could not keep up at full load, and demand would run out.
func (r *rig) keepSubmitting(ctx context.Context) error {
	return r.withSubmitters(func(c *client.Client) (err error) {
		for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil && err == nil; <-ticks {
			for err == nil && r.submitted.Load()-int64(r.Nodes) < r.fleet.finished.Load()/tasksPerJob {
				err = r.submitNext(context.WithoutCancel(ctx), c)
			}
		}
		return err
	})
}

// fill returns once every slot of the fleet is taken.
func (r *rig) fill(ctx context.Context) error {
	return until(ctx, func() bool { return r.fleet.held.Load() >= int64(r.Nodes*slotsPerNode) })
}

// get reads all of a page, and returns the time that took.
func (r *rig) get(ctx context.Context, path string) (ms float64, err error) {
	began := time.Now()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.client.Address()+path, nil)
	if err != nil {
		return 0, err
	}
	response, err := r.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return millisSince(began), err
}

func until(ctx context.Context, holds func() bool) error {
	for ticks := time.Tick(5 * time.Millisecond); !holds(); <-ticks {
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err()
}
