// Package conf loads the daemons' settings, and holds commented sample files.
package conf

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// Settings is everything that a daemon can be told. Both daemons read the same file.
type Settings struct {
	DataDir   string
	LogLevel  slog.Level
	Scheduler Scheduler
	RM        RM
	Node      Node
}

// Scheduler selects the policy and bounds containers.
type Scheduler struct {
	Class, AllocationFile string
	ReloadInterval        time.Duration
	// Zero leaves the largest node as the only bound.
	MaxContainerMemory api.Memory
	MaxContainerVCores int64
}

// RM is the ResourceManager's own settings.
type RM struct {
	Bind           netip.Addr
	Port, NodePort uint16
	NodeExpiry     time.Duration
}

// Node is the NodeManager's own settings.
type Node struct {
	RM, RMAccount string
	Bind          netip.Addr
	Port          uint16
	Host, Rack    string
	// Zero means what the host has.
	Memory        api.Memory
	VCores        int64
	SharedAccount string
	KillGrace     time.Duration
}

// Key is one setting.
type Key struct {
	Name, Default string
	// set parses a value into its field.
	set func(text string) error
	// path marks a file name, which in a settings file is relative to that file.
	path bool
}

// Keys lists the settings, bound to the fields of s.
func (s *Settings) Keys() []Key {
	return []Key{
		{Name: "data-dir", set: text(&s.DataDir), path: true},
		{Name: "log-level", Default: "info", set: logLevel(&s.LogLevel)},
		{Name: "scheduler.class", Default: "fair", set: text(&s.Scheduler.Class)},
		{Name: "scheduler.allocation-file", set: text(&s.Scheduler.AllocationFile), path: true},
		{Name: "scheduler.reload-interval", Default: "15s", set: duration(&s.Scheduler.ReloadInterval, 10*time.Millisecond)},
		{Name: "scheduler.max-container-memory", set: memory(&s.Scheduler.MaxContainerMemory)},
		{Name: "scheduler.max-container-vcores", set: count(&s.Scheduler.MaxContainerVCores)},
		{Name: "rm.bind", Default: "127.0.0.1", set: address(&s.RM.Bind)},
		{Name: "rm.port", Default: "8088", set: port(&s.RM.Port)},
		{Name: "rm.node-port", Default: "8031", set: port(&s.RM.NodePort)},
		{Name: "rm.node-expiry", Default: "5m", set: duration(&s.RM.NodeExpiry, 2*time.Second)},
		{Name: "node.rm", Default: api.DefaultAddress, set: text(&s.Node.RM)},
		{Name: "node.rm-account", set: text(&s.Node.RMAccount)},
		{Name: "node.bind", Default: "127.0.0.1", set: address(&s.Node.Bind)},
		{Name: "node.port", Default: "8042", set: port(&s.Node.Port)},
		{Name: "node.host", set: text(&s.Node.Host)},
		{Name: "node.rack", Default: "/default-rack", set: text(&s.Node.Rack)},
		{Name: "node.memory", set: memory(&s.Node.Memory)},
		{Name: "node.vcores", set: count(&s.Node.VCores)},
		{Name: "node.shared-account", set: text(&s.Node.SharedAccount)},
		{Name: "node.kill-grace", Default: "5s", set: duration(&s.Node.KillGrace, 0)},
	}
}

// DefaultDataDir is where data lives when data-dir is not set.
func DefaultDataDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/heddle", nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; give --data-dir", err)
	}
	return filepath.Join(home, ".local", "state", "heddle"), nil
}

func text(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

func logLevel(field *slog.Level) func(string) error {
	return func(value string) error {
		if field.UnmarshalText([]byte(value)) != nil {
			return fmt.Errorf("%q is not one of debug, info, warn, error", value)
		}
		return nil
	}
}

func duration(field *time.Duration, least time.Duration) func(string) error {
	return func(value string) (err error) {
		if *field, err = time.ParseDuration(value); err != nil {
			return fmt.Errorf("%q is not a time with a unit, such as 15s or 5m", value)
		} else if *field < least {
			return fmt.Errorf("%s is below the least allowed, %s", value, least)
		}
		return nil
	}
}

func memory(field *api.Memory) func(string) error {
	return func(value string) (err error) {
		*field, err = api.ParseSize(value)
		return err
	}
}

func count(field *int64) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.ParseInt(value, 10, 64); err != nil || *field < 1 || *field > api.MaxAmount {
			return fmt.Errorf("%q is not a whole number from 1 to %d", value, api.MaxAmount)
		}
		return nil
	}
}

func port(field *uint16) func(string) error {
	return func(value string) error {
		number, err := strconv.ParseUint(value, 10, 16)
		if err != nil {
			return fmt.Errorf("%q is not a port from 0 to 65535", value)
		}
		*field = uint16(number)
		return nil
	}
}

func address(field *netip.Addr) func(string) error {
	return func(value string) (err error) {
		if value == "localhost" {
			value = "127.0.0.1"
		}
		if *field, err = netip.ParseAddr(value); err != nil {
			return errors.New(strconv.Quote(value) + " is not an IP address")
		}
		return nil
	}
}
