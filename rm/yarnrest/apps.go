package yarnrest

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/rest"
)

// mostApps bounds a list. It is as many as YARN lets a cluster hold by default.
const mostApps = 10_000

var statesByFinalStatus = map[string][]api.AppState{
	"UNDEFINED": {api.StateAccepted, api.StateRunning}, "SUCCEEDED": {api.StateFinished},
	"FAILED": {api.StateFailed}, "KILLED": {api.StateKilled}, "ENDED": {},
}

type appsBody struct {
	Apps struct {
		Items []appInfo `json:"app,omitempty"`
	} `json:"apps"`
}

func readFilter(p *rest.Params) (filter api.AppFilter, possible bool) {
	period := func(name string) (period api.Period) {
		// YARN's own bounds are 0 and the largest long, and mean "open".
		if from := p.Int(name+"Begin", 0, 0, math.MaxInt64); from > 0 {
			period.From = time.UnixMilli(from)
		}
		if to := p.Int(name+"End", math.MaxInt64, 0, math.MaxInt64); to < math.MaxInt64 {
			period.To = time.UnixMilli(to)
		}
		return period
	}
	filter = api.AppFilter{
		States: append(p.States("states"), p.States("state")...), User: p.Text("user"), Queue: p.Text("queue"),
		Types: p.List("applicationTypes"), Tags: p.List("applicationTags"),
		Submitted: period("startedTime"), Finished: period("finishedTime"),
		Limit: int(min(p.Int("limit", mostApps, 1, math.MaxInt64), mostApps)),
	}
	status := p.Choice("finalStatus", "UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED")
	if status == "" {
		return filter, true
	}
	asked := filter.States
	filter.States = slices.DeleteFunc(slices.Clone(statesByFinalStatus[status]), func(state api.AppState) bool {
		return len(asked) > 0 && !slices.Contains(asked, state)
	})
	return filter, len(filter.States) > 0
}

func (h *handlers) apps(r *http.Request, p *rest.Params) (body appsBody, err error) {
	filter, possible := readFilter(p)
	if p.Err != nil || !possible {
		return body, p.Err
	}
	view, err := h.newView(r)
	if err != nil {
		return body, err
	}
	list, err := api.CollectApps(filter, func(page api.AppFilter) (api.AppPage, error) { return h.manager.Apps(r.Context(), page) })
	for i := range list.Apps {
		body.Apps.Items = append(body.Apps.Items, view.app(&list.Apps[i]))
	}
	return body, err
}

func (h *handlers) find(r *http.Request, p *rest.Params) (api.App, error) {
	id := p.AppID()
	if p.Err != nil {
		return api.App{}, p.Err
	}
	return h.manager.App(r.Context(), id)
}

type appBody struct {
	App appInfo `json:"app"`
}

func (h *handlers) app(r *http.Request, p *rest.Params) (appBody, error) {
	app, err := h.find(r, p)
	if err != nil {
		return appBody{}, err
	}
	view, err := h.newView(r)
	return appBody{view.app(&app)}, err
}

type stateBody struct {
	State string `json:"state"`
}

func (h *handlers) state(r *http.Request, p *rest.Params) (stateBody, error) {
	app, err := h.find(r, p)
	return stateBody{string(app.State)}, err
}

// kill answers 202 when it begins the kill or one is under way, and 200 when the application had ended.
func (h *handlers) kill(w http.ResponseWriter, r *http.Request) {
	app, err := h.find(r, rest.ParamsOf(r))
	var target *stateBody
	if err == nil {
		target, err = api.ReadJSON[stateBody](w, r, api.IgnoreUnknown)
	}
	switch {
	case err != nil:
	case target.State == string(app.State) || target.State == string(api.StateKilled) && app.State.Ended():
		api.WriteJSON(w, http.StatusOK, stateBody{string(app.State)})
	case target.State != string(api.StateKilled):
		err = api.Invalid("state", "is %q; the only state that can be asked for is KILLED", target.State)
	default:
		if _, err = h.manager.Kill(r.Context(), auth.From(r.Context()), app.ID); err == nil {
			w.Header().Set("Location", absolute(r, r.URL.Path))
			api.WriteJSON(w, http.StatusAccepted, stateBody{"KILLING"})
		}
	}
	if err != nil {
		WriteError(w, err)
	}
}
