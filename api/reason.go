package api

import "time"

// ReasonCode is the stable name of a cause for waiting.
type ReasonCode string

// The causes for waiting.
const (
	ReasonUserAppLimit  ReasonCode = "user_app_limit"
	ReasonQueueAppLimit ReasonCode = "queue_app_limit"
	ReasonQueueMaximum  ReasonCode = "queue_maximum"
	ReasonUserShare     ReasonCode = "user_share"
	ReasonNoNodes       ReasonCode = "no_nodes"
	ReasonTooBig        ReasonCode = "too_big"
	ReasonNoRoom        ReasonCode = "no_room"
	ReasonMasterLimit   ReasonCode = "master_limit"
	ReasonReserved      ReasonCode = "reserved"
	ReasonPreempting    ReasonCode = "preempting"
	ReasonLocality      ReasonCode = "locality"
	ReasonBackoff       ReasonCode = "backoff"
	ReasonParallelLimit ReasonCode = "parallel_limit"
	ReasonSilentNode    ReasonCode = "silent_node"
	// ReasonQueueFull refuses an application, and so never makes one wait.
	ReasonQueueFull ReasonCode = "queue_full"
	ReasonStopping  ReasonCode = "stopping"
)

// Reason says why an application waits.
type Reason struct {
	Code    ReasonCode `json:"code"`
	Message string     `json:"message"`
	// Queue is the queue whose limit binds.
	Queue string `json:"queue,omitempty"`
	// Setting is what an operator would change to lift the limit.
	Setting string `json:"setting,omitempty"`
	// Position counts from 1 among the applications in the same line.
	Position int `json:"position,omitempty"`
	// Apps is the limit that binds, when it counts applications.
	Apps *int `json:"apps,omitempty"`
	// Ask, Used and Limit are the amounts, when it counts resources.
	Ask   *Resources `json:"ask,omitempty"`
	Used  *Resources `json:"used,omitempty"`
	Limit *Resources `json:"limit,omitempty"`
	// PreemptionDue is when the queue may take from others, if it is short of what it is owed.
	PreemptionDue time.Time `json:"preemption_due,omitzero"`
	// WaitingHelps is false when only a change to the cluster or its settings can.
	WaitingHelps bool `json:"waiting_helps"`
}

// NodeFit counts the nodes that stand alike towards a waiting container.
type NodeFit struct {
	// Cause completes "the node …".
	Cause string `json:"cause"`
	Nodes int    `json:"nodes"`
}

// Why is all that bears on an application's waiting or ending.
type Why struct {
	App App `json:"app"`
	// Nodes and Queues, from the leaf up, are there while it waits.
	Nodes  []NodeFit `json:"nodes,omitempty"`
	Queues []Queue   `json:"queues,omitempty"`
	// Runs lists the first that failed, were preempted or were lost.
	Runs []Run `json:"runs,omitempty"`
}
