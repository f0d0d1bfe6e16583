package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine/llm/mockmodel"
)

// Shell scripts that run "$@" with something wrong with home. $ROOM is in KiB.
const (
	withFileLimit = `ulimit -f $((ROOM * 2)) && exec "$@"`
	onSmallDisk   = `mkdir -p ../disk && mount -t tmpfs tmpfs ../disk && cp -a "$CATENA_HOME/." ../disk &&
		mount -o remount,size=$(($(df -k --output=used ../disk | tail -1) + ROOM))k ../disk || exit 99
		CATENA_HOME=$PWD/../disk "$@"; code=$?
		rm -r "$CATENA_HOME" && cp -a ../disk "$CATENA_HOME" && exit $code`
	withReadOnlyHome = `mount --bind "$CATENA_HOME" "$CATENA_HOME" && mount -o remount,bind,ro "$CATENA_HOME" && exec "$@"`
)

// runUnder runs the program through a script. One that mounts gets a namespace of its own.
func (s *sandbox) runUnder(script string, room int, args ...string) outcome {
	s.t.Helper()
	line := []string{"sh", "-c", script, "sh", "catena"}
	if strings.Contains(script, "mount") {
		if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", s.Project).CombinedOutput(); err != nil {
			s.t.Skipf("no mount namespace can be had: %v: %s", err, out)
		}
		line = append([]string{"unshare", "-rm"}, line...)
	}
	var stdout, stderr bytes.Buffer
	cmd := s.command()
	cmd.Path, cmd.Err = exec.LookPath(line[0])
	cmd.Args, cmd.Env = append(line, args...), append(slices.Clone(s.Env), fmt.Sprint("ROOM=", room))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func TestFaultFullDiskStopsARunThatThenResumes(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"file size limit": withFileLimit, "small disk": onSmallDisk} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, rounds, resumed := stress.Rand(t), stress.Size(3, 30), 0
			for round := range rounds {
				const most = 360 // KiB: less than the run writes
				if fillDisk(newSandbox(t), script, round*most/rounds+random.IntN(most/rounds)) {
					resumed++
				}
			}
			if resumed == 0 {
				t.Error("the disk never filled in the middle of a run")
			}
		})
	}
}

func fillDisk(s *sandbox, script string, room int) (resumed bool) {
	s.t.Logf("with %d KiB", room)
	s.Model.Answer(echoUpper)
	marks := strings.Split("abcdefghijkl", "")
	args := []string{"run", "--auto", "--chain", s.write("marking.json", markingLanes), "--input-type", "lines", "--input", strings.Join(marks, "\n")}
	s.runUnder(script, room, args...).expect(s.t, 1, "free some disk space")

	if runs := s.ids("runs", "list"); len(runs) > 0 {
		args, resumed = []string{"resume", runs[0]}, true
	}
	got, approved := s.run("", args...), 0
	if got.Code == 3 {
		approved = s.approveUnknown()
		got = s.run("", args...)
	}
	got.gives(s.t, strings.ToUpper(jsonOf(marks)))
	const lanes = 2 // each may have had a reply that could not be stored
	if log := strings.Fields(s.read("log")); len(log) > len(marks)+approved || len(s.Model.Requests()) > len(marks)+lanes {
		s.t.Errorf("the log is %q after %d approved repeats, and the model got %d requests", log, approved, len(s.Model.Requests()))
	}
	s.wantSoundDatabase()
	return resumed
}

// halfDone gives a user with a run that failed at its second step, which will now succeed.
func halfDone(t *testing.T) (_ *sandbox, run string) {
	s := newSandbox(t, mockmodel.Say("rough"), mockmodel.Reply{Status: 400, Error: "not today"})
	s.Model.Answer(echoUpper)
	return s, s.run("", "run", "--chain", s.write("two.json", twoSteps), "it").printed(t, resumeHint)
}

func TestFaultHomeThatTakesNoWritesKeepsItsSettingsAndRuns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, cause, fix string }{
		"read-only": {withReadOnlyHome, "read-only", "CATENA_HOME"},
		"full":      {onSmallDisk, "no space left", "free some disk space"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, run := halfDone(t)
			s.runUnder(c.script, 0, "config", "set", "default-model", "other").expect(t, 1, c.cause)
			s.runUnder(c.script, 0, "resume", run).expect(t, 1, "local.db", c.fix)
			s.runUnder(c.script, 0, "chat", "hi").expect(t, 1, "local.db", c.fix)
			s.run("", "config", "get", "default-model").gives(t, mockmodel.Model)
			s.run("", "resume", run).gives(t, "POLISH ROUGH")
			s.expectRequests(3)
		})
	}
}

func TestFaultDamagedDatabaseIsReportedAndKept(t *testing.T) {
	t.Parallel()
	const pageSize = 4096
	s, run := halfDone(t)
	path := filepath.Join(s.Home, "local.db")
	backup, err := os.ReadFile(path)
	must(t, err)
	random, refused := stress.Rand(t), 0
	pages := random.Perm(len(backup) / pageSize)
	for _, page := range pages[:stress.Size(4, len(pages))] {
		from, to := page*pageSize, (page+1)*pageSize
		scrambled := slices.Clone(backup)
		for i := from; i < to; i++ {
			scrambled[i] = byte(random.Uint32())
		}
		for how, damaged := range map[string][]byte{"scrambled": scrambled, "cut": backup[:from+pageSize/2]} {
			t.Logf("page %d is %s", page, how)
			must(t, os.WriteFile(path, damaged, 0o600))
			got := s.run("", "resume", run)
			if got.Code == 0 { // the run needs nothing from that page
				got.gives(t, "POLISH ROUGH")
				continue
			}
			refused++
			got.expect(t, 1, "local.db", "restore the file from a backup")
			if after, _ := os.ReadFile(path); len(after) < len(damaged) || !bytes.HasPrefix(after[from:], damaged[from:min(to, len(damaged))]) {
				t.Error("what was left of the page was overwritten")
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
	must(t, os.WriteFile(path, backup, 0o600))
	s.run("", "resume", run).gives(t, "POLISH ROUGH")
}
