package rpc

import (
	"context"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
)

func nodeState(state api.NodeState) pb.NodeState {
	return pb.NodeState(pb.NodeState_value["NS_"+state.InYARN()])
}

func (h *handlers) metrics(ctx context.Context, _ *pb.Empty) (*pb.MetricsResponse, error) {
	cluster, err := h.manager.Cluster(ctx)
	counts := map[pb.NodeState]int32{}
	for state, count := range cluster.Nodes {
		counts[nodeState(state)] += int32(count)
	}
	active, unhealthy, draining := counts[pb.NodeState_NS_RUNNING], counts[pb.NodeState_NS_UNHEALTHY], counts[pb.NodeState_NS_DECOMMISSIONING]
	return &pb.MetricsResponse{Metrics: &pb.Metrics{Nodes: new(active + unhealthy + draining), Active: &active, Unhealthy: &unhealthy, Decommissioning: &draining,
		Decommissioned: new(counts[pb.NodeState_NS_DECOMMISSIONED]), Lost: new(counts[pb.NodeState_NS_LOST]), ShutDown: new(counts[pb.NodeState_NS_SHUTDOWN])}}, err
}

func (h *handlers) nodes(ctx context.Context, request *pb.NodesRequest) (*pb.NodesResponse, error) {
	nodes, err := h.manager.Nodes(ctx)
	response := &pb.NodesResponse{}
	for _, n := range nodes {
		if state := nodeState(n.State); len(request.States) == 0 || slices.Contains(request.States, state) {
			response.Nodes = append(response.Nodes, &pb.NodeReport{Id: pb.NewNodeID(n.ID), HttpAddress: &n.Address, Rack: &n.Rack, State: &state, Health: &n.Why, Labels: strings.Fields(n.Label),
				Used: pb.NewResource(n.Used), Capacity: pb.NewResource(n.Capacity), Containers: new(int32(n.Containers)), LastReportTime: unixMs(n.LastBeat)})
		}
	}
	return response, err
}

// queue answers in Capacity's terms under every policy, with the steady share as the capacity. An unknown queue gets none, as in YARN.
func (h *handlers) queue(ctx context.Context, request *pb.QueueRequest) (*pb.QueueResponse, error) {
	list, err := h.manager.Queues(ctx)
	first := slices.IndexFunc(list.Queues, func(q api.Queue) bool { return q.Path == api.FullQueuePath(request.GetName()) })
	if first < 0 {
		first = slices.IndexFunc(list.Queues, func(q api.Queue) bool { return q.Name() == request.GetName() })
	}
	response := &pb.QueueResponse{}
	// The list has each parent before its children, so the latest at each depth is the parent of what follows.
	parents, infos := map[int]*api.Queue{-1: {SteadyShare: list.Total, Max: list.Total}}, map[int]*pb.QueueInfo{}
	for i := range list.Queues {
		q := &list.Queues[i]
		parent := parents[q.Depth-1]
		info := &pb.QueueInfo{Name: new(q.Name()), Path: &q.Path, Scheduler: new("CapacityScheduler"), Weight: new(float32(q.Weight)),
			State:    pb.QueueState(pb.QueueState_value["Q_"+string(q.State)]).Enum(),
			Capacity: fraction(q.SteadyShare, parent.SteadyShare), MaximumCapacity: fraction(q.Max, parent.Max), CurrentCapacity: fraction(q.Used, q.SteadyShare)}
		if above := infos[q.Depth-1]; above != nil && request.GetChildren() && (request.GetRecursive() || above == response.Queue) {
			above.Children = append(above.Children, info)
		}
		if parents[q.Depth], infos[q.Depth] = q, info; i == first {
			response.Queue = info
		}
	}
	return response, err
}
