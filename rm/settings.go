package rm

import (
	"context"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/conf"
	"github.com/heddle-rm/heddle/conf/markup"
	"github.com/heddle-rm/heddle/rm/machine"
)

// Settings is those in force.
func (m *Manager) Settings() *conf.Settings { return m.settings.Load() }

// Config shows them, with the queue file in force.
func (m *Manager) Config() api.Config {
	settings, queues := m.Settings(), m.config.Queues.current.Load()
	return api.Config{File: settings.File, Settings: settings.Shown(), QueueFile: m.config.Queues.path, Queues: markup.Shown(queues.content), Warnings: queues.warnings}
}

// RefreshSettings rereads the settings, and puts in force those that need no restart: groups, proxy users and the highest priority.
func (m *Manager) RefreshSettings(ctx context.Context, caller auth.Caller) error {
	err := caller.Require(auth.Administer, "refresh the settings")
	if err == nil {
		err = m.refreshSettings(context.WithoutCancel(ctx))
	}
	return m.noted(caller, "refresh settings", m.Settings().File, err)
}

func (m *Manager) refreshSettings(ctx context.Context) error {
	fresh, err := m.config.Reread()
	if err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	return do(ctx, m, func(state *machine.Machine) error {
		next := m.Settings().Refreshed(fresh)
		m.settings.Store(next)
		m.machineConfig.Options.MaxPriority = next.Scheduler.MaxPriority
		state.SetMaxPriority(next.Scheduler.MaxPriority)
		return nil
	})
}
