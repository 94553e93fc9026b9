package machine

import (
	"errors"
	"time"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/schedulers"
)

// ErrNotLive says that an application has ended or never existed. History knows which.
var ErrNotLive = errors.New("the application is not live")

func (m *Machine) liveApp(id api.AppID) (*app, error) {
	if a := m.apps[id.Seq]; a != nil && (id.Cluster == 0 || id.Cluster == m.meta.Cluster) {
		return a, nil
	}
	return nil, ErrNotLive
}

// Authorize refuses a caller who is not the app's owner, an admin of its queue or a cluster admin.
func (m *Machine) Authorize(caller auth.Caller, action string, report *api.App) error {
	if err := caller.Require(auth.Use, action+" "+report.ID.String()); err != nil {
		return err
	} else if caller.IsAdmin() || caller.User == report.User || m.engine.MayAdminister(report.Queue, caller.User, caller.Groups) {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "user %s may not %s %s, which belongs to %s", caller.User, action, report.ID, report.User)
}

// Guest returns the owner and the job of an application that has a container on the node, or had one that may yet be taken back.
func (m *Machine) Guest(nodeID string, id api.AppID) (owner string, job *api.Job, found bool) {
	a, err := m.liveApp(id)
	if err != nil {
		return "", nil, false
	}
	if n := m.nodes[nodeID]; n != nil && n.engine != nil {
		for c := range m.engine.ContainersOn(n.engine) {
			if c.Ask.App == a.engine {
				return a.User, a.job, true
			}
		}
	}
	for _, s := range a.stages {
		for _, lost := range s.repeats.lost {
			if lost.last.Node == nodeID {
				return a.User, a.job, true
			}
		}
	}
	return "", nil, false
}

func (m *Machine) managed(caller auth.Caller, action string, id api.AppID) (*app, error) {
	a, err := m.liveApp(id)
	if err != nil {
		return nil, err
	}
	return a, m.Authorize(caller, action, &a.App.App)
}

// Kill stops an application. It ends once its containers have.
func (m *Machine) Kill(caller auth.Caller, id api.AppID) error {
	a, err := m.managed(caller, "kill", id)
	if err == nil && !a.Killing {
		m.noteChange(a, caller, "told to stop")
		m.kill(a, "killed by user "+caller.User)
	}
	return err
}

// Move puts an application in another queue, to which the caller must be allowed to submit.
func (m *Machine) Move(caller auth.Caller, id api.AppID, queue string) error {
	a, err := m.managed(caller, "move", id)
	if err != nil {
		return err
	}
	mover := schedulers.Applicant{User: caller.User, Groups: caller.Groups, Name: a.Name, Queue: queue}
	if err := m.engine.Move(a.engine, mover, caller.IsAdmin(), a.State == api.StateRunning); err != nil {
		return err
	}
	m.noteChange(a, caller, "moved from %s to %s", a.Queue, a.engine.Queue())
	a.Queue = a.engine.Queue()
	m.save(a)
	return nil
}

// SetPriority changes an application's priority.
func (m *Machine) SetPriority(caller auth.Caller, id api.AppID, priority api.Priority) error {
	a, err := m.managed(caller, "change the priority of", id)
	if err == nil {
		a.Priority = m.engine.SetPriority(a.engine, priority)
		m.noteChange(a, caller, "given priority %d", a.Priority)
		m.save(a)
	}
	return err
}

// SetDeadline changes when an application is killed.
func (m *Machine) SetDeadline(caller auth.Caller, id api.AppID, deadline time.Time) error {
	a, err := m.managed(caller, "change the lifetime of", id)
	if err != nil {
		return err
	} else if !deadline.After(m.now) {
		return api.Invalid("expiryTime", "%s has passed", deadline.Format(api.YARNTime))
	}
	a.setDeadline(deadline)
	m.noteChange(a, caller, "given until %s", a.Deadline.Format(time.RFC3339))
	m.save(a)
	return nil
}

// setDeadline goes no further than the app's queue allows.
func (a *app) setDeadline(deadline time.Time) {
	a.Deadline = deadline.UTC()
	if most := a.engine.Lifetime(); most > 0 && deadline.Sub(a.Submitted) > most {
		a.Deadline = a.Submitted.Add(most)
	}
}

// Signal sends a signal to the processes of a container.
func (m *Machine) Signal(caller auth.Caller, id api.ContainerID, number int32) error {
	a, err := m.managed(caller, "signal a container of", id.App)
	if err != nil {
		return err
	}
	r, runs := a.running[id.Seq]
	n := m.nodeOf(r)
	if !runs || r.Attempt != id.Attempt {
		return api.Errorf(api.CodeNotFound, "%s does not run", id)
	} else if n.link == nil {
		return api.Errorf(api.CodeConflict, "%s is on node %s, which does not answer", id, n.ID)
	}
	command := m.commandFor(n, idBytes)
	command.Signal = append(command.Signal, &nodepb.Signal{Id: m.wireID(r), Number: number})
	return nil
}
