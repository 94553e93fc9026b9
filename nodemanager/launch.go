package nodemanager

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/nodemanager/files"
	"github.com/heddle-rm/heddle/nodemanager/keeper"
	"github.com/heddle-rm/heddle/nodemanager/keeper/keeperpb"
)

// inherited lists the only variables that a container gets from the agent.
var inherited = []string{
	"PATH", "LANG", "TZ", "JAVA_HOME", "SPARK_LOCAL_IP",
	"HADOOP_HOME", "HADOOP_CONF_DIR", "HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_YARN_HOME", "HADOOP_MAPRED_HOME",
}

func needsStock(launch *nodepb.Launch) bool {
	return len(launch.Files)+len(launch.Inputs) > 0 || launch.Context != nil
}

// startFor turns a launch into what the keeper needs. Of two values for a variable, the later wins.
func (a *Agent) startFor(launch *nodepb.Launch) *keeperpb.Start {
	id := launch.Id.Value()
	dossier := &keeperpb.Dossier{Id: launch.Id, User: launch.User, Workdir: launch.Workdir}
	start := &keeperpb.Start{Dossier: dossier, Argv: launch.Argv, KillGraceMs: a.settings.KillGrace.Milliseconds(),
		TimeLimitMs: launch.TimeLimitMs, LogCapBytes: a.settings.LogCap.Bytes()}
	account, err := a.accounts.choose(launch, a.registration.Id)
	if err == nil && launch.Context != nil {
		err = unfold(launch)
		start.Argv = launch.Argv
	}
	if err != nil {
		start.Outcome = keeper.Failure(err)
		return start
	}
	dossier.Account, dossier.Outputs, dossier.Stocked = account.ids, launch.Outputs, needsStock(launch)
	dossier.Cell = a.limits.Plan("heddle-"+a.registration.Instance+"-"+id.String(), &keeperpb.Limits{
		MemoryBytes: launch.MemoryMb << 20, Vcores: launch.Vcores, Processes: a.settings.MaxProcesses, StrictCpu: a.settings.CPULimit == "strict"})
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
		"NM_HOST="+a.registration.Host, "NM_HTTP_PORT="+a.port(), fmt.Sprint("NM_PORT=", a.registration.RpcPort))
	if launch.Context != nil {
		// There is no proxy, so an application's pages are at their own address, with no prefix.
		base = append(base, "LOCAL_DIRS="+filepath.Join(a.layout.Work(id), files.ScratchDir), "APPLICATION_WEB_PROXY_BASE=")
	}
	if len(launch.Credentials) > 0 {
		base = append(base, "HADOOP_TOKEN_FILE_LOCATION="+filepath.Join(a.layout.Work(id), files.CredentialsFile))
	}
	start.Env, start.LogDir = expandMasterEnv(base, launch.Env, markers), true
	// YARN's clients quote for a shell that sees the command twice, first inside double quotes.
	start.Argv = []string{"/bin/bash", "-c", `exec /bin/bash -c "` + markers.Replace(strings.Join(launch.Argv, " ")) + `"`}
	return start
}

// giveItem puts a task's item wherever {} stands in an argument, or else after the last. It never goes into a script.
func giveItem(start *keeperpb.Start, item string) {
	if start.Dossier.Item = item; !utf8.ValidString(item) || strings.ContainsRune(item, 0) || len(item) > api.MaxArgumentBytes {
		start.Dossier.Item, start.Outcome = "", keeper.Failure(errors.New("its item is not text that a process can receive"))
		return
	}
	argv, marked := slices.Clone(start.Argv), false
	for i, argument := range argv {
		argv[i], marked = strings.ReplaceAll(argument, api.ItemMark, item), marked || strings.Contains(argument, api.ItemMark)
	}
	if !marked && api.Command(argv).ScriptIndex() < 0 {
		argv = append(argv, item)
	}
	start.Argv, start.Env = argv, append(start.Env, "HEDDLE_TASK_ITEM="+item)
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
