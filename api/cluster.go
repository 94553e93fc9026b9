package api

import (
	"runtime/debug"
	"strings"
	"time"
)

// DefaultAddress is where clients and nodes look for the ResourceManager.
const DefaultAddress = "http://127.0.0.1:8088"

// Version is the version of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "dev"
}

// Cluster is the state of the whole cluster in a few numbers.
type Cluster struct {
	ID      int64     `json:"id"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// NodeAddress is where NodeManagers open their streams.
	NodeAddress string `json:"node_address"`
	Scheduler   string `json:"scheduler"`
	QueueFile   string `json:"queue_file,omitempty"`
	// QueueFileError says why the file on disk is not the one in force.
	QueueFileError string `json:"queue_file_error,omitempty"`

	Total   Resources `json:"total"`
	Used    Resources `json:"used"`
	Pending Resources `json:"pending"`
	// MaxContainer is the most of each resource that one container may ask for.
	MaxContainer      Resources `json:"max_container"`
	Containers        int       `json:"containers"`
	PendingContainers int       `json:"pending_containers"`

	// Apps counts the live applications, and those that ended since Started.
	Apps  map[AppState]int  `json:"apps"`
	Nodes map[NodeState]int `json:"nodes"`
}

// NodeState is how a node stands with the ResourceManager.
type NodeState string

// The states of a node.
const (
	NodeRunning NodeState = "RUNNING"
	// NodeSilent gets no new work, and keeps its containers until it is lost.
	NodeSilent NodeState = "SILENT"
	NodeLost   NodeState = "LOST"
	// NodeShutdown said goodbye.
	NodeShutdown NodeState = "SHUTDOWN"
)

// NodeStates lists every state of a node.
var NodeStates = []NodeState{NodeRunning, NodeSilent, NodeLost, NodeShutdown}

// Node reports on one worker.
type Node struct {
	// ID is host:port.
	ID         string    `json:"id"`
	Host       string    `json:"host"`
	Address    string    `json:"address"`
	Rack       string    `json:"rack"`
	Version    string    `json:"version"`
	State      NodeState `json:"state"`
	Capacity   Resources `json:"capacity"`
	Used       Resources `json:"used"`
	Containers int       `json:"containers"`
	LastBeat   time.Time `json:"last_heartbeat,omitzero"`
}

// NodeList is the answer to GET /api/v1/nodes.
type NodeList struct {
	Nodes []Node `json:"nodes"`
}

// QueueState says whether a queue takes applications.
type QueueState string

// The states of a queue.
const (
	QueueRunning QueueState = "RUNNING"
	// QueueDraining is no longer a leaf in the queue file, and lasts until its applications end.
	QueueDraining QueueState = "DRAINING"
)

// Queue reports on one queue. Its amounts include those of the queues below it.
type Queue struct {
	Path  string     `json:"path"`
	Depth int        `json:"depth"`
	Leaf  bool       `json:"leaf"`
	State QueueState `json:"state"`
	// Dynamic queues are made on demand and removed when idle.
	Dynamic bool    `json:"dynamic,omitempty"`
	Order   string  `json:"order"`
	Weight  float64 `json:"weight"`

	Guarantee Resources `json:"guarantee"`
	// Share is the queue's part of the cluster among the queues that are busy,
	// and SteadyShare its part if all were.
	Share       Resources `json:"share"`
	SteadyShare Resources `json:"steady_share"`
	Max         Resources `json:"max"`
	Used        Resources `json:"used"`
	Pending     Resources `json:"pending"`

	// RunningApps have been admitted; WaitingApps are held back by a limit.
	RunningApps    int  `json:"running_apps"`
	WaitingApps    int  `json:"waiting_apps"`
	MaxRunningApps *int `json:"max_running_apps,omitempty"`
}

// Name is the last part of the queue's path.
func (q *Queue) Name() string { return q.Path[strings.LastIndexByte(q.Path, '.')+1:] }

// QueueList is the queue tree, each parent before its children.
type QueueList struct {
	Total  Resources `json:"total"`
	Queues []Queue   `json:"queues"`
}

// FullQueuePath adds "root." to a path that lacks it.
func FullQueuePath(path string) string {
	if path == "root" || strings.HasPrefix(path, "root.") {
		return path
	}
	return "root." + path
}

// Note is an error or a warning about a line of a file. Line 0 means the whole file.
type Note struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Refresh answers a reload of the queue file.
type Refresh struct {
	File     string   `json:"file"`
	Changes  []string `json:"changes"`
	Warnings []Note   `json:"warnings"`
}
