package rm

import "github.com/prometheus/client_golang/prometheus"

// Timings measures the loop.
type Timings struct{ Round, Commit prometheus.Histogram }

func newTimings() Timings {
	buckets := prometheus.ExponentialBuckets(50e-6, 4, 9)
	return Timings{
		Round: prometheus.NewHistogram(prometheus.HistogramOpts{Name: "heddle_round_duration_seconds", Buckets: buckets,
			Help: "Time taken to apply the waiting events and place containers."}),
		Commit: prometheus.NewHistogram(prometheus.HistogramOpts{Name: "heddle_commit_duration_seconds", Buckets: buckets,
			Help: "Time taken to make one batch durable."}),
	}
}

// Timings returns the loop's histograms, for a registry.
func (m *Manager) Timings() Timings { return m.timings }
