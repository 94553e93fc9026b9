package machine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/rm/store"
	"github.com/heddle-rm/heddle/schedulers"
)

// ErrNotLive says that an application has ended or never existed. History knows which.
var ErrNotLive = errors.New("the application is not live")

// Submission is a request to run an application.
type Submission struct {
	Caller auth.Caller
	// Job must have passed its Check.
	Job *api.Job
	// Key, when set, makes a repeat of the same job, known by its Digest, return the first id.
	Key, Digest string

	// The rest is for an application master, which is then the job's one task.
	Master bool
	// ID comes from IssueID.
	ID   api.AppID
	Type string
	Tags []string
}

// IssueID reserves an application id for a later submission.
func (m *Machine) IssueID() api.AppID {
	m.meta.LastApp++
	m.saveMeta()
	m.addTicket(store.Ticket{App: m.meta.LastApp, Issued: m.stamp()})
	return m.appID(m.meta.LastApp)
}

func (m *Machine) appID(seq uint32) api.AppID { return api.AppID{Cluster: m.meta.Cluster, Seq: seq} }

// Submit accepts an application, or refuses it and changes nothing.
// It returns ErrNotLive for an id that is not reserved.
func (m *Machine) Submit(s Submission) (api.AppID, error) {
	if earlier, repeated := m.tickets.byKey[ticketKey{s.Caller.User, s.Key}]; repeated {
		if earlier.Digest != s.Digest {
			return api.AppID{}, api.Errorf(api.CodeConflict, "Idempotency-Key %q was used for a different job, %s", s.Key, m.appID(earlier.App))
		}
		return m.appID(earlier.App), nil
	}
	id := m.appID(m.meta.LastApp + 1)
	if s.Master {
		if id = s.ID; id.Cluster != m.meta.Cluster || !m.tickets.unused[id.Seq] {
			return id, ErrNotLive
		}
	}
	a, placed, err := m.prepare(id, s)
	if err != nil {
		return api.AppID{}, err
	}
	if s.Master {
		m.dropTicket(id.Seq)
	} else {
		m.meta.LastApp = id.Seq
		m.saveMeta()
	}
	if s.Key != "" {
		m.addTicket(store.Ticket{App: id.Seq, Issued: m.stamp(), User: a.User, Key: s.Key, Digest: s.Digest})
	}
	m.admit(a, placed)
	m.effects.Batch.Specs = append(m.effects.Batch.Specs, store.Spec{App: id.Seq, Job: s.Job})
	m.save(a)
	return id, nil
}

// prepare does all that can refuse a submission. Its last step enters the app in the engine.
func (m *Machine) prepare(id api.AppID, s Submission) (*app, *schedulers.App, error) {
	priority, priorityErr := api.ParsePriority(string(s.Job.Priority))
	size, sizeErr := s.Job.Stages[0].Resources.Size()
	if err := cmp.Or(priorityErr, sizeErr); err != nil {
		return nil, nil, err
	}
	a, err := m.newApp(store.App{ByAdmin: s.Caller.ByAdmin, Master: s.Master, App: api.App{
		ID: id, Name: s.Job.Title(), Type: cmp.Or(s.Type, api.JobType), Tags: s.Tags,
		User: s.Caller.User, Priority: priority, Submitted: m.stamp(), Size: size,
	}}, s.Job)
	if err == nil {
		err = m.engine.CheckSize(a.stage.size)
	}
	if err != nil {
		return nil, nil, api.Within("stages[0].resources", err)
	}
	placed, err := m.engine.Submit(a.engineSpec(),
		schedulers.Applicant{User: a.User, Groups: s.Caller.Groups, Queue: s.Job.Queue}, s.Caller.Admin)
	return a, placed, err
}

// admit makes live an app that the engine has taken.
func (m *Machine) admit(a *app, placed *schedulers.App) {
	a.engine, a.Queue = placed, placed.Queue()
	a.stage.ask = m.engine.NewAsk(placed, schedulers.AskSpec{Size: a.stage.size})
	m.apps[a.ID.Seq] = a
	m.appOrder = slices.Insert(m.appOrder, m.appIndex(a.ID.Seq), a)
	m.appCounts[a.State]++
	m.advance(a)
}

func (m *Machine) save(a *app) {
	m.effects.Batch.Apps = append(m.effects.Batch.Apps, a.snapshot(m.now, m.config.Options.Extras))
	m.markChanged(a)
}

func (m *Machine) markChanged(a *app) {
	if !a.changed {
		a.changed = true
		m.effects.Changed = append(m.effects.Changed, a.ID.Seq)
	}
}

// advance asks for what the app still needs, and ends it when that is nothing.
func (m *Machine) advance(a *app) {
	wanted := a.Tasks.Waiting
	if a.Killing {
		wanted = 0
	}
	m.engine.SetCount(a.stage.ask, wanted)
	if wanted > 0 || a.Tasks.Running > 0 {
		return
	}
	m.appCounts[a.State]--
	a.conclude(m.stamp())
	m.appCounts[a.State]++
	m.save(a)
	m.engine.Remove(a.engine)
	delete(m.apps, a.ID.Seq)
	i := m.appIndex(a.ID.Seq)
	m.appOrder = slices.Delete(m.appOrder, i, i+1)
}

func (m *Machine) liveApp(id api.AppID) (*app, error) {
	if a := m.apps[id.Seq]; a != nil && (id.Cluster == 0 || id.Cluster == m.meta.Cluster) {
		return a, nil
	}
	return nil, ErrNotLive
}

// Authorize refuses a caller who is not the app's owner, an admin of its queue or a cluster admin.
func (m *Machine) Authorize(caller auth.Caller, action string, report *api.App) error {
	if caller.Admin || caller.User == report.User || m.engine.MayAdminister(report.Queue, caller.User, caller.Groups) {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "user %s may not %s %s, which belongs to %s", caller.User, action, report.ID, report.User)
}

// Kill stops an application. It ends once its containers have.
func (m *Machine) Kill(caller auth.Caller, id api.AppID) error {
	a, err := m.liveApp(id)
	if err != nil {
		return err
	}
	if err := m.Authorize(caller, "kill", &a.App.App); err != nil || a.Killing {
		return err
	}
	a.Killing, a.Diagnostics = true, "killed by user "+caller.User
	m.save(a)
	m.killRuns(a)
	m.advance(a)
	return nil
}
