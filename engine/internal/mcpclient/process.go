package mcpclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/shell"
)

// exitGrace is how long a server may take to end by itself once its input is closed.
const exitGrace = 300 * time.Millisecond

// A process is a stdio server, and the stream of its messages.
type process struct {
	stdin, stdout *os.File
	lines         *bufio.Scanner
	unread        []byte
	said          tail
	fail          func(error)
	stop          context.CancelFunc
	exited        chan struct{}
	discarded     atomic.Bool
}

func (l *link) startProcess() (*process, error) {
	settings := l.server.settings
	if err := settings.CheckTrust(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(l.wire)
	p := &process{fail: l.fail, stop: stop, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, settings.Command, settings.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = cmp.Or(settings.Dir(), l.server.group.Dir), environment(settings.Env), &p.said
	if filepath.IsAbs(settings.Cwd) {
		cmd.Dir = settings.Cwd
	} else if settings.Cwd != "" {
		cmd.Dir = filepath.Join(cmd.Dir, settings.Cwd)
	}
	wait, err := p.start(cmd)
	if err != nil {
		return nil, fmt.Errorf("its command did not start (%w); give the program's full path, and its arguments apart", err)
	}
	p.lines = bufio.NewScanner(metered{p.stdout, &l.meter})
	p.lines.Buffer(nil, maxMessageBytes)
	context.AfterFunc(ctx, func() { _, _ = p.Close(), p.stdout.Close() })
	l.running.Go(func() {
		defer close(p.exited)
		_ = wait() // the state says how it ended
		if !p.discarded.Load() {
			l.fail(fmt.Errorf("it ended (%s)%s", cmd.ProcessState, p.said.quote()))
		}
	})
	return p, nil
}

// start uses pipes of our own, since Wait would close cmd's while a last answer is still in them.
func (p *process) start(cmd *exec.Cmd) (wait func() error, err error) {
	input, stdin, errIn := os.Pipe()
	stdout, output, errOut := os.Pipe()
	if err = errors.Join(errIn, errOut); err == nil {
		cmd.Stdin, cmd.Stdout = input, output
		wait, err = shell.Supervise(cmd)
	}
	_, _ = input.Close(), output.Close()
	if p.stdin, p.stdout = stdin, stdout; err != nil {
		_, _ = stdin.Close(), stdout.Close()
	}
	return wait, err
}

// Read passes over lines that are not messages, as many servers log to stdout.
func (p *process) Read(buffer []byte) (int, error) {
	for len(p.unread) == 0 {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				p.fail(errTooLarge)
			}
			return 0, io.EOF
		}
		line := bytes.TrimSpace(p.lines.Bytes())
		if bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			p.unread = slices.Concat(line, []byte("\n"))
		} else {
			_, _ = fmt.Fprintf(&p.said, "%s\n", line)
		}
	}
	n := copy(buffer, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *process) Write(message []byte) (int, error) { return p.stdin.Write(message) }

// Close closes the server's input, which asks it to end.
func (p *process) Close() error {
	_ = p.stdin.Close() // it is closed from several sides
	return nil
}

// settle gives a server that is ending the time to do so, which tells why.
func (p *process) settle() {
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
}

func (p *process) finish() {
	_ = p.Close()
	p.settle()
	p.stop()
}

// discard ends a process that another one replaces.
func (p *process) discard() {
	p.discarded.Store(true)
	p.stop()
}

// environment is what any program needs, and the server's own variables. It holds no key of ours.
func environment(own map[string]string) []string {
	basic := strings.Fields(`HOME LANG LANGUAGE LOGNAME PATH SHELL TERM TMPDIR TZ USER
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA NPM_CONFIG_CAFILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
		PIP_CERT UV_NATIVE_TLS GIT_SSL_CAINFO AWS_CA_BUNDLE DENO_CERT
		APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES
		SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE`)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !slices.Contains(basic, name) && !strings.HasPrefix(name, "LC_") && !strings.HasPrefix(name, "XDG_")
	})
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}

// A tail keeps the last lines that a server logged.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.text)+len(p) > keep
	t.text = append(t.text, p[max(len(p)-keep, 0):]...)
	t.text = slices.Delete(t.text, 0, max(len(t.text)-keep, 0))
	return len(p), nil
}

func (t *tail) quote() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		_, text, _ = strings.Cut(text, "\n") // half a secret would not be recognised
	}
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return ", saying: " + text
}
