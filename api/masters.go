package api

import "fmt"

// AttemptID names one run of an application master, in YARN's spelling.
type AttemptID struct {
	App    AppID
	Number uint32
}

const attemptFormat = "appattempt_%d_%04d_%06d"

func (id AttemptID) String() string {
	return fmt.Sprintf(attemptFormat, id.App.Cluster, id.App.Seq, id.Number)
}

// ParseAttemptID reads what String writes.
func ParseAttemptID(text string) (id AttemptID, err error) {
	if _, err := fmt.Sscanf(text, "appattempt_%d_%d_%d", &id.App.Cluster, &id.App.Seq, &id.Number); err != nil || id.String() != text {
		return id, Invalid("id", "%q is not an attempt's id", text)
	}
	return id, nil
}

// Attempt is what an application master has said of itself.
type Attempt struct {
	Number      uint32  `json:"number"`
	Host        string  `json:"host,omitempty"`
	Port        int32   `json:"port,omitempty"`
	TrackingURL string  `json:"tracking_url,omitempty"`
	Progress    float32 `json:"progress,omitempty"`
	// Verdict is set once the master has unregistered, and Diagnostics is what it said then.
	Verdict     AppState `json:"verdict,omitempty"`
	Diagnostics string   `json:"diagnostics,omitempty"`
}

// GrantedStage names the stage of the containers of one kind that a master has asked for.
func GrantedStage(index int) string { return fmt.Sprint("containers-", index) }

// StageName also knows the stages that a master has added since the report was made.
func (a *App) StageName(index uint32) string {
	if int(index) < len(a.Stages) {
		return a.Stages[index].Name
	}
	return GrantedStage(int(index))
}
