package e2e

import (
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const modulePath = "github.com/heddle-rm/heddle"

var shippedPrograms = []string{"heddle", "heddle-nodemanager", "heddle-rm", "rmadmin"}

// distVersion is the version that is in dist/. Without one, the test is skipped.
func distVersion(t *testing.T) string {
	version := os.Getenv("HEDDLE_TEST_DIST")
	if version == "" {
		t.Skip("'make test-install' runs this")
	}
	return version
}

func distFile(t *testing.T, suffix string) string {
	path, err := filepath.Abs("../dist/heddle_" + distVersion(t)[1:] + "_linux_" + runtime.GOARCH + suffix)
	check(t, err)
	return path
}

// installStep runs a tool to its end, which for a build may take longer than patience.
func installStep(t *testing.T, dir string, env []string, argv ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	// The make that runs the tests would pass its variables on.
	command.Dir, command.Env = dir, slices.Concat(os.Environ(), []string{"MAKEFLAGS=", "LC_ALL=C"}, env)
	command.Env = slices.DeleteFunc(command.Env, func(variable string) bool { return strings.HasPrefix(variable, "VERSION=") })
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

// installed runs a program as someone who has nothing but the installation and a home.
func installed(home, path string, args ...string) *exec.Cmd {
	command := exec.Command(path, args...)
	command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// tryInstalled checks that a directory holds just these programs, static and of this version, and that they run a job.
func tryInstalled(t *testing.T, bin, version string, programs ...string) {
	found, err := fs.Glob(os.DirFS(bin), "*")
	check(t, err)
	equal(t, "the programs", found, programs)
	for _, name := range programs {
		equal(t, "the version", run(t, installed(bin, bin+"/"+name, "--version")).expect(t, 0).stdout, name+" version "+version+"\n")
		file, err := elf.Open(bin + "/" + name)
		check(t, err)
		if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s is not static", name)
		}
		check(t, file.Close())
	}
	t.Run("as the installer", func(t *testing.T) {
		runDevJob(t, bin, installStep(t, "", nil, "id", "-un"), func(command *exec.Cmd) *exec.Cmd { return command })
	})
	t.Run("as an ordinary user", func(t *testing.T) {
		runDevJob(t, bin, "nobody", func(command *exec.Cmd) *exec.Cmd { return as(t, "nobody", command) })
	})
}

func runDevJob(t *testing.T, bin, account string, become func(*exec.Cmd) *exec.Cmd) {
	home := openDir(t)
	check(t, os.Chmod(home, 0o777))
	t.Cleanup(func() { stopKeepers(t, home) })
	dev := startDaemon(t, become(installed(home, bin+"/heddle", "dev", "--port", "0", "--data-dir", home+"/data")))
	url := dev.awaitLog(`ready at (\S+)`)
	ran := run(t, become(installed(home, bin+"/heddle", "run", "--address", url, "--", "id", "-un"))).expect(t, 0)
	equal(t, "who the job ran as", ran.stdout, account+"\n")
	equal(t, "the exit status of heddle dev", dev.stop(syscall.SIGTERM), 0)
}

func TestInstallChecksumsCoverEveryFile(t *testing.T) {
	var want []string
	for _, suffix := range []string{".deb", ".rpm", ".tar.gz"} {
		want = append(want, filepath.Base(distFile(t, suffix))+": OK")
	}
	equal(t, "the sums", sortedLines(installStep(t, "../dist", nil, "sha256sum", "--check", "--strict", "SHA256SUMS")), want)
}

func TestInstallFromTheTarball(t *testing.T) {
	tarball, prefix := distFile(t, ".tar.gz"), openDir(t)
	t.Parallel()
	installStep(t, prefix, nil, "tar", "--extract", "--strip-components=1", "--file", tarball)
	contains(t, readFile(prefix+"/share/doc/heddle/LICENSE"), "Apache License")
	tryInstalled(t, prefix+"/bin", distVersion(t), shippedPrograms...)
}

func unpackDeb(t *testing.T) (root string) {
	deb, root := distFile(t, ".deb"), openDir(t)
	installStep(t, root, nil, needProgram(t, "dpkg"), "-x", deb, root)
	return root
}

func TestInstallFromTheDeb(t *testing.T) {
	root := unpackDeb(t)
	t.Parallel()
	for _, name := range shippedPrograms {
		contains(t, installStep(t, root, nil, "zcat", "usr/share/man/man1/"+name+".1.gz"), ".TH", "Heddle "+distVersion(t))
		contains(t, installStep(t, root, nil, "bash", "-c", ". usr/share/bash-completion/completions/$0 && complete -p $0", name), name)
		contains(t, readFile(root+"/usr/share/zsh/vendor-completions/_"+name), "#compdef "+name)
		contains(t, readFile(root+"/usr/share/fish/vendor_completions.d/"+name+".fish"), "complete -c "+name)
	}
	tryInstalled(t, root+"/usr/bin", distVersion(t), shippedPrograms...)
}

func TestInstallFromAClone(t *testing.T) {
	distVersion(t)
	t.Parallel()
	dir := openDir(t)
	installStep(t, dir, nil, "git", "clone", "--quiet", checkoutURL(t), "clone")
	version := installStep(t, dir+"/clone", nil, "packaging/version")
	installStep(t, dir+"/clone", nil, "make", "install", "PREFIX="+dir+"/prefix")
	check(t, os.RemoveAll(dir+"/clone"))
	tryInstalled(t, dir+"/prefix/bin", version, shippedPrograms...)
}

func checkoutURL(t *testing.T) string {
	return "file://" + installStep(t, "", nil, "git", "rev-parse", "--show-toplevel")
}

func TestInstallWithGoInstall(t *testing.T) {
	distVersion(t)
	t.Parallel()
	dir := openDir(t)
	commit := installStep(t, "", nil, "git", "rev-parse", "HEAD")
	installStep(t, "", nil, "go", "mod", "download")
	// Git finds the module in this checkout. The module cache is the test's own, and is filled from the real one.
	// With the Makefile's flags, the libraries need not be compiled again.
	env := []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url." + checkoutURL(t) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
		"GIT_ALLOW_PROTOCOL=file", "GOPRIVATE=" + filepath.Dir(modulePath), "GOSUMDB=off", "GOMODCACHE=" + dir + "/modules", "GOBIN=" + dir + "/bin",
		"GOPROXY=file://" + installStep(t, "", nil, "go", "env", "GOMODCACHE") + "/cache/download",
		"CGO_ENABLED=0", "GOFLAGS=-modcacherw -trimpath"}
	version := installStep(t, dir, env, "go", "list", "-m", "-f", "{{.Version}}", modulePath+"@"+commit)
	installStep(t, dir, env, "go", "install", modulePath+"/cmd/heddle@"+commit)
	tryInstalled(t, dir+"/bin", version, "heddle")
}

func TestInstallUnitsAreValid(t *testing.T) {
	root := unpackDeb(t)
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	for _, name := range []string{"heddle-rm", "heddle-nodemanager", "heddle-containers"} {
		unit := filepath.Join(t.TempDir(), name+".service")
		writeFile(t, unit, strings.ReplaceAll(packagedUnit(root, name), "=/usr/bin/", "="+root+"/usr/bin/"))
		// It exits 0 for a key that it does not know, so any line about the unit counts.
		for line := range strings.Lines(installStep(t, root, nil, analyze, "verify", "--man=no", unit)) {
			if strings.Contains(line, name) {
				t.Error(line)
			}
		}
	}
}

func packagedUnit(root, name string) string {
	return readFile(root + "/usr/lib/systemd/system/" + name + ".service")
}

// startUnit starts a unit's command with its variables, as systemd would if the package were installed below root.
func startUnit(t *testing.T, root, name string) *daemon {
	var argv, env []string
	for line := range strings.Lines(strings.NewReplacer("=/", "="+root+"/", "=-/", "="+root+"/", " /", " "+root+"/").Replace(packagedUnit(root, name))) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "ExecStart":
			argv = strings.Fields(value)
		case "EnvironmentFile":
			env = regexp.MustCompile(`(?m)^\w+=.*$`).FindAllString(readFile(value), -1)
		}
	}
	command := installed("/", argv[0], argv[1:]...)
	command.Env = append(command.Env, env...)
	return startDaemon(t, command)
}

func TestInstallUnitsRunWhatInitPrints(t *testing.T) {
	root := unpackDeb(t)
	if os.Geteuid() != 0 {
		t.Skip("the units run as root")
	}
	t.Parallel()
	t.Cleanup(func() { stopKeepers(t, root) })
	edit := func(name, more string) {
		path := root + "/etc/heddle/" + name
		writeFile(t, path, strings.ReplaceAll(readFile(path), "/var/lib/heddle", root+"/data")+more)
	}
	edit("rm.yaml", "scheduler.class: fifo\nrm:\n  hosts: 127.0.0.2")
	edit("nodemanager.yaml", "node: {port: 0, bind: 127.0.0.3, memory: 4GiB, shared-account: nobody}\n")
	heddle := func(args ...string) result {
		return run(t, installed(root, root+"/usr/bin/heddle", args...)).expect(t, 0)
	}

	printed := heddle("init", "--bind", "127.0.0.2", "--port", "0").stdout
	settings := readFile(root + "/etc/heddle/rm.yaml")
	contains(t, settings, "# Without a queue file", "scheduler.class: fifo\n", "rm.bind: 127.0.0.2\n")
	contains(t, heddle("init").stderr, "the address stays")
	equal(t, "the settings after a second init", readFile(root+"/etc/heddle/rm.yaml"), settings)

	units := map[string]*daemon{}
	for _, step := range regexp.MustCompile(`(?m)^   (.*)$`).FindAllStringSubmatch(printed, -1) {
		if name, starts := strings.CutPrefix(step[1], "systemctl enable --now "); starts {
			units[name] = startUnit(t, root, name)
		} else {
			installStep(t, root, nil, "sh", "-c", strings.ReplaceAll(step[1], "/etc/heddle/", root+"/etc/heddle/"))
		}
	}
	if len(units) != 2 {
		t.Fatalf("want both units started by:\n%s", printed)
	}
	units["heddle-nodemanager"].awaitLog("msg=registered")

	work := openDir(t)
	check(t, os.Chmod(work, 0o777))
	id := strings.TrimSpace(heddle("run", "--detach", "--", "sh", "-c", "cd "+work+"; echo started >>starts; until [ -e go ]; do sleep 0.05; done").stdout)
	eventually(t, "the task starts", func() bool { return readFile(work+"/starts") != "" })
	// This is a restart under KillMode=process.
	contains(t, packagedUnit(root, "heddle-nodemanager"), "\nKillMode=process\n", "\nDelegate=yes\n", "heddle-containers.service\nAfter=")
	equal(t, "the agent's exit status", units["heddle-nodemanager"].stop(syscall.SIGTERM), 0)
	startUnit(t, root, "heddle-nodemanager").awaitLog("msg=registered")
	writeFile(t, work+"/go", "")
	heddle("wait", id)
	equal(t, "the task's starts", readFile(work+"/starts"), "started\n")
	joinPackaged(t, root, regexp.MustCompile(`https://\S+`).FindString(printed))
}

// joinPackaged makes a second installation a member of the first one's cluster.
func joinPackaged(t *testing.T, first, url string) {
	rmadmin := func(args ...string) string {
		return strings.TrimSpace(run(t, installed(first, first+"/usr/bin/rmadmin", args...)).expect(t, 0).stdout)
	}
	root := unpackDeb(t)
	path, settings := root+"/etc/heddle/rm.yaml", "data-dir: "+root+"/data\n"
	writeFile(t, path, settings)
	apart := run(t, installed(root, root+"/usr/bin/heddle", "init", "--data-dir", root+"/apart", "--bind", "127.0.0.4", "--port", "0")).expect(t, 0)
	contains(t, apart.stdout, "heddle-rm --config "+root+"/apart/heddle.yaml")
	equal(t, "the package's settings after an init of other data", readFile(path), settings)

	join := installed(root, root+"/usr/bin/heddle", "init", "--join", url, "--host", "127.0.0.4", "--bind", "127.0.0.4", "--port", "0")
	join.Env = append(join.Env, "HEDDLE_TOKEN="+rmadmin("token", "create", "ana", "--admin"))
	printed := run(t, join).expect(t, 0).stdout
	contains(t, printed, "systemctl enable --now heddle-rm\n")
	contains(t, readFile(path), "scheduler.class: fifo\n")
	startUnit(t, root, "heddle-rm").awaitLog("is listening")
	_, member, _ := strings.Cut(strings.TrimSpace(printed), "rmadmin members add ")
	rmadmin("members", "add", member)
	contains(t, rmadmin("members", "list"), member)
}

// The package's scripts run outside the root that dpkg is given, and meet a systemctl that only takes notes.
func TestInstallStartsNothingAndAnUpgradeKeepsSettings(t *testing.T) {
	deb, root, tools := distFile(t, ".deb"), t.TempDir(), t.TempDir()
	t.Parallel()
	for _, path := range []string{"var/lib/dpkg/status", "run/systemd/system/present"} {
		writeFile(t, root+"/"+path, "")
	}
	writeFile(t, tools+"/systemctl", "#!/bin/sh\necho \"$@\" >>"+tools+"/calls\n")
	dpkg := func(args ...string) (calls string) {
		writeFile(t, tools+"/calls", "")
		installStep(t, root, []string{"PATH=" + tools + ":/usr/sbin:/usr/bin:/sbin:/bin"}, append([]string{needProgram(t, "dpkg"),
			"--root=" + root, "--log=" + tools + "/log", "--force-script-chrootless", "--force-not-root"}, args...)...)
		return readFile(tools + "/calls")
	}

	equal(t, "what installing asks of systemd", dpkg("--install", deb), "daemon-reload\n")
	secret, err := os.Stat(root + "/etc/heddle/nodemanager.env")
	check(t, err)
	equal(t, "the mode of the join token's file", secret.Mode(), 0o600)

	files := []string{"rm.yaml", "nodemanager.yaml", "nodemanager.env"}
	for _, name := range files {
		writeFile(t, root+"/etc/heddle/"+name, "# edited\n")
	}
	equal(t, "what upgrading asks of systemd", dpkg("--install", deb), "daemon-reload\ndaemon-reload\n") // the old version's script, and the new one's
	contains(t, dpkg("--remove", "heddle"), "disable --now")
	for _, name := range files {
		equal(t, name, readFile(root+"/etc/heddle/"+name), "# edited\n")
	}
}
