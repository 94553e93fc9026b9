package conf

import (
	"slices"
	"time"

	"github.com/heddle-rm/heddle/api"
)

// Key is one setting.
type Key struct {
	Name, Default string
	// About and Unset are Markdown for the manual. Unset says what holds when there is no Default.
	About, Unset string
	// set parses a value into its field.
	set func(text string) error
	// path marks a file name, which in a settings file is relative to that file.
	path bool
	// table marks "name=value;name=value", which YAML may write as a mapping.
	table bool
}

// Keys lists the settings, bound to the fields of s.
func (s *Settings) Keys() []Key {
	return slices.Concat(s.commonKeys(), s.schedulerKeys(), s.rmKeys(), s.nodeKeys())
}

func (s *Settings) commonKeys() []Key {
	return []Key{
		{Name: "data-dir", set: text(&s.DataDir), path: true,
			Unset: "`/var/lib/heddle` for root, else `~/.local/state/heddle`", About: "Where state is kept. The daemons may share it"},
		{Name: "log-level", Default: "info", set: logLevel(&s.LogLevel),
			About: "`debug`, `info`, `warn` or `error`"},
		{Name: "shared-log-dir", set: text(&s.SharedLogDir), path: true,
			About: "A directory that all hosts see, where each container's logs are copied when it ends"},
		{Name: "groups", set: groups(&s.Groups), table: true,
			About: "Users' groups, in place of the operating system's: a mapping in YAML, or `ana=ml,ops;bo=etl`"},
	}
}

func (s *Settings) schedulerKeys() []Key {
	return []Key{
		{Name: "scheduler.class", Default: "fair", set: text(&s.Scheduler.Class),
			About: "`fifo`, `fair`, `capacity`, or Hadoop's class names"},
		{Name: "scheduler.allocation-file", set: text(&s.Scheduler.AllocationFile), path: true,
			About: "The Fair or Capacity queue file: a path, or a `file://`, `hdfs://`, `http://` or `https://` URL"},
		{Name: "scheduler.reload-interval", Default: "15s", set: duration(&s.Scheduler.ReloadInterval, 10*time.Millisecond),
			About: "How often Fair rereads it"},
		{Name: "scheduler.max-container-memory", set: memory(&s.Scheduler.MaxContainerMemory),
			Unset: "the largest node's", About: "Larger containers are refused"},
		{Name: "scheduler.max-container-vcores", set: count(&s.Scheduler.MaxContainerVCores),
			Unset: "the largest node's", About: "The same for cores"},
		{Name: "scheduler.min-container-memory", set: memory(&s.Scheduler.MinContainerMemory),
			About: "Smaller containers are rounded up to it"},
		{Name: "scheduler.min-container-vcores", set: count(&s.Scheduler.MinContainerVCores),
			About: "The same for cores"},
		{Name: "scheduler.memory-step", set: memory(&s.Scheduler.MemoryStep),
			About: "Sizes are rounded up to a multiple of it"},
		{Name: "scheduler.vcore-step", set: count(&s.Scheduler.VCoreStep),
			About: "The same for cores"},
		{Name: "scheduler.max-priority", set: priority(&s.Scheduler.MaxPriority),
			About: "Higher priorities are lowered to it"},
		{Name: "scheduler.resource-types", Default: api.GPUs, set: resourceTypes(&s.Scheduler.ResourceTypes),
			About: "Up to two resources that count besides memory and cores"},
		{Name: "scheduler.placement", Default: "spread", set: choice(&s.Scheduler.Placement, "spread", "pack"),
			About: "`spread` takes the emptiest node that fits, and `pack` the fullest"},
		{Name: "scheduler.locality-wait", Default: "3s", set: duration(&s.Scheduler.LocalityWait, 0),
			About: "How long a task waits for a host that it prefers, and again for a rack"},
		{Name: "scheduler.preemption", set: boolean(func(on bool) { s.Scheduler.Preemption = &on }),
			Unset: "Fair: as its file's timeouts say. Capacity: off", About: "`true` or `false`"},
		{Name: "scheduler.preemption-grace", Default: "15s", set: duration(&s.Scheduler.PreemptionGrace, 0),
			About: "The time between a victim's notice and its end"},
		{Name: "scheduler.preemption-utilization", Default: "0", set: fraction(&s.Scheduler.PreemptionUtilization),
			About: "Nothing is preempted unless the cluster is fuller than this fraction"},
		{Name: "scheduler.preemption-margin", Default: "0", set: fraction(&s.Scheduler.PreemptionMargin),
			About: "Nothing is taken from a queue that is within this fraction of its guarantee"},
		{Name: "scheduler.fair.user-as-default-queue", Default: "true", set: boolean(func(on bool) { s.Scheduler.Fair.NoUserQueues = !on }),
			About: "With no placement rules, an application that names no queue goes to its user's"},
		{Name: "scheduler.fair.allow-undeclared-queues", Default: "true", set: boolean(func(on bool) { s.Scheduler.Fair.NoUndeclaredQueues = !on }),
			About: "With no placement rules, queues are made on demand"},
		{Name: "scheduler.fair.size-based-weight", Default: "false", set: boolean(func(on bool) { s.Scheduler.Fair.SizeBasedWeight = on }),
			About: "An application weighs more the more memory it wants"},
		{Name: "scheduler.capacity.preemption-delay", Default: "3s", set: duration(&s.Scheduler.Capacity.PreemptionDelay, 0),
			About: "How long a queue is short before it preempts"},
		{Name: "scheduler.capacity.intra-queue-preemption", Default: "false", set: boolean(func(on bool) { s.Scheduler.Capacity.PreemptionWithinLeaf = on }),
			About: "Applications in one leaf preempt each other too"},
	}
}

func (s *Settings) rmKeys() []Key {
	return []Key{
		{Name: "rm.bind", Default: "127.0.0.1", set: address(&s.RM.Bind),
			About: "Must be a loopback address, unless `heddle init` has been run"},
		{Name: "rm.hosts", set: func(value string) error { s.RM.Hosts = list(value); return nil },
			Unset: "the host's name", About: "More names for the ResourceManager's certificate. The first is the one in its address"},
		{Name: "rm.tls-cert", set: text(&s.RM.TLSCert), path: true,
			About: "Your own certificate chain for browsers and other programs, in PEM"},
		{Name: "rm.tls-key", set: text(&s.RM.TLSKey), path: true,
			About: "Its key"},
		{Name: "rm.port", Default: "8088", set: port(&s.RM.Port),
			About: "REST, the pages and metrics"},
		{Name: "rm.node-port", Default: "8031", set: port(&s.RM.NodePort),
			About: "The nodes' streams. Nodes learn it from `rm.port`"},
		{Name: "rm.member-port", Default: "8034", set: port(&s.RM.MemberPort),
			About: "For the other [members](high-availability.md). A single ResourceManager does not open it"},
		{Name: "rm.leader-expiry", Default: "600ms", set: duration(&s.RM.LeaderExpiry, 100*time.Millisecond),
			About: "How long the leader may be silent before the other members replace it"},
		{Name: "rm.client-port", Default: "8032", set: port(&s.RM.ClientPort),
			About: "Hadoop's client protocol"},
		{Name: "rm.master-port", Default: "8030", set: port(&s.RM.MasterPort),
			About: "Its application master protocol"},
		{Name: "rm.admin-port", Default: "8033", set: port(&s.RM.AdminPort),
			About: "Its admin protocol"},
		{Name: "rm.proxy-port", Default: "9099", set: port(&s.RM.ProxyPort),
			About: "The proxy to applications' own pages"},
		{Name: "rm.master-expiry", Default: "10m", set: duration(&s.RM.MasterExpiry, time.Second),
			About: "How long a master that has registered may be silent"},
		{Name: "rm.max-attempts", Default: "2", set: count(&s.RM.MaxAttempts),
			About: "The attempts that a master gets, and the most that it may ask for"},
		{Name: "rm.node-expiry", Default: "5m", set: duration(&s.RM.NodeExpiry, 2*time.Second),
			About: "How long a node may be silent before it is lost"},
		{Name: "rm.include-file", set: text(&s.RM.IncludeFile), path: true,
			About: "The hosts that may take work. An empty file lets all"},
		{Name: "rm.exclude-file", set: text(&s.RM.ExcludeFile), path: true,
			About: "The hosts that may not"},
		{Name: "rm.user-quota", Default: "20GiB", set: memory(&s.RM.UserQuota),
			About: "The uploads and outputs that are kept for each user"},
		{Name: "rm.file-retention", Default: "30d", set: duration(&s.RM.Retention, time.Second),
			About: "How long those are kept after their last use"},
		{Name: "rm.history-retention", Default: "90d", set: duration(&s.RM.HistoryRetention, 100*time.Millisecond),
			About: "How long ended applications are kept"},
		{Name: "rm.history-limit", Default: "1000000", set: count(&s.RM.HistoryLimit),
			About: "How many are"},
		{Name: "rm.max-user-apps", Default: "50000", set: count(&s.RM.MaxUserApps),
			About: "One user's live applications"},
		{Name: "rm.max-connections", Default: "50000", set: count(&s.RM.MaxConnections),
			About: "Connections to `rm.port`. On one host, admins' do not count"},
		{Name: "rm.max-client-connections", Default: "2000", set: count(&s.RM.MaxClientConnections),
			About: "Those from one account, or over TLS from one address"},
		{Name: "rm.client-timeout", Default: "1m", set: duration(&s.RM.ClientTimeout, 100*time.Millisecond),
			About: "How long a client may stall in sending or reading"},
	}
}

func (s *Settings) nodeKeys() []Key {
	return []Key{
		{Name: "node.rm", Default: api.DefaultAddress, set: text(&s.Node.RM),
			About: "The ResourceManager"},
		{Name: "node.rm-account", set: text(&s.Node.RMAccount),
			About: "An account besides root and the agent's that the ResourceManager may run as"},
		{Name: "node.join-token", set: text(&s.Node.JoinToken),
			About: "Lets a new node join a cluster of several hosts. Give it as `HEDDLE_NODE_JOIN_TOKEN`, since other accounts can see a command line"},
		{Name: "node.bind", set: address(&s.Node.Bind),
			Unset: "the address from which it reaches the ResourceManager", About: "The address of its listeners"},
		{Name: "node.port", Default: "8042", set: port(&s.Node.Port),
			About: "Logs and metrics"},
		{Name: "node.rpc-port", Default: "0", set: port(&s.Node.RPCPort),
			About: "Where masters start their containers"},
		{Name: "node.shuffle-port", Default: "0", set: port(&s.Node.ShufflePort),
			About: "Where reducers fetch map outputs"},
		{Name: "node.host", set: text(&s.Node.Host),
			Unset: "the host's name", About: "The first part of the node's id"},
		{Name: "node.rack", Default: "/default-rack", set: text(&s.Node.Rack),
			About: "Its rack, for locality"},
		{Name: "node.label", set: text(&s.Node.Label),
			About: "Only tasks that ask for this label run here"},
		{Name: "node.memory", set: memory(&s.Node.Memory),
			Unset: "all of the host's", About: "The memory that the node offers"},
		{Name: "node.vcores", set: count(&s.Node.VCores),
			Unset: "all of the host's", About: "The cores that it offers"},
		{Name: "node.gpus", set: devices(&s.Node.GPUs),
			Unset: "what `nvidia-smi` lists", About: "Device indexes such as `0,2`, or `none`"},
		{Name: "node.resources", set: amounts(&s.Node.Resources), table: true,
			About: "Amounts of other resource types: a mapping in YAML, or `fpgas=2`"},
		{Name: "node.shared-account", set: text(&s.Node.SharedAccount),
			About: "Runs the containers of users who have no account on the node"},
		{Name: "node.kill-grace", Default: "5s", set: duration(&s.Node.KillGrace, 0),
			About: "The time between SIGTERM and SIGKILL"},
		{Name: "node.limits", Default: "auto", set: choice(&s.Node.Limits, "auto", "cgroups", "watch"),
			About: "`cgroups` refuses to start without them, and `watch` never uses them"},
		{Name: "node.cpu-limit", Default: "share", set: choice(&s.Node.CPULimit, "share", "strict"),
			About: "`strict` holds a container to its cores even when others are idle"},
		{Name: "node.max-processes", Default: "10000", set: count(&s.Node.MaxProcesses),
			About: "Processes and threads in one container"},
		{Name: "node.log-cap", Default: "100MiB", set: memory(&s.Node.LogCap),
			About: "What is kept of each of a container's two streams"},
		{Name: "node.cache-size", Default: "20GiB", set: memory(&s.Node.CacheSize),
			About: "Fetched files that no container uses"},
		{Name: "node.kept-size", Default: "100GiB", set: memory(&s.Node.KeptSize),
			About: "Logs and files that ended containers left"},
		{Name: "node.retention", Default: "30d", set: duration(&s.Node.Retention, 0),
			About: "How long those are kept"},
		{Name: "node.min-free-disk", Default: "256MiB", set: memory(&s.Node.MinFreeDisk),
			About: "With less, the node is unhealthy. With less than twice this, old files go early"},
		{Name: "node.health-script", set: text(&s.Node.HealthScript), path: true,
			About: "The node is unhealthy while this fails, or prints a line that starts with `ERROR`"},
		{Name: "node.health-interval", Default: "10s", set: duration(&s.Node.HealthInterval, 10*time.Millisecond),
			About: "How often health is checked and the disk swept"},
	}
}
