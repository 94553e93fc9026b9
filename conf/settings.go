// Package conf loads the daemons' settings, and holds commented sample files.
package conf

import (
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// Settings is everything that a daemon can be told. Both daemons read the same file.
type Settings struct {
	DataDir  string
	LogLevel slog.Level
	// SharedLogDir, if set, gets a copy of each container's logs when it ends.
	SharedLogDir string
	// Groups gives some users other groups than the operating system does.
	Groups map[string][]string
	// ProxyUsers is by the service's name.
	ProxyUsers map[string]api.ProxyRule
	Scheduler  Scheduler
	RM         RM
	Node       Node
	// values is the text of each, in the order of the keys.
	values []api.SettingValue
	// File is the one that they were read from, if any.
	File string
	// Ignored lists the keys of a yarn-site.xml that have no effect, those that block a migration first.
	Ignored []IgnoredKey
	// ClassLine is where the file sets scheduler.class, which only the registry of schedulers can check.
	ClassLine int
}

// Scheduler selects the policy, and holds what all policies share.
type Scheduler struct {
	Class, AllocationFile string
	ReloadInterval        time.Duration
	// ResourceTypes names what is counted besides memory and cores.
	ResourceTypes []string
	// Placement is "spread" or "pack".
	Placement    string
	LocalityWait time.Duration

	// Zero leaves the largest node as the only bound, or rounds nothing.
	MaxContainerMemory, MinContainerMemory, MemoryStep api.Memory
	MaxContainerVCores, MinContainerVCores, VCoreStep  int64
	// MaxPriority, when set, caps every application's.
	MaxPriority *api.Priority

	// Preemption is nil when each policy does as it would by default.
	Preemption      *bool
	PreemptionGrace time.Duration
	// Nothing is preempted unless the cluster is fuller than PreemptionUtilization,
	// nor from a queue that is within PreemptionMargin of its guarantee.
	PreemptionUtilization, PreemptionMargin float64

	Fair     Fair
	Capacity Capacity
}

// Fair is what Hadoop keeps outside the allocation file.
type Fair struct{ NoUserQueues, NoUndeclaredQueues, SizeBasedWeight bool }

// Capacity is what Hadoop keeps outside the Capacity file.
type Capacity struct {
	PreemptionDelay      time.Duration
	PreemptionWithinLeaf bool
}

// RM is the ResourceManager's own settings.
type RM struct {
	Bind           netip.Addr
	Port, NodePort uint16
	// These are for Hadoop RPC.
	ClientPort, MasterPort, AdminPort uint16
	ProxyPort, MemberPort             uint16
	NodeExpiry, MasterExpiry          time.Duration
	LeaderExpiry                      time.Duration
	MaxAttempts                       int64
	IncludeFile, ExcludeFile          string
	// UserQuota bounds the uploads and outputs of each user, which are kept for Retention.
	UserQuota api.Memory
	Retention time.Duration
	// History is kept for HistoryRetention, and of at most HistoryLimit applications.
	HistoryRetention time.Duration
	HistoryLimit     int64

	// Hosts is the names that others know this host by. TLSCert and TLSKey are the operator's own files.
	Hosts           []string
	TLSCert, TLSKey string

	MaxUserApps, MaxConnections, MaxClientConnections int64
	ClientTimeout                                     time.Duration
}

// Name is the host in the ResourceManager's address, in a cluster of several hosts.
func (r *RM) Name() string {
	if len(r.Hosts) > 0 {
		return r.Hosts[0]
	} else if host, err := os.Hostname(); err == nil && r.Bind.IsUnspecified() {
		return host
	}
	return r.Bind.String()
}

// MemberAddress is where other members reach it.
func (r *RM) MemberAddress() string { return net.JoinHostPort(r.Name(), fmt.Sprint(r.MemberPort)) }

// HadoopSite is what Hadoop's programs must know, once the ports are fixed.
func (r *RM) HadoopSite() api.HadoopSite {
	at := func(port uint16) string { return net.JoinHostPort(r.Name(), fmt.Sprint(port)) }
	return api.HadoopSite{HadoopAddresses: api.HadoopAddresses{Clients: at(r.ClientPort), Admins: at(r.AdminPort), Masters: at(r.MasterPort), Pages: at(r.Port)},
		Proxy: at(r.ProxyPort), MaxAttempts: r.MaxAttempts}
}

// Node is the NodeManager's own settings.
type Node struct {
	RM, RMAccount string
	JoinToken     string
	// Bind is not valid when the agent is to choose.
	Bind                       netip.Addr
	Port, RPCPort, ShufflePort uint16
	Host, Rack, Label          string
	// Resources holds the amounts of named resources.
	Resources map[string]int64
	// Zero means what the host has.
	Memory        api.Memory
	VCores        int64
	SharedAccount string
	KillGrace     time.Duration
	// GPUs is nil when nvidia-smi is to be asked.
	GPUs []string

	// Limits is "auto", "cgroups" or "watch", and CPULimit "share" or "strict".
	Limits, CPULimit string
	MaxProcesses     int64

	LogCap, CacheSize, KeptSize, MinFreeDisk api.Memory
	Retention                                time.Duration
	HealthScript                             string
	HealthInterval                           time.Duration
}

// FreePorts has every listener of the ResourceManager but its main one pick a free port.
var FreePorts = []string{"rm.node-port=0", "rm.client-port=0", "rm.master-port=0", "rm.admin-port=0", "rm.proxy-port=0", "rm.member-port=0"}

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
