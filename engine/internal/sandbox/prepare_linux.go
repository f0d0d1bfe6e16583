package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/jail"
	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

func wrap(spec Spec, program string, argv, env []string) (*Run, error) {
	run, err := prepare(spec, program, argv, env)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	return run, nil
}

func prepare(spec Spec, program string, argv, env []string) (*Run, error) {
	if spec.Project == "" || spec.Home == "" || spec.Temp == "" || len(argv) == 0 {
		return nil, errors.New("it needs a project, a home, a temporary folder and a command")
	}
	filter, err := theFilter()
	if err != nil {
		return nil, err
	}
	ports, err := localPorts(spec.Hosts)
	if err != nil {
		return nil, err
	}
	// The program's own path would not do: a command may have put another file there.
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return nil, err
	}
	l, err := newLayout(spec)
	if err != nil {
		return nil, err
	}
	plan := &jail.Plan{Program: program, Env: slices.Clone(env), Lock: filepath.Join(l.store(), "lock"),
		Filter: filter.program, Calls: filter.calls, Hosts: spec.Hosts, ProxyEnv: proxySettings(), Ports: ports}
	// Commands that may call other hosts stay apart, since one could use the other's proxy.
	plan.Peers = filepath.Join(l.spec.Temp, "peers-"+digest(strings.Join(spec.Hosts, " ")))
	if err := os.MkdirAll(plan.Peers, 0o700); err != nil {
		return nil, err
	}
	file, err := l.newPlanFile()
	if err != nil {
		return nil, err
	}
	// The plan is finished while the launcher and the warden start, which takes about as long.
	// A project's first search may take seconds, which must not count against a command's timeout.
	finish := sync.OnceValue(func() error { return l.finish(plan, file) })
	if l.wasSearched() {
		go finish() //nolint:errcheck // the warden reports it
	} else if err := finish(); err != nil {
		return nil, err
	}
	explain := func(output string) string {
		if finish() != nil {
			return ""
		}
		return l.explain(file.Name(), argv, output)
	}
	return &Run{Argv: slices.Concat([]string{"/proc/" + self + "/exe", launcher.Flag, file.Name()}, argv), Env: launcher.LoaderEnv(), explain: explain}, nil
}

// finish completes a plan, and hands it or its failure to the warden. Without a whole plan that starts nothing.
func (l *layout) finish(plan *jail.Plan, file *os.File) error {
	err := l.survey()
	if err != nil {
		plan = &jail.Plan{Failure: err.Error()}
	} else {
		plan.Env, plan.Guard = l.environment(plan.Env), l.guard
		for _, path := range slices.Sorted(maps.Keys(l.mounts)) {
			plan.Mounts = append(plan.Mounts, l.mounts[path])
		}
	}
	_, unwritten := file.Write(plan.Encode())
	// Closing would not release the lock while a process that is being started has a copy of the file.
	return errors.Join(err, unwritten, unix.Flock(int(file.Fd()), unix.LOCK_UN), file.Close())
}

// newPlanFile gives a locked file in Catena's home, where no command can change it. It clears away what commands noted long ago.
func (l *layout) newPlanFile() (*os.File, error) {
	const day = "2006-01-02"
	runs, now := filepath.Join(l.spec.Home, "sandbox", "runs"), time.Now().UTC()
	today := filepath.Join(runs, now.Format(day))
	if _, err := os.Stat(today); err != nil {
		days, _ := os.ReadDir(runs)
		for _, old := range days {
			if old.Name() < now.AddDate(0, 0, -1).Format(day) {
				_ = os.RemoveAll(filepath.Join(runs, old.Name())) // or else tomorrow
			}
		}
		if err := os.MkdirAll(today, 0o700); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(filepath.Join(today, rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", file.Name(), err), file.Close())
	}
	return file, nil
}
