package rpc

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/store"
)

type attemptKey struct{}

func attemptOf(ctx context.Context) api.AttemptID { return ctx.Value(attemptKey{}).(api.AttemptID) }

// ForMasters returns the server of the application master protocol, where a token names the caller.
func ForMasters(manager *rm.Manager) *hadoop.Server {
	h := &handlers{manager}
	return &hadoop.Server{
		Password: func(ctx context.Context, identifier string) ([]byte, error) {
			id, err := api.ParseAttemptID(identifier)
			if err != nil {
				return nil, err
			}
			secret, err := manager.Secret(ctx, id.App)
			return hadoop.NewToken(secret, hadoop.MasterToken, identifier, "").Password, err
		},
		Admit: func(ctx context.Context, peer hadoop.Peer) (context.Context, error) {
			id, err := api.ParseAttemptID(peer.Identifier)
			// Each master has turns of its own in the loop. As a caller it has no rights.
			return auth.With(context.WithValue(ctx, attemptKey{}, id), auth.Caller{User: peer.Identifier, Role: api.RoleNode}), err
		},
		Protocols: map[string]map[string]hadoop.Method{"org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB": {
			"registerApplicationMaster": hadoop.Handle(h.register),
			"allocate":                  hadoop.Handle(h.allocate),
			"finishApplicationMaster":   hadoop.Handle(h.finish),
		}},
	}
}

func forMaster(err error) error {
	class := ""
	switch {
	case errors.Is(err, machine.ErrNoAttempt):
		class = hadoop.AttemptNotFound
	case errors.Is(err, machine.ErrNotRegistered):
		class = hadoop.NotRegistered
	case errors.Is(err, machine.ErrOutOfTurn):
		class = hadoop.InvalidMasterRequest
	case err != nil && api.AsError(err).Code == api.CodeInvalid:
		class = hadoop.InvalidResourceRequest
	default:
		return err
	}
	return &hadoop.Exception{Class: class, Message: err.Error()}
}

// clip bounds a master's text, which is stored and shown.
func clip(text string, mostBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), mostBytes)], "?")
}

const longestName, longestDiagnostics = 2000, 8 << 10

func (h *handlers) register(ctx context.Context, request *pb.RegisterRequest) (*pb.RegisterResponse, error) {
	app, err := h.manager.RegisterMaster(ctx, attemptOf(ctx),
		api.Attempt{Host: clip(request.GetHost(), longestName), Port: request.GetPort(), TrackingURL: clip(request.GetTrackingUrl(), longestName)})
	if err != nil {
		return nil, forMaster(err)
	}
	cluster, err := h.manager.Cluster(ctx)
	return &pb.RegisterResponse{Maximum: pb.NewResource(cluster.MaxContainer), Queue: &app.Queue}, err
}

func (h *handlers) finish(ctx context.Context, request *pb.FinishRequest) (*pb.Done, error) {
	verdict := api.StateFailed
	switch request.GetStatus() {
	case pb.FinalStatus_APP_SUCCEEDED, pb.FinalStatus_APP_ENDED:
		verdict = api.StateFinished
	case pb.FinalStatus_APP_KILLED:
		verdict = api.StateKilled
	}
	err := h.manager.FinishMaster(ctx, attemptOf(ctx), verdict, clip(request.GetDiagnostics(), longestDiagnostics), clip(request.GetTrackingUrl(), longestName))
	return &pb.Done{Done: new(true)}, forMaster(err)
}

// newDemand reads only the rows for "any place", which are the totals. All nodes are on one host.
func newDemand(request *pb.AllocateRequest) (machine.Demand, error) {
	demand := machine.Demand{ResponseID: request.GetResponseId()}
	if progress := request.GetProgress(); !math.IsNaN(float64(progress)) {
		demand.Progress = min(max(progress, 0), 1)
	}
	for _, row := range request.Asks {
		if row.GetPlace() != "*" {
			continue
		} else if !row.GetRelaxLocality() && row.GetCount() > 0 {
			return demand, api.Invalid("relax_locality", "Heddle does not hold a master's containers to a host or a rack")
		}
		size, err := row.Size.Request().Size()
		if err != nil {
			return demand, err
		}
		class := store.Class{Priority: row.Priority.GetPriority(), RequestID: row.GetRequestId(), Size: size, Label: row.GetLabel()}
		demand.Asks = append(demand.Asks, machine.ClassAsk{Class: class, Count: int(row.GetCount())})
	}
	for _, id := range request.Releases {
		demand.Releases = append(demand.Releases, id.Value())
	}
	return demand, nil
}

func (h *handlers) allocate(ctx context.Context, request *pb.AllocateRequest) (*pb.AllocateResponse, error) {
	id := attemptOf(ctx)
	demand, err := newDemand(request)
	var answer machine.Allocation
	if err == nil {
		answer, err = h.manager.Allocate(ctx, id, demand)
	}
	if err != nil {
		return nil, forMaster(err)
	}
	response := &pb.AllocateResponse{ResponseId: &answer.ResponseID, Headroom: pb.NewResource(answer.Headroom), Nodes: new(int32(answer.Nodes))}
	told := map[string]bool{}
	for _, grant := range answer.Granted {
		node := pb.NewNodeID(grant.Address)
		response.Granted = append(response.Granted, &pb.Container{Id: pb.NewContainerID(grant.ID), Node: node, HttpAddress: &grant.WebAddress, Size: pb.NewResource(grant.Size),
			Priority: pb.NewPriority(grant.Class.Priority), RequestId: &grant.Class.RequestID, Token: hadoop.NewToken(answer.Secret, hadoop.ContainerToken, grant.ID.String(), grant.Node)})
		if !told[grant.Node] {
			told[grant.Node] = true
			response.NodeTokens = append(response.NodeTokens, &pb.NodeToken{Node: node, Token: hadoop.NewToken(answer.Secret, hadoop.NodeToken, id.String(), grant.Node)})
		}
	}
	for _, run := range answer.Completed {
		response.Completed = append(response.Completed, &pb.ContainerStatus{Id: pb.NewContainerID(run.ContainerID(id.App.Cluster)),
			State: pb.ContainerState_C_COMPLETE.Enum(), ExitStatus: &run.ExitCode, Diagnostics: &run.Message})
	}
	return response, nil
}
