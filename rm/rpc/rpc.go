// Package rpc translates YARN's client, admin and application master protocols onto the ResourceManager's operations.
package rpc

import (
	"context"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
)

type handlers struct{ manager *rm.Manager }

// ForClients returns the server of the client and admin protocols. Identify turns a peer into a caller, or refuses it.
func ForClients(manager *rm.Manager, identify func(hadoop.Peer) (auth.Caller, error)) *hadoop.Server {
	h := &handlers{manager}
	return &hadoop.Server{
		Admit: func(ctx context.Context, peer hadoop.Peer) (context.Context, error) {
			caller, err := identify(peer)
			return auth.With(ctx, caller), err
		},
		Protocols: map[string]map[string]hadoop.Method{
			"org.apache.hadoop.yarn.api.ApplicationClientProtocolPB": {
				"getNewApplication":           hadoop.Handle(h.newApplication),
				"submitApplication":           hadoop.Handle(h.submit),
				"getApplicationReport":        hadoop.Handle(h.report),
				"getApplications":             hadoop.Handle(h.list),
				"forceKillApplication":        hadoop.Handle(h.kill),
				"moveApplicationAcrossQueues": hadoop.Handle(h.move),
				"updateApplicationPriority":   hadoop.Handle(h.setPriority),
				"getClusterMetrics":           hadoop.Handle(h.metrics),
				"getClusterNodes":             hadoop.Handle(h.nodes),
				"getQueueInfo":                hadoop.Handle(h.queue),
			},
			"org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB": {
				"refreshQueues": hadoop.Handle(h.refreshQueues),
				"refreshNodes":  hadoop.Handle(h.refreshNodes),
			},
		},
	}
}

func (h *handlers) refreshQueues(ctx context.Context, _ *pb.Empty) (*pb.Empty, error) {
	_, err := h.manager.RefreshQueues(ctx, auth.From(ctx), false)
	return &pb.Empty{}, err
}

// refreshNodes ends the containers of the nodes that it rules out at once, as YARN does, unless it is graceful.
func (h *handlers) refreshNodes(ctx context.Context, request *pb.RefreshNodesRequest) (*pb.Empty, error) {
	timeout := new(time.Duration(0))
	if seconds := request.GetTimeoutSeconds(); request.GetManner() == pb.Decommission_GRACEFUL {
		if timeout = nil; seconds >= 0 {
			timeout = new(time.Duration(seconds) * time.Second)
		}
	}
	_, err := h.manager.RefreshNodes(ctx, auth.From(ctx), timeout)
	return &pb.Empty{}, err
}

func unixMs(t time.Time) *int64 {
	if t.IsZero() {
		return new(int64(0))
	}
	return new(t.UnixMilli())
}

func fraction(part, whole api.Resources) *float32 {
	return new(float32(float64(part.MemoryMB) / float64(max(whole.MemoryMB, 1))))
}
