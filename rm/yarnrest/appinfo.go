package yarnrest

import (
	"cmp"
	"fmt"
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
	Timeouts             struct {
		Items []timeout `json:"timeout"`
	} `json:"timeouts"`
}

type timeout struct {
	Type      string `json:"type"`
	Expiry    string `json:"expiryTime"`
	Remaining int    `json:"remainingTimeInSeconds"`
}

type resourceRequest struct {
	Priority      int      `json:"priority"`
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
	request *http.Request
	now     time.Time
	total   api.Resources
	// queueMemory is each queue's steady share.
	queueMemory  map[string]int64
	withRequests bool
}

func (h *handlers) newView(r *http.Request) (*view, error) {
	queues, err := h.manager.Queues(r.Context())
	v := &view{request: r, now: time.Now(), total: queues.Total, queueMemory: map[string]int64{},
		withRequests: !slices.Contains(rest.ParamsOf(r).List("deSelects"), "resourceRequests")}
	for _, queue := range queues.Queues {
		v.queueMemory[queue.Path] = queue.SteadyShare.MemoryMB
	}
	return v, err
}

func (v *view) app(a *api.App) appInfo {
	info := appInfo{
		ID: a.ID, User: a.User, Name: a.Name, Queue: a.Queue, State: a.State, Diagnostics: a.Why(),
		FinalStatus: "UNDEFINED", Progress: percent(int64(a.Tasks.Done()), int64(a.Tasks.Total)), TrackingUI: "UNASSIGNED",
		ClusterID: a.ID.Cluster, Type: a.Type, Tags: strings.Join(a.Tags, ","), Priority: a.Priority,
		StartedTime: unixMilli(a.Submitted), LaunchTime: unixMilli(a.Started), FinishedTime: unixMilli(a.Finished),
		ElapsedTime: a.Elapsed(v.now).Milliseconds(), MasterNode: a.MasterNode, MasterHTTPAddress: a.MasterNode,
		AllocatedMB: a.Used.MemoryMB, AllocatedVCores: a.Used.VCores, RunningContainers: a.Tasks.Running,
		MemorySeconds: a.MemorySeconds, VCoreSeconds: a.VCoreSeconds, ResourceSeconds: secondsMap{a.MemorySeconds, a.VCoreSeconds},
		QueueUsage: percent(a.Used.MemoryMB, v.queueMemory[a.Queue]), ClusterUsage: percent(a.Used.MemoryMB, v.total.MemoryMB),
		LogAggregation: "DISABLED", ReservedMB: a.Held.MemoryMB, ReservedVCores: a.Held.VCores, PreemptedWorkers: a.Preempted,
	}
	info.Timeouts.Items = []timeout{{Type: "LIFETIME", Expiry: "UNLIMITED", Remaining: -1}}
	if a.State != api.StateAccepted {
		page := absolute(v.request, rest.Prefix+"/apps/"+a.ID.String())
		info.TrackingUI, info.TrackingURL, info.MasterLogs = "ApplicationMaster", page, page+"/logs"
	}
	if a.Attempt != nil {
		info.TrackingURL, info.Progress = cmp.Or(a.Attempt.TrackingURL, info.TrackingURL), percent(int64(a.Attempt.Progress*1000), 1000)
	}
	for _, stage := range a.Stages {
		if stage.State == api.StageRunning && stage.Tasks.Waiting > 0 && v.withRequests {
			request := resourceRequest{RequestID: -1, ResourceName: "*", Capability: newResource(stage.Size), Containers: stage.Tasks.Waiting, RelaxLocality: true}
			request.Execution.Type = "GUARANTEED"
			info.Requests = append(info.Requests, request)
		}
	}
	if !a.Deadline.IsZero() {
		info.Timeouts.Items[0].Expiry, info.Timeouts.Items[0].Remaining = a.Deadline.Format("2006-01-02T15:04:05.000-0700"), int(max(0, a.Deadline.Sub(v.now).Seconds()))
	}
	if a.State.Ended() {
		info.FinalStatus, info.TrackingUI = strings.Replace(string(a.State), string(api.StateFinished), "SUCCEEDED", 1), "History"
		info.AllocatedMB, info.AllocatedVCores, info.ReservedMB, info.ReservedVCores, info.RunningContainers = -1, -1, -1, -1, -1
	}
	return info
}
