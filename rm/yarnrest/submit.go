package yarnrest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm"
	"github.com/heddle-rm/heddle/rm/rest"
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
	var request rm.MasterSpec
	body, err := api.ReadJSON[submission](w, r, api.IgnoreUnknown)
	if err == nil {
		request, err = body.translate()
	}
	if err == nil {
		err = h.manager.SubmitMaster(r.Context(), auth.From(r.Context()), request)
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

func (s *submission) translate() (rm.MasterSpec, error) {
	id, idErr := api.ParseAppID(s.ID)
	attempts, attemptsErr := wholeNumber("max-app-attempts", s.Attempts, 0)
	memory, memoryErr := wholeNumber("resource.memory", s.Resource.Memory, api.DefaultMemoryMB)
	vcores, vcoresErr := wholeNumber("resource.vCores", s.Resource.VCores, 1)
	spec := rm.MasterSpec{ID: id, Name: s.Name, Queue: s.Queue, Type: s.Type, Label: s.Label, Priority: s.Priority, Tags: s.Tags.Items, Attempts: attempts,
		Size: api.Request{Memory: api.Scalar(strconv.FormatInt(memory, 10) + "MiB"), VCores: &vcores}, Command: s.Container.Commands.Items, Env: map[string]api.Scalar{}}
	for _, entry := range s.Container.Environment.Items {
		spec.Env[entry.Key] = entry.Value
	}
	switch {
	case idErr != nil || id.Cluster == 0:
		return spec, api.Invalid("application-id", "%q is not an id from new-application", s.ID)
	case s.Unmanaged == "true":
		return spec, api.Invalid("unmanaged-AM", "Heddle runs only masters that it starts itself")
	case len(s.Container.LocalResources.Items) > 0:
		return spec, api.Invalid("am-container-spec.local-resources", "Heddle does not fetch files for this API; use paths that the nodes can read")
	}
	return spec, cmp.Or(attemptsErr, memoryErr, vcoresErr)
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
