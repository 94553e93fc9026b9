package yarnrest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/machine"
	"github.com/heddle-rm/heddle/rm/rest"
)

// YARN's defaults and limits.
const (
	defaultAttempts = 2
	mostTags        = 10
)

type newApplicationBody struct {
	ID      api.AppID `json:"application-id"`
	Maximum resource  `json:"maximum-resource-capability"`
}

func (h *handlers) newApplication(r *http.Request, _ *rest.Params) (newApplicationBody, error) {
	cluster, err := h.manager.Cluster(r.Context())
	if err != nil {
		return newApplicationBody{}, err
	}
	id, err := h.manager.IssueID(r.Context())
	return newApplicationBody{ID: id, Maximum: newResource(cluster.MaxContainer)}, err
}

// submission takes numbers and booleans also as strings, as YARN does.
type submission struct {
	ID       string     `json:"application-id"`
	Name     string     `json:"application-name"`
	Queue    string     `json:"queue"`
	Priority api.Scalar `json:"priority"`
	Type     string     `json:"application-type"`
	Tags     struct {
		Items api.List[string] `json:"tag"`
	} `json:"application-tags"`
	Label     string     `json:"am-container-node-label-expression"`
	Attempts  api.Scalar `json:"max-app-attempts"`
	Unmanaged api.Scalar `json:"unmanaged-AM"`
	Resource  struct {
		Memory api.Scalar `json:"memory"`
		VCores api.Scalar `json:"vCores"`
	} `json:"resource"`
	Container struct {
		Commands struct {
			Items api.List[string] `json:"command"`
		} `json:"commands"`
		Environment struct {
			Items api.List[variable] `json:"entry"`
		} `json:"environment"`
		LocalResources struct {
			Items api.List[struct{}] `json:"entry"`
		} `json:"local-resources"`
	} `json:"am-container-spec"`
}

type variable struct {
	Key   string     `json:"key"`
	Value api.Scalar `json:"value"`
}

func (h *handlers) submit(w http.ResponseWriter, r *http.Request) {
	var request machine.Submission
	body, err := api.ReadJSON[submission](w, r, api.IgnoreUnknown)
	if err == nil {
		request, err = body.translate(auth.From(r.Context()))
	}
	if err == nil {
		_, err = h.manager.Submit(r.Context(), request)
	}
	if err != nil {
		WriteError(w, renameField(err))
		return
	}
	w.Header().Set("Location", absolute(r, Prefix+"/apps/"+request.ID.String()))
	w.WriteHeader(http.StatusAccepted)
}

// fieldNames turns the fields of a job back into those that the caller wrote.
var fieldNames = strings.NewReplacer(
	"stages[0].resources.vcores", "resource.vCores", "stages[0].resources", "resource",
	"stages[0].command", "am-container-spec.commands.command", "stages[0].env", "am-container-spec.environment")

func renameField(err error) error {
	refusal := *api.AsError(err)
	refusal.Field = fieldNames.Replace(refusal.Field)
	return &refusal
}

func (s *submission) translate(caller auth.Caller) (machine.Submission, error) {
	id, err := api.ParseAppID(s.ID)
	if err != nil || id.Cluster == 0 {
		return machine.Submission{}, api.Invalid("application-id", "%q is not an id from new-application", s.ID)
	}
	stage, err := s.stage()
	job := &api.Job{Name: cmp.Or(s.Name, "N/A"), Queue: api.QueueFromYARN(s.Queue), Priority: s.Priority, Stages: []api.Stage{stage}}
	var tags []string
	for _, tag := range s.Tags.Items {
		err = cmp.Or(err, api.CheckName("application-tags", tag))
		tags = append(tags, strings.ToLower(tag))
	}
	if len(tags) > mostTags {
		err = api.Invalid("application-tags", "has %d tags; the limit is %d", len(tags), mostTags)
	}
	slices.Sort(tags)
	return machine.Submission{Caller: caller, Job: job, Master: true, ID: id, Type: cmp.Or(s.Type, "YARN"), Tags: slices.Compact(tags)},
		cmp.Or(err, api.CheckName("application-name", s.Name), api.CheckName("application-type", s.Type))
}

func (s *submission) stage() (api.Stage, error) {
	attempts, attemptsErr := wholeNumber("max-app-attempts", s.Attempts, 0)
	memory, memoryErr := wholeNumber("resource.memory", s.Resource.Memory, api.DefaultMemoryMB)
	vcores, vcoresErr := wholeNumber("resource.vCores", s.Resource.VCores, 1)
	stage := api.Stage{
		Command:   api.Command{strings.TrimSpace(strings.Join(s.Container.Commands.Items, " "))},
		Retries:   int(min(cmp.Or(attempts, defaultAttempts)-1, api.MaxRetries)),
		Resources: api.Request{Memory: api.Scalar(strconv.FormatInt(memory, 10) + "MiB"), VCores: &vcores},
		Env:       map[string]api.Scalar{}, Backoff: "0s", Label: s.Label,
	}
	for _, entry := range s.Container.Environment.Items {
		stage.Env[entry.Key] = entry.Value
	}
	switch {
	case s.Unmanaged == "true":
		return stage, api.Invalid("unmanaged-AM", "Heddle runs only masters that it starts itself")
	case len(s.Container.LocalResources.Items) > 0:
		return stage, api.Invalid("am-container-spec.local-resources", "Heddle does not fetch files; use paths that the nodes can read")
	}
	return stage, cmp.Or(attemptsErr, memoryErr, vcoresErr)
}

func wholeNumber(field string, text api.Scalar, absent int64) (int64, error) {
	if text == "" {
		return absent, nil
	}
	number, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || number < 0 {
		return 0, api.Invalid(field, "is %s; it must be a whole number, and not below 0", text)
	}
	return number, nil
}
