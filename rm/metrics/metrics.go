// Package metrics describes the cluster to Prometheus.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm"
)

// Handler serves /metrics.
func Handler(manager *rm.Manager) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{manager}, manager.Timings().Round, manager.Timings().Commit,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("heddle_"+name, help, labels, nil)
}

// amount is a pair of gauges, for memory and for cores.
type amount struct{ memory, vcores *prometheus.Desc }

func describeAmount(name, help string, labels ...string) amount {
	return amount{describe(name+"_memory_bytes", "Memory "+help, labels...), describe(name+"_vcores", "Cores "+help, labels...)}
}

var (
	clusterTotal      = describeAmount("cluster", "of all nodes.")
	queueUsed         = describeAmount("queue_used", "held by the queue's containers.", "queue")
	queuePending      = describeAmount("queue_pending", "that the queue's applications wait for.", "queue")
	queueGuarantee    = describeAmount("queue_guarantee", "guaranteed to the queue.", "queue")
	queueShare        = describeAmount("queue_share", "due to the queue among those that are busy.", "queue")
	queueMax          = describeAmount("queue_max", "that the queue may hold at most.", "queue")
	queueApps         = describe("queue_apps", "Live applications in the queue, admitted or held by a limit.", "queue", "state")
	apps              = describe("apps", "Live applications.", "state")
	appsEnded         = describe("apps_ended_total", "Applications that have ended.", "state")
	nodes             = describe("nodes", "Known nodes.", "state")
	containers        = describe("containers", "Containers that run or are waited for.", "state")
	queueFileAccepted = describe("queue_file_ok", "1 if the queue file was accepted when last read.")
)

type collector struct{ manager *rm.Manager }

// Describe sends nothing, which tells the registry to learn the metrics as they are collected.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cluster, clusterErr := c.manager.Cluster(ctx)
	queues, queuesErr := c.manager.Queues(ctx)
	if err := errors.Join(clusterErr, queuesErr); err != nil {
		out <- prometheus.NewInvalidMetric(apps, err)
		return
	}
	s := sender(out)
	s.cluster(&cluster)
	for i := range queues.Queues {
		s.queue(&queues.Queues[i])
	}
}

type sender chan<- prometheus.Metric

func (s sender) gauge(desc *prometheus.Desc, value int64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func (s sender) amount(desc amount, value api.Resources, labels ...string) {
	s.gauge(desc.memory, value.MemoryMB<<20, labels...)
	s.gauge(desc.vcores, value.VCores, labels...)
}

func (s sender) cluster(c *api.Cluster) {
	s.amount(clusterTotal, c.Total)
	s.gauge(containers, int64(c.Containers), "running")
	s.gauge(containers, int64(c.PendingContainers), "pending")
	for _, state := range []api.AppState{api.StateAccepted, api.StateRunning} {
		s.gauge(apps, int64(c.Apps[state]), strings.ToLower(string(state)))
	}
	for _, state := range []api.AppState{api.StateFinished, api.StateFailed, api.StateKilled} {
		s <- prometheus.MustNewConstMetric(appsEnded, prometheus.CounterValue, float64(c.Apps[state]), strings.ToLower(string(state)))
	}
	for _, state := range api.NodeStates {
		s.gauge(nodes, int64(c.Nodes[state]), strings.ToLower(string(state)))
	}
	accepted := int64(1)
	if c.QueueFileError != "" {
		accepted = 0
	}
	s.gauge(queueFileAccepted, accepted)
}

func (s sender) queue(q *api.Queue) {
	path := q.Path
	if q.State == api.QueueDraining {
		path += " (draining)" // a parent may now have the same path
	}
	s.amount(queueUsed, q.Used, path)
	s.amount(queuePending, q.Pending, path)
	s.amount(queueGuarantee, q.Guarantee, path)
	s.amount(queueShare, q.Share, path)
	s.amount(queueMax, q.Max, path)
	s.gauge(queueApps, int64(q.RunningApps), path, "admitted")
	s.gauge(queueApps, int64(q.WaitingApps), path, "held")
}
