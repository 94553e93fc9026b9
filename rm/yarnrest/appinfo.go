package yarnrest

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/rest"
)

// appInfo has all of YARN's fields. Those that Heddle does not measure are zero.
type appInfo struct {
	ID                   api.AppID         `json:"id"`
	User                 string            `json:"user"`
	Name                 string            `json:"name"`
	Queue                string            `json:"queue"`
	State                api.AppState      `json:"state"`
	FinalStatus          string            `json:"finalStatus"`
	Progress             javaFloat         `json:"progress"`
	TrackingUI           string            `json:"trackingUI"`
	TrackingURL          string            `json:"trackingUrl,omitempty"`
	Diagnostics          string            `json:"diagnostics"`
	ClusterID            int64             `json:"clusterId"`
	Type                 string            `json:"applicationType"`
	Tags                 string            `json:"applicationTags"`
	Priority             api.Priority      `json:"priority"`
	StartedTime          int64             `json:"startedTime"`
	LaunchTime           int64             `json:"launchTime"`
	FinishedTime         int64             `json:"finishedTime"`
	ElapsedTime          int64             `json:"elapsedTime"`
	MasterLogs           string            `json:"amContainerLogs,omitempty"`
	MasterHTTPAddress    string            `json:"amHostHttpAddress,omitempty"`
	MasterRPCAddress     string            `json:"amRPCAddress,omitempty"`
	MasterNode           string            `json:"masterNodeId"`
	AllocatedMB          int64             `json:"allocatedMB"`
	AllocatedVCores      int64             `json:"allocatedVCores"`
	ReservedMB           int64             `json:"reservedMB"`
	ReservedVCores       int64             `json:"reservedVCores"`
	RunningContainers    int               `json:"runningContainers"`
	MemorySeconds        int64             `json:"memorySeconds"`
	VCoreSeconds         int64             `json:"vcoreSeconds"`
	QueueUsage           javaFloat         `json:"queueUsagePercentage"`
	ClusterUsage         javaFloat         `json:"clusterUsagePercentage"`
	ResourceSeconds      secondsMap        `json:"resourceSecondsMap"`
	PreemptedMB          int64             `json:"preemptedResourceMB"`
	PreemptedVCores      int64             `json:"preemptedResourceVCores"`
	PreemptedWorkers     int               `json:"numNonAMContainerPreempted"`
	PreemptedMasters     int               `json:"numAMContainerPreempted"`
	PreemptedMBSeconds   int64             `json:"preemptedMemorySeconds"`
	PreemptedCoreSeconds int64             `json:"preemptedVcoreSeconds"`
	PreemptedSeconds     struct{}          `json:"preemptedResourceSecondsMap"`
	Requests             []resourceRequest `json:"resourceRequests,omitempty"`
	LogAggregation       string            `json:"logAggregationStatus"`
	Unmanaged            bool              `json:"unmanagedApplication"`
	Label                string            `json:"appNodeLabelExpression"`
	MasterLabel          string            `json:"amNodeLabelExpression"`
	Usage                *usages           `json:"resourceInfo,omitempty"`
	Timeouts             timeouts          `json:"timeouts"`
}

type resourceRequest struct {
	Priority      int32    `json:"priority"`
	RequestID     int      `json:"allocationRequestId"`
	ResourceName  string   `json:"resourceName"`
	Capability    resource `json:"capability"`
	Containers    int      `json:"numContainers"`
	RelaxLocality bool     `json:"relaxLocality"`
	Label         string   `json:"nodeLabelExpression"`
	Execution     struct {
		Type    string `json:"executionType"`
		Enforce bool   `json:"enforceExecutionType"`
	} `json:"executionTypeRequest"`
}

type secondsMap struct{ memory, vcores int64 }

// MarshalJSON repeats the key "entry", as YARN does.
func (m secondsMap) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"entry":{"key":"memory-mb","value":"%d"},"entry":{"key":"vcores","value":"%d"}}`, m.memory, m.vcores), nil
}

// view is what one response needs in order to describe applications.
type view struct {
	links api.Links
	now   time.Time
	total api.Resources
	// queueMemory is each queue's steady share.
	queueMemory map[string]int64
	deselected  []string
}

func (h *handlers) newView(r *http.Request, p *rest.Params) (*view, error) {
	queues, err := h.manager.Queues(r.Context())
	v := &view{links: h.links(r), now: time.Now(), total: queues.Total, queueMemory: map[string]int64{}, deselected: p.List("deSelects")}
	for _, queue := range queues.Queues {
		v.queueMemory[queue.Path] = queue.SteadyShare.MemoryMB
	}
	return v, err
}

func (v *view) app(a *api.App) appInfo {
	info := appInfo{
		ID: a.ID, User: a.User, Name: a.Name, Queue: a.Queue, Diagnostics: a.Why(), Progress: javaFloat(100 * a.Progress()), TrackingUI: "UNASSIGNED",
		ClusterID: a.ID.Cluster, Type: a.Type, Tags: strings.Join(a.Tags, ","), Priority: a.Priority, Unmanaged: a.Unmanaged, Timeouts: timeoutsOf(a).Value,
		StartedTime: api.UnixMilli(a.Submitted), LaunchTime: api.UnixMilli(a.Started), FinishedTime: api.UnixMilli(a.Finished),
		ElapsedTime: a.Elapsed(v.now).Milliseconds(), MasterNode: a.MasterNode, MasterHTTPAddress: cmp.Or(a.MasterAddress, a.MasterNode),
		AllocatedMB: a.Used.MemoryMB, AllocatedVCores: a.Used.VCores, RunningContainers: a.Tasks.Running,
		MemorySeconds: a.MemorySeconds, VCoreSeconds: a.VCoreSeconds, ResourceSeconds: secondsMap{a.MemorySeconds, a.VCoreSeconds},
		QueueUsage: percent(a.Used.MemoryMB, v.queueMemory[a.Queue]), ClusterUsage: percent(a.Used.MemoryMB, v.total.MemoryMB),
		LogAggregation: "DISABLED", ReservedMB: a.Held.MemoryMB, ReservedVCores: a.Held.VCores, PreemptedWorkers: a.Preempted,
	}
	if info.State, info.FinalStatus = a.InYARN(); info.State != api.StateAccepted {
		info.TrackingUI, info.TrackingURL = either(info.State.Ended(), "History", "ApplicationMaster"), v.links.Tracking(a)
		info.MasterLogs = either(a.MasterContainer != "", v.links.Logs(a.MasterContainer, a.User), v.links.Pages+rest.Prefix+"/apps/"+a.ID.String()+"/logs")
	}
	if a.Registered() && a.Attempt.Port > 0 {
		info.MasterRPCAddress = net.JoinHostPort(a.Attempt.Host, fmt.Sprint(a.Attempt.Port))
	}
	if a.State.Ended() {
		info.AllocatedMB, info.AllocatedVCores, info.ReservedMB, info.ReservedVCores, info.RunningContainers = -1, -1, -1, -1, -1
	} else {
		v.addDemand(&info, a)
	}
	return info
}

func (v *view) addDemand(info *appInfo, a *api.App) {
	var pending, master api.Resources
	for i, stage := range a.Stages {
		if i == 0 && a.LaunchesMaster() {
			master = stage.Size
		}
		if waiting := int64(stage.Tasks.Waiting); stage.State == api.StageRunning && waiting > 0 {
			request := resourceRequest{Priority: stage.Priority, RequestID: -1, ResourceName: "*", Capability: newResource(stage.Size), Containers: stage.Tasks.Waiting, RelaxLocality: true}
			request.Execution.Type = "GUARANTEED"
			info.Requests, pending = append(info.Requests, request), pending.Plus(api.Resources{MemoryMB: waiting * stage.Size.MemoryMB, VCores: waiting * stage.Size.VCores})
		}
	}
	if slices.Contains(v.deselected, "resourceRequests") {
		info.Requests = nil
	}
	if !slices.Contains(v.deselected, "resourceInfo") {
		info.Usage = new(newUsages(a.Used, a.Held, pending, master, api.Resources{}))
	}
}
