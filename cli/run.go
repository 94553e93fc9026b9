package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-rm/heddle/api"
)

// callerVariables are passed to tasks, so that they find the programs that the caller would.
var callerVariables = []string{"PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}

type runFlags struct {
	name, queue, priority, memory string
	tasks, retries                int
	vcores                        int64
	env                           []string
	detach                        bool
}

func runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command on the cluster, and show its output",
		Long: `Run a command on the cluster, in the current directory and with your PATH.
Its output is shown as it comes, and heddle exits as the command did.
Each task finds its number in HEDDLE_TASK_INDEX. Ctrl-C kills the job.`,
		Example: `  heddle run -- hostname
  heddle run -n 100 --memory 512MiB -- sh -c 'echo task $HEDDLE_TASK_INDEX'`,
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&f.name, "name", "", "the job's `name` (default: the program's)")
	flags.StringVarP(&f.queue, "queue", "q", "", "the `queue` to run in (default: the scheduler chooses)")
	flags.IntVarP(&f.tasks, "tasks", "n", 1, "run this `number` of tasks")
	flags.StringVar(&f.memory, "memory", "2GiB", "the `size` of each task's memory")
	flags.Int64Var(&f.vcores, "vcores", 1, "the `number` of cores for each task")
	flags.StringVar(&f.priority, "priority", "", "a `number`, or VERY_LOW, LOW, NORMAL, HIGH or VERY_HIGH")
	flags.IntVar(&f.retries, "retries", 0, "run a task that fails again up to this `number` of times")
	flags.StringArrayVar(&f.env, "env", nil, "set `NAME=value` for the tasks, or pass NAME on from here")
	flags.BoolVar(&f.detach, "detach", false, "print only the id, and do not wait")
	return clientCommand(command, func(ctx context.Context, s *session, args []string) error {
		job, err := f.job(args)
		if err != nil {
			return err
		}
		return s.runJob(ctx, job, f.detach)
	})
}

// flagNames turns the fields of a job back into the flags that set them.
var flagNames = strings.NewReplacer("--stages[0].resources.", "--", "--stages[0].command", "COMMAND",
	"--stages[0].workdir", "the current directory", "--stages[0].", "--", "--user.name", "--user")

func (f *runFlags) job(argv []string) (*api.Job, error) {
	if len(argv) == 0 {
		return nil, Usagef("give the command to run, as in: heddle run -- hostname")
	}
	workdir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, name := range callerVariables {
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	for _, variable := range f.env {
		name, value, given := strings.Cut(variable, "=")
		if !given {
			if value, given = os.LookupEnv(name); !given {
				return nil, Usagef("--env %[1]s: that variable is not set here; write %[1]s=value", name)
			}
		}
		env[name] = value
	}
	job := &api.Job{Name: f.name, Queue: f.queue, Priority: api.Scalar(f.priority), Stages: []api.Stage{{
		Command: argv, Tasks: &f.tasks, Retries: f.retries, Env: env, Workdir: workdir,
		Resources: api.Request{Memory: api.Scalar(f.memory), VCores: &f.vcores},
	}}}
	if err := job.Check(); err != nil {
		return nil, usageError{inFlags(err)}
	}
	return job, nil
}

func inFlags(err error) error {
	refusal := *api.AsError(err)
	if refusal.Field == "" {
		return err
	}
	refusal.Field = flagNames.Replace("--" + refusal.Field)
	return &refusal
}

func (s *session) runJob(ctx context.Context, job *api.Job, detach bool) error {
	// Caught before the submission, so that an interrupt never leaves a job behind unnamed.
	interrupted, stopCatching := signal.NotifyContext(ctx, os.Interrupt)
	defer stopCatching()
	id, err := s.Submit(ctx, job, rand.Text())
	if err != nil {
		return inFlags(err)
	}
	if detach && s.asJSON {
		return PrintJSON(api.Submitted{ID: id})
	} else if detach {
		fmt.Println(id)
		return nil
	}
	app, err := s.follow(interrupted, id, job.Stages[0].TaskCount() > 1)
	if interrupted.Err() == nil {
		return s.conclude(app, err)
	}
	stopCatching()
	if _, err := s.Kill(ctx, id); err != nil {
		return fmt.Errorf("%s may still be running: %w", id, err)
	}
	notef("interrupted; killed %s", id)
	return exitStatus(exitInterrupted)
}

// follow shows a job's output and why it waits, until it ends.
func (s *session) follow(ctx context.Context, id api.AppID, manyTasks bool) (api.App, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	copied := make(chan error, 1)
	go func() {
		printer := newLogPrinter(manyTasks)
		if s.asJSON {
			printer.stdout = os.Stderr // standard output is for the report
		}
		copied <- s.copyLogs(ctx, id, api.LogFilter{Follow: true}, printer)
	}()
	app, err := s.await(ctx, id)
	if err != nil {
		return app, err
	}
	return app, <-copied
}
