package rpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/hadoop"
	pb "github.com/heddle-rm/heddle/api/hadoop/hadooppb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
)

const (
	mostListed   = 10_000
	killPatience = 30 * time.Second
)

func (h *handlers) newApplication(ctx context.Context, _ *pb.Empty) (*pb.NewApplication, error) {
	cluster, err := h.manager.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	id, err := h.manager.IssueID(ctx)
	return &pb.NewApplication{App: pb.NewApplicationID(id), Maximum: pb.NewResource(cluster.MaxContainer)}, err
}

func (h *handlers) submit(ctx context.Context, request *pb.SubmitRequest) (*pb.Empty, error) {
	s := request.GetSubmission()
	if s.GetUnmanaged() {
		return nil, api.Invalid("unmanaged_am", "Heddle runs only masters that it starts itself")
	} else if _, err := hadoop.Files(s.GetContext()); err != nil {
		return nil, err
	}
	spec := rm.MasterSpec{ID: s.GetApp().Value(), Name: s.GetName(), Queue: s.GetQueue(), Type: s.GetType(), Label: s.GetLabel(),
		Tags: s.GetTags(), Attempts: int64(s.GetAttempts()), Size: s.GetSize().Request(), Command: s.GetContext().GetCommand()}
	if asks := s.GetMasterAsks(); len(asks) > 0 {
		spec.Size, spec.Label = asks[0].GetSize().Request(), cmp.Or(asks[0].GetLabel(), spec.Label)
	}
	if s.GetPriority() != nil {
		spec.Priority = api.Scalar(fmt.Sprint(s.GetPriority().GetPriority()))
	}
	var err error
	if spec.Context, err = proto.Marshal(s.GetContext()); err != nil {
		return nil, err
	}
	return &pb.Empty{}, h.manager.SubmitMaster(ctx, auth.From(ctx), spec)
}

// states are as YARN has them: an application runs only once its master has registered, and has finished once that has unregistered.
func states(app *api.App) (pb.AppState, pb.FinalStatus) {
	final := func(state api.AppState) pb.FinalStatus {
		return map[api.AppState]pb.FinalStatus{api.StateFinished: pb.FinalStatus_APP_SUCCEEDED, api.StateFailed: pb.FinalStatus_APP_FAILED, api.StateKilled: pb.FinalStatus_APP_KILLED}[state]
	}
	switch {
	case app.Attempt != nil && app.Attempt.Verdict != "" && app.State != api.StateKilled:
		return pb.AppState_FINISHED, final(app.Attempt.Verdict)
	case app.State == api.StateRunning && app.Type != api.JobType && app.Attempt == nil:
		return pb.AppState_ACCEPTED, pb.FinalStatus_APP_UNDEFINED
	default:
		return pb.AppState(pb.AppState_value[string(app.State)]), final(app.State)
	}
}

func newReport(app *api.App) *pb.Report {
	attempt := cmp.Or(app.Attempt, &api.Attempt{Number: 1, Host: "N/A", Port: -1, Progress: float32(app.Tasks.Done()) / float32(max(app.Tasks.Total, 1))})
	state, final := states(app)
	url := cmp.Or(attempt.TrackingURL, "N/A")
	return &pb.Report{
		App: pb.NewApplicationID(app.ID), Attempt: pb.NewAttemptID(app.ID, attempt.Number), User: &app.User, Queue: &app.Queue, Name: &app.Name, Type: &app.Type, Tags: app.Tags,
		Priority: pb.NewPriority(app.Priority), State: &state, FinalStatus: &final, Diagnostics: new(cmp.Or(attempt.Diagnostics, app.Why())), Progress: &attempt.Progress,
		Host: &attempt.Host, Port: &attempt.Port, TrackingUrl: &url, OriginalTrackingUrl: &url,
		SubmitTime: unixMs(app.Submitted), StartTime: unixMs(app.Submitted), LaunchTime: unixMs(app.Started), FinishTime: unixMs(app.Finished),
		Usage: &pb.Usage{Containers: new(int32(app.Tasks.Running)), Used: pb.NewResource(app.Used), Reserved: pb.NewResource(app.Held), MemorySeconds: &app.MemorySeconds, VcoreSeconds: &app.VCoreSeconds},
	}
}

func (h *handlers) report(ctx context.Context, request *pb.AppRequest) (*pb.ReportResponse, error) {
	app, err := h.manager.App(ctx, request.App.Value())
	return &pb.ReportResponse{Report: newReport(&app)}, err
}

func (h *handlers) list(ctx context.Context, request *pb.ListRequest) (*pb.ListResponse, error) {
	filter := api.AppFilter{Types: request.Types, Limit: mostListed}
	if len(request.States) > 0 && slices.Max(request.States) <= pb.AppState_RUNNING {
		filter.States = []api.AppState{api.StateAccepted, api.StateRunning} // which spares a walk through history
	}
	if request.GetScope() == pb.Scope_OWN {
		filter.User = auth.From(ctx).User
	}
	page, err := api.CollectApps(filter, func(next api.AppFilter) (api.AppPage, error) { return h.manager.Apps(ctx, next) })
	response := &pb.ListResponse{}
	for i := range page.Apps {
		if report := newReport(&page.Apps[i]); selects(request, report) && (request.Limit == nil || int64(len(response.Reports)) < request.GetLimit()) {
			response.Reports = append(response.Reports, report)
		}
	}
	return response, err
}

func selects(request *pb.ListRequest, report *pb.Report) bool {
	anyOf := func(wanted []string, matches func(string) bool) bool {
		return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
	}
	return (len(request.States) == 0 || slices.Contains(request.States, report.GetState())) && (request.Name == nil || request.GetName() == report.GetName()) &&
		anyOf(request.Users, func(user string) bool { return user == report.GetUser() }) &&
		anyOf(request.Queues, func(queue string) bool { return api.FullQueuePath(queue) == report.GetQueue() }) &&
		anyOf(request.Tags, func(tag string) bool { return slices.Contains(report.Tags, strings.ToLower(tag)) })
}

// kill is repeated by its client until it is done.
func (h *handlers) kill(ctx context.Context, request *pb.AppRequest) (*pb.Done, error) {
	app, err := h.manager.App(ctx, request.App.Value())
	if err == nil && !app.State.Ended() {
		if _, err = h.manager.Kill(ctx, auth.From(ctx), app.ID); err == nil {
			app, err = h.manager.Await(ctx, app.ID, killPatience)
		}
	}
	return &pb.Done{Done: new(app.State.Ended())}, err
}

func (h *handlers) move(ctx context.Context, request *pb.MoveRequest) (*pb.Empty, error) {
	_, err := h.manager.Move(ctx, auth.From(ctx), request.App.Value(), request.GetQueue())
	return &pb.Empty{}, err
}

func (h *handlers) setPriority(ctx context.Context, request *pb.PriorityRequest) (*pb.PriorityResponse, error) {
	app, err := h.manager.SetPriority(ctx, auth.From(ctx), request.App.Value(), api.Scalar(fmt.Sprint(request.Priority.GetPriority())))
	return &pb.PriorityResponse{Priority: pb.NewPriority(app.Priority)}, err
}
