package api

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
	ReasonStopping      ReasonCode = "stopping"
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
	// WaitingHelps is false when only a change to the cluster or its settings can.
	WaitingHelps bool `json:"waiting_helps"`
}
