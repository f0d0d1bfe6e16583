//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"catena-cluster": main}) }

// patience bounds a wait that only a fault makes long.
const patience = 3 * time.Minute

const modelKey = "sk-a-key-that-must-stay-on-the-worker"

// A cluster is a scratch user with a project and a model and, once started, a Temporal server.
type cluster struct {
	testing.TB
	root, project, address string
	env                    []string
	model                  *mockmodel.Server
	server                 *process
	serverFlags            []string
}

func newUser(t testing.TB) *cluster {
	root := t.TempDir()
	c := &cluster{TB: t, root: root, project: filepath.Join(root, "project"), model: mockmodel.StartFunc(obey)}
	t.Cleanup(c.model.Close)
	c.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root, "CATENA_HOME=" + filepath.Join(root, "home"), "MODEL_KEY=" + modelKey}
	c.check(os.Mkdir(c.project, 0o700))
	c.check(os.Mkdir(filepath.Join(root, "home"), 0o700))
	c.write("../home/config.json", fmt.Sprintf(`{"settings": {"default-model": "mock/%s"},
		"backends": [{"name": "mock", "type": "openai", "url": "%s/v1", "api_key_env": "MODEL_KEY"}]}`, mockmodel.Model, c.model.URL))
	c.write("note.txt", "the note")
	return c
}

// obey does as the last message says, or else echoes it.
func obey(r mockmodel.Request) mockmodel.Reply {
	last := r.Last()
	switch path, reads := strings.CutPrefix(last.Content, "read "); {
	case last.Role == "tool":
		return mockmodel.Say("saw: " + last.Content)
	case reads:
		return mockmodel.Use("read_file", fmt.Sprintf(`{"path": %q}`, path))
	case strings.HasPrefix(last.Content, "call "):
		return useAll(strings.TrimPrefix(last.Content, "call "))
	case last.Content == "fail":
		return mockmodel.Reply{Status: 400, Error: "refused"}
	case last.Content == "hang":
		return mockmodel.Reply{Hold: true}
	}
	return mockmodel.Say("re: " + last.Content)
}

// useAll reads a JSON list of [name, arguments].
func useAll(list string) (reply mockmodel.Reply) {
	var pairs [][2]json.RawMessage
	_ = json.Unmarshal([]byte(list), &pairs)
	for _, pair := range pairs {
		reply.Calls = append(reply.Calls, mockmodel.Use(strings.Trim(string(pair[0]), `"`), string(pair[1])).Calls...)
	}
	return reply
}

// newCluster starts a real server on loopback, on a database file.
func newCluster(t testing.TB, serverFlags ...string) *cluster {
	if os.Getenv("CATENA_TEST_TEMPORAL") == "" {
		t.Skip("this needs a Temporal server: run `task test:cluster`")
	}
	c := newUser(t)
	c.address, c.serverFlags = freeAddress(), serverFlags
	c.env = append(c.env, "TEMPORAL_ADDRESS="+c.address)
	c.startServer()
	return c
}

// freeAddress keeps below the ports that the system hands out, so it stays free while a server starts or restarts.
func freeAddress() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 20_000+rand.IntN(10_000))); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
}

// startServer tries again if the server exits, since it picks its inner ports before it listens on them.
func (c *cluster) startServer() {
	host, port, _ := net.SplitHostPort(c.address)
	c.server = nil
	starts := 0
	c.await("the server", func() bool {
		if c.server == nil || c.server.hasEnded() {
			if starts++; starts > 3 {
				c.Fatalf("the server does not start:\n%s", &c.server.stderr)
			}
			c.server = c.startProgram(os.Getenv("CATENA_TEST_TEMPORAL"), append([]string{
				"server", "start-dev", "--headless", "--ip", host, "--port", port, "--db-filename", filepath.Join(c.root, "temporal.db"),
				"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF",
			}, c.serverFlags...)...)
		}
		return c.run("runs", "list").code == 0
	})
}

func (c *cluster) startWorker(flags ...string) *process {
	worker := c.start(append([]string{"worker"}, flags...)...)
	worker.awaitStderr("Working on")
	return worker
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) await(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatal("waited in vain for " + what)
		}
	}
}

func (c *cluster) write(name, text string) {
	c.check(os.WriteFile(filepath.Join(c.project, name), []byte(text), 0o600))
}

// read gives "" for a file that is not there.
func (c *cluster) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(c.project, name))
	return string(data)
}

// temporal connects to the server as any other program would.
func (c *cluster) temporal() client.Client {
	connection, err := client.Dial(client.Options{HostPort: c.address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	c.check(err)
	c.Cleanup(connection.Close)
	return connection
}

// workflows lists the runs' and the pages' workflows, once the server's index has seen them all end.
func (c *cluster) workflows() (all []*workflow.WorkflowExecutionInfo) {
	connection := c.temporal()
	c.await("the workflows to end", func() bool {
		all = nil
		request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType != 'catena.parcel'"}
		for more := true; more; more = len(request.NextPageToken) > 0 {
			page, err := connection.ListWorkflow(c.Context(), request)
			c.check(err)
			all, request.NextPageToken = append(all, page.Executions...), page.NextPageToken
		}
		return len(all) > 0 && all[0].CloseTime != nil // open ones come first
	})
	return all
}

type process struct {
	*cluster
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr lockedBuffer
	ended  chan struct{}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (c *cluster) start(args ...string) *process { return c.startProgram("catena-cluster", args...) }

func (c *cluster) startProgram(name string, args ...string) *process {
	p := &process{cluster: c, cmd: exec.CommandContext(c.Context(), name, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = c.project, c.env, &p.stdout, &p.stderr, time.Second
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that it has no terminal to ask on
	c.check(p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait()
	}()
	c.Cleanup(func() { <-p.ended })
	return p
}

func (p *process) kill() {
	p.check(p.cmd.Process.Kill())
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) awaitStderr(text string) {
	p.Helper()
	p.await(text, func() bool {
		if p.hasEnded() && !strings.Contains(p.stderr.String(), text) {
			p.Fatalf("%v ended early:\n%s", p.cmd.Args, &p.stderr)
		}
		return strings.Contains(p.stderr.String(), text)
	})
}

type result struct {
	stdout, stderr string
	code           int
}

func (p *process) wait(patience time.Duration) result {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.Fatalf("%v does not end:\n%s", p.cmd.Args, &p.stderr)
	}
	return result{p.stdout.String(), p.stderr.String(), p.cmd.ProcessState.ExitCode()}
}

func (c *cluster) run(args ...string) result {
	c.Helper()
	return c.start(args...).wait(patience)
}

// want runs a command, and gives its stdout if it exits with code and has said text on either stream.
func (c *cluster) want(code int, text string, args ...string) string {
	c.Helper()
	got := c.run(args...)
	if got.code != code || !strings.Contains(got.stdout+got.stderr, text) {
		c.Fatalf("%v exited with %d, want %d and %q:\n%.2000s%s", args, got.code, code, text, got.stdout, got.stderr)
	}
	return strings.TrimSpace(got.stdout)
}
