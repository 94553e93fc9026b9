package yarnrest

import (
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/rm/rest"
)

var nodeStates = []string{"NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONED", "LOST", "REBOOTED", "DECOMMISSIONING", "SHUTDOWN"}

// nodeInfo has all of YARN's fields. Those that Heddle does not measure are zero.
type nodeInfo struct {
	Rack                string    `json:"rack"`
	State               string    `json:"state"`
	ID                  string    `json:"id"`
	HostName            string    `json:"nodeHostName"`
	HTTPAddress         string    `json:"nodeHTTPAddress"`
	LastHealthUpdate    int64     `json:"lastHealthUpdate"`
	Version             string    `json:"version"`
	HealthReport        string    `json:"healthReport"`
	Containers          int       `json:"numContainers"`
	UsedMemoryMB        int64     `json:"usedMemoryMB"`
	AvailableMemoryMB   int64     `json:"availMemoryMB"`
	UsedVCores          int64     `json:"usedVirtualCores"`
	AvailableVCores     int64     `json:"availableVirtualCores"`
	MemoryUtilization   javaFloat `json:"memUtilization"`
	CPUUtilization      javaFloat `json:"cpuUtilization"`
	Opportunistic       int       `json:"numRunningOpportContainers"`
	OpportunisticGB     int       `json:"usedMemoryOpportGB"`
	OpportunisticVCores int       `json:"usedVirtualCoresOpport"`
	Queued              int       `json:"numQueuedContainers"`
	AllocationTags      struct{}  `json:"allocationTags"`
	Utilization         struct {
		PhysicalMB           int64     `json:"nodePhysicalMemoryMB"`
		VirtualMB            int64     `json:"nodeVirtualMemoryMB"`
		CPU                  javaFloat `json:"nodeCPUUsage"`
		ContainersPhysicalMB int64     `json:"aggregatedContainersPhysicalMemoryMB"`
		ContainersVirtualMB  int64     `json:"aggregatedContainersVirtualMemoryMB"`
		ContainersCPU        javaFloat `json:"containersCPUUsage"`
	} `json:"resourceUtilization"`
	Used       resource `json:"usedResource"`
	Available  resource `json:"availableResource"`
	Attributes struct{} `json:"nodeAttributesInfo"`
	Total      resource `json:"totalResource"`
}

func newNodeInfo(n *api.Node) nodeInfo {
	available := free(n.Capacity, n.Used)
	info := nodeInfo{
		Rack: n.Rack, State: n.State.InYARN(), ID: n.ID, HostName: n.Host, HTTPAddress: n.Address,
		LastHealthUpdate: unixMilli(n.LastBeat), Version: n.Version, Containers: n.Containers,
		UsedMemoryMB: n.Used.MemoryMB, AvailableMemoryMB: available.MemoryMB, UsedVCores: n.Used.VCores, AvailableVCores: available.VCores,
		Used: newResource(n.Used), Available: newResource(available), Total: newResource(n.Capacity),
	}
	info.HealthReport = n.Why
	return info
}

type nodesBody struct {
	Nodes struct {
		Items []nodeInfo `json:"node,omitempty"`
	} `json:"nodes"`
}

func (h *handlers) nodes(r *http.Request, p *rest.Params) (body nodesBody, err error) {
	states := p.List("states")
	for i := range states {
		if states[i] = strings.ToUpper(states[i]); !slices.Contains(nodeStates, states[i]) {
			return body, api.Invalid("states", "%q is not one of %s", states[i], strings.Join(nodeStates, ", "))
		}
	}
	nodes, err := h.manager.Nodes(r.Context())
	for i := range nodes {
		if info := newNodeInfo(&nodes[i]); len(states) == 0 || slices.Contains(states, info.State) {
			body.Nodes.Items = append(body.Nodes.Items, info)
		}
	}
	return body, err
}

type nodeBody struct {
	Node nodeInfo `json:"node"`
}

func (h *handlers) node(r *http.Request, _ *rest.Params) (nodeBody, error) {
	id := mux.Vars(r)["id"]
	if _, _, err := net.SplitHostPort(id); err != nil {
		return nodeBody{}, api.Invalid("id", "%q is not a node id of the form host:port", id)
	}
	nodes, err := h.manager.Nodes(r.Context())
	if err != nil {
		return nodeBody{}, err
	}
	i := slices.IndexFunc(nodes, func(n api.Node) bool { return n.ID == id })
	if i < 0 {
		return nodeBody{}, api.Errorf(api.CodeNotFound, "there is no node with id %s", id)
	}
	return nodeBody{newNodeInfo(&nodes[i])}, nil
}
