package nodemanager

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// inherited lists the only variables that a container gets from the agent.
var inherited = []string{
	"PATH", "LANG", "TZ", "JAVA_HOME",
	"HADOOP_HOME", "HADOOP_CONF_DIR", "HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_YARN_HOME", "HADOOP_MAPRED_HOME",
}

// startFor turns a launch into what the keeper needs. Of two values for a variable, the later wins.
func (a *Agent) startFor(launch *nodepb.Launch) *keeperpb.Start {
	id := launch.Id.Value()
	start := &keeperpb.Start{Id: launch.Id, Argv: launch.Argv, Workdir: launch.Workdir, KillGraceMs: a.settings.KillGrace.Milliseconds()}
	account, err := a.accounts.choose(launch, a.registration.Id)
	if err != nil {
		start.Refusal = err.Error()
		return start
	}
	start.Account = account.ids
	start.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "USER=" + launch.User, "LOGNAME=" + launch.User,
		"HOME=" + cmp.Or(account.home, "/"), "HEDDLE_NODE=" + a.registration.Id}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			start.Env = append(start.Env, name+"="+value)
		}
	}
	if !launch.Master {
		start.Env = append(start.Env, launch.Env...)
		return start
	}
	markers := strings.NewReplacer("{{", "$", "}}", "", "<LOG_DIR>", a.layout.LogDir(id), "<CPS>", ":")
	base := append(slices.Clip(start.Env), "PWD="+a.layout.Work(id), "CONTAINER_ID="+id.String(), "LOG_DIRS="+a.layout.LogDir(id),
		"NM_HOST="+a.registration.Host, "NM_HTTP_PORT="+a.port())
	start.Env, start.LogDir = expandMasterEnv(base, launch.Env, markers), true
	// YARN's clients quote for a shell that sees the command twice, first inside double quotes.
	start.Argv = []string{"/bin/bash", "-c", `exec /bin/bash -c "` + markers.Replace(strings.Join(launch.Argv, " ")) + `"`}
	return start
}

// expandMasterEnv resolves $NAME in a master's variables, which may refer to the
// node's and to each other in any order. One that refers to itself means the node's.
func expandMasterEnv(base, own []string, markers *strings.Replacer) []string {
	const longestValue = 256 << 10 // past what a process can receive, and it stops runaway expansion
	values, unexpanded := map[string]string{}, map[string]string{}
	for _, variable := range base {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	var names []string
	for _, variable := range own {
		name, value, _ := strings.Cut(variable, "=")
		names, unexpanded[name] = append(names, name), markers.Replace(value)
	}
	budget := 16 * longestValue
	var resolve func(string) string
	resolve = func(name string) string {
		if text, pending := unexpanded[name]; pending {
			delete(unexpanded, name)
			values[name] = os.Expand(text, resolve)
		}
		if budget -= len(values[name]); budget < 0 {
			return ""
		}
		return values[name]
	}
	for _, name := range names {
		resolve(name)
		base = append(base, name+"="+values[name])
	}
	return base
}
