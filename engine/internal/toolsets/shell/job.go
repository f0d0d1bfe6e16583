package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/catena/catena/engine/tools"
)

const (
	// unreadBytes is how much of each end of a job's unread output is kept.
	unreadBytes = 32 << 10
	// settle lets the rest of a burst of output, or a quick failure, follow the first bytes.
	settle = 150 * time.Millisecond
)

// A job is a background command. It lasts until all of its process group has ended.
type job struct {
	id    int
	stop  context.CancelFunc
	wrote chan struct{} // holds a token while there is unread output
	done  chan struct{}
	end   tools.CommandResult // set before done is closed

	mu      sync.Mutex
	unread  capture
	explain func(output string) string // nil outside the sandbox
}

func startJob(id int, words, variables, without []string, dir, stdin string, limit time.Duration) (*job, error) {
	// With a pipe of our own, Wait leaves the output open for the command's children.
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.Close() }()
	ctx, stop := jobContext(limit)
	cmd := newProcess(ctx, words, variables, without, dir, stdin)
	cmd.Stdout, cmd.Stderr = w, w
	release, err := startGuarded(cmd)
	if err != nil {
		stop()
		_ = r.Close()
		return nil, err
	}
	j := &job{id: id, stop: stop, wrote: make(chan struct{}, 1), done: make(chan struct{}), unread: capture{keep: unreadBytes}}
	go func() {
		defer close(j.done)
		defer stop()
		defer release()
		j.supervise(ctx, cmd, r)
	}()
	return j, nil
}

func jobContext(limit time.Duration) (context.Context, context.CancelFunc) {
	if limit > 0 {
		return context.WithTimeout(context.Background(), limit)
	}
	return context.WithCancel(context.Background())
}

func (j *job) supervise(ctx context.Context, cmd *exec.Cmd, output *os.File) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(j, output)
	}()
	_ = cmd.Wait() // the state says all
	if ctx.Err() == nil && !awaitGroup(ctx, cmd) {
		_ = cmd.Cancel()
	}
	if cmd.ProcessState != nil {
		j.end.ExitCode, j.end.Signal = cmd.ProcessState.ExitCode(), signalName(cmd.ProcessState)
	}
	if ctx.Err() != nil {
		if j.end.Error = "stopped"; errors.Is(ctx.Err(), context.DeadlineExceeded) {
			j.end.Error = "timed out"
		}
		patience, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		awaitGroup(patience, cmd)
	}
	killRest(cmd)
	select {
	case <-drained:
	case <-time.After(grace): // a daemon holds the other end
	}
	_ = output.Close()
}

// awaitGroup reports whether the command's children ended before ctx did.
func awaitGroup(ctx context.Context, cmd *exec.Cmd) bool {
	for groupLives(cmd) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(100 * time.Millisecond):
		}
	}
	return true
}

func (j *job) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case j.wrote <- struct{}{}:
	default:
	}
	return j.unread.Write(p)
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// await waits for unread output or the job's end.
func (j *job) await(ctx context.Context, wait time.Duration) error {
	for wrote := j.wrote; wait > 0; {
		select {
		case <-wrote:
			wrote, wait = nil, settle
		case <-j.done:
			return nil
		case <-time.After(wait):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// take gives the job's state and its unread output, which is then read.
func (j *job) take(maxBytes int) tools.CommandResult {
	report := tools.CommandResult{Running: true}
	if j.ended() {
		report = j.end
	}
	report.Job, report.Success = j.id, report.ExitCode == 0 && report.Error == ""

	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case <-j.wrote:
	default:
	}
	taken := j.unread
	j.unread = capture{keep: unreadBytes}
	if report.Running { // a character that is still arriving waits for the next read
		kept := slices.Concat(taken.head, taken.tail)
		whole := wholeRunes(kept)
		_, _ = j.unread.Write(kept[whole:])
		taken.head, taken.tail, taken.total = kept[:whole], nil, taken.total-j.unread.total
	}
	maxBytes = min(maxBytes, 2*(unreadBytes-4))
	raw := taken.text(maxBytes)
	report.Stdout, report.Garbled = strings.ToValidUTF8(raw, "\uFFFD"), !utf8.ValidString(raw)
	report.Truncated = taken.total > int64(maxBytes)
	if j.explain != nil && !report.Success {
		report.Stdout += limitNote(j.explain, report.Stdout)
	}
	return report
}
