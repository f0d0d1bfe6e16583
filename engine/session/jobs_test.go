//go:build unix

package session_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func inBackground(line string) string {
	return fmt.Sprintf(`local_shell_local_shell {"command":%q,"background":true}`, line)
}

func checkJob(args string) string { return "agent_check_job " + args }

// family holds the pipe "life" open from a child, a child that ignores SIGTERM, and itself.
const family = `exec 3>life; sleep 600 & (trap '' TERM; echo >&3; sleep 600) & echo up; wait`

// watchLife makes that pipe. Its channel gets a value when the family is up, and is closed when all of it is dead.
func (r *rig) watchLife() <-chan struct{} {
	path := filepath.Join(r.dir, "life")
	r.check(syscall.Mkfifo(path, 0o600))
	life := make(chan struct{}, 1)
	go func() {
		defer close(life)
		if pipe, err := os.Open(path); err == nil {
			defer pipe.Close()
			_, _ = pipe.Read(make([]byte, 1))
			life <- struct{}{}
			_, _ = io.Copy(io.Discard, pipe)
		}
	}()
	return life
}

// readToEnd gathers all that check_job says of job 1.
func (r *rig) readToEnd(s *session.Session) (text string) {
	for !strings.Contains(text, "has ended") {
		text += r.say(s, checkJob(`{"job":1,"wait":30}`)).Text
	}
	return text
}

func TestAJobOutlivesItsTurnAndGivesEachOutputOnce(t *testing.T) {
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{Auto: true})
	text := r.say(s, inBackground(`printf '%s\303' ONE; until [ -e go ]; do sleep 0.02; done; printf '\251TWO' >&2; exit 3`)).Text
	wantText(t, text, `"job":1`, `"running":true`)
	text, _, _ = strings.Cut(text, `"command"`)
	r.write("go", "")
	if text += r.readToEnd(s); strings.Count(text, "ONE") != 1 || strings.Count(text, "éTWO") != 1 {
		t.Errorf("the output came as %q", text)
	}
	wantText(t, r.say(s, checkJob(`{"job":1}`)).Text, "exit code 3", "no new output")
	wantText(t, r.say(s, checkJob(`{"job":7}`)).Text, "there is no job 7")
}

func TestAFloodOfOutputKeepsItsEnd(t *testing.T) {
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{Auto: true, Context: 1_000_000})
	life := r.watchLife()
	r.say(s, inBackground(`until [ -e go ]; do echo .; sleep 0.02; done; exec 3>life; seq 500000`))
	r.write("go", "")
	for range life {
	}
	text := r.readToEnd(s)
	if wantText(t, text, "Truncated", "500000"); len(text) > 100<<10 {
		t.Errorf("the model got %d bytes", len(text))
	}
}

func TestAJobIsJudgedLikeAnyCommandAndTheirNumberIsLimited(t *testing.T) {
	r := newRig(t, obedient)
	var asked []engine.Question
	s, _ := r.open("", session.Options{Ask: answering(false, &asked)})
	if r.say(s, inBackground("echo x > log")); len(asked) != 1 || r.read("log") != "" {
		t.Fatalf("after %d questions the log is %q", len(asked), r.read("log"))
	}
	wantText(t, asked[0].Verdict.Action.Title, "background", "echo x > log")

	s, _ = r.open("", session.Options{Auto: true})
	for range 8 {
		r.say(s, inBackground("echo up; sleep 600"))
	}
	wantText(t, r.say(s, inBackground("echo up")).Text, "limit of 8")
	r.say(s, checkJob(`{"job":2,"stop":true}`))
	wantText(t, r.say(s, inBackground("echo up")).Text, `"job":9`)
}

func TestAJobsWholeFamilyEnds(t *testing.T) {
	stop := func(r *rig, s *session.Session) {
		wantText(r.T, r.say(s, checkJob(`{"job":1,"stop":true}`)).Text, "has ended: stopped")
	}
	closeSession := func(r *rig, s *session.Session) { r.check(s.Close()) }
	for name, c := range map[string]struct {
		line string
		end  func(*rig, *session.Session)
	}{
		"when it is stopped":      {family, stop},
		"with the session":        {family, closeSession},
		"after its shell is gone": {strings.TrimSuffix(family, "wait"), closeSession},
		"in other groups":         {withGroups(family), stop},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, obedient)
			life := r.watchLife()
			s, _ := r.open("", session.Options{Auto: true})
			r.say(s, inBackground(c.line))
			<-life
			c.end(r, s)
			<-life
		})
	}
}

// withGroups gives each child a process group of its own, where Catena can follow it there.
func withGroups(line string) string {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		return line
	}
	return "set -m; " + line
}

func TestCommandsEndWhenCatenaIsKilled(t *testing.T) {
	if prompt := os.Getenv("VICTIM_PROMPT"); prompt != "" {
		r := &rig{T: t, homeDir: os.Getenv("VICTIM_HOME"), dir: os.Getenv("VICTIM_DIR")}
		s, _ := r.open("", session.Options{Auto: true, Show: func(record session.Record) {
			if output, ok := record.Event.(engine.OutputDelta); ok {
				fmt.Print(output.Text)
			}
		}})
		r.say(s, prompt)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	for name, prompt := range map[string]string{
		"background": inBackground(withGroups(family)),
		"foreground": fmt.Sprintf(`local_shell_local_shell {"command":%q}`, family),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, obedient)
			life := r.watchLife()
			victim := exec.Command(os.Args[0], "-test.run=^TestCommandsEndWhenCatenaIsKilled$")
			victim.Env = append(os.Environ(), "VICTIM_PROMPT="+prompt, "VICTIM_HOME="+r.homeDir, "VICTIM_DIR="+r.dir)
			victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			_, err := victim.StdinPipe()
			r.check(err)
			shown, err := victim.StdoutPipe()
			r.check(err)
			r.check(victim.Start())
			_, err = shown.Read(make([]byte, 1))
			r.check(err)
			<-life
			r.check(syscall.Kill(-victim.Process.Pid, syscall.SIGKILL))
			_ = victim.Wait()
			<-life
		})
	}
}
