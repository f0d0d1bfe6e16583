// Package story runs testscript files that drive the real program against a mock model.
package story

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// patience bounds a wait that only a fault makes long.
const patience = 90 * time.Second

// UserEnv keeps the program away from the real user's files and Ollama.
func UserEnv(user string, cleanup func(func())) []string {
	noOllama := mockmodel.StartDead()
	cleanup(noOllama.Close)
	return []string{
		"HOME=" + user, "USERPROFILE=" + user, "CATENA_HOME=" + filepath.Join(user, ".catena"), "OLLAMA_HOST=" + noOllama.URL,
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", // a race must fail a test that kills the program, too
	}
}

// Run runs the stories in a folder, with a PATH on which they find "catena". Beside
// testscript's own commands they have:
//
//	mock serve [FILE]          start a model server at $MOCK_URL; FILE holds mockmodel.Reply objects
//	mock openai|ollama [FILE]  the same, as the backend "mock" and the default model
//	mock count N               assert the number of chat requests so far
//	mock wait N                wait for the Nth request
//	mock request N             print it to stdout, a line for the model, each tool and each message
//	mock body N                print its headers and body to stdout
//	exits CODE COMMAND...      exec, asserting the exit code
func Run(t *testing.T, dir, path string) {
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"mock": mockCommand, "exits": exitsCommand},
		Setup: func(env *testscript.Env) error {
			user, err := os.MkdirTemp(filepath.Dir(env.WorkDir), "user")
			env.Defer(func() { os.RemoveAll(user) })
			env.Vars = append(env.Vars, UserEnv(user, env.Defer)...)
			env.Setenv("PATH", path)
			env.Values[mockKey{}] = new(*mockmodel.Server)
			return err
		},
	})
}

type mockKey struct{}

func mockCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: mock serve|openai|ollama [FILE], or mock count|wait|request|body N")
	}
	server := ts.Value(mockKey{}).(**mockmodel.Server)
	switch args[0] {
	case "serve", "openai", "ollama":
		*server = startMock(ts, args[0], args[1:])
	default:
		n, err := strconv.Atoi(args[len(args)-1])
		ts.Check(err)
		inspectMock(ts, *server, args[0], n)
	}
}

func startMock(ts *testscript.TestScript, backendType string, files []string) *mockmodel.Server {
	server := mockmodel.Start()
	ts.Defer(server.Close)
	ts.Setenv("MOCK_URL", server.URL)
	for _, file := range files {
		replies := json.NewDecoder(strings.NewReader(ts.ReadFile(file)))
		replies.DisallowUnknownFields()
		for replies.More() {
			var reply mockmodel.Reply
			ts.Check(replies.Decode(&reply))
			server.Script(reply)
		}
	}
	if backendType != "serve" {
		url := map[string]string{"openai": server.URL + "/v1", "ollama": server.URL}[backendType]
		ts.Check(ts.Exec("catena", "backend", "add", "mock", "--type", backendType, "--url", url))
		ts.Check(ts.Exec("catena", "config", "set", "default-provider", "mock"))
		ts.Check(ts.Exec("catena", "config", "set", "default-model", mockmodel.Model))
	}
	return server
}

func inspectMock(ts *testscript.TestScript, server *mockmodel.Server, verb string, n int) {
	requests := server.Requests()
	switch {
	case verb == "wait":
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		ts.Check(server.WaitRequests(ctx, n))
	case n > len(requests), verb == "count" && n != len(requests):
		ts.Fatalf("the model got %d requests", len(requests))
	case verb == "request":
		printRequest(ts.Stdout(), requests[n-1])
	case verb == "body":
		var headers bytes.Buffer
		ts.Check(requests[n-1].Header.Write(&headers))
		fmt.Fprintf(ts.Stdout(), "%s\n%s\n", strings.ReplaceAll(headers.String(), "\r", ""), requests[n-1].Body)
	case verb != "count":
		ts.Fatalf("unknown command: mock %s", verb)
	}
}

func printRequest(w io.Writer, req mockmodel.Request) {
	fmt.Fprintf(w, "model: %s\n", req.Model)
	for _, tool := range req.Tools {
		fmt.Fprintf(w, "offers: %s\n", tool)
	}
	for _, m := range req.Messages {
		fmt.Fprintf(w, "%s: %s\n", m.Role, strings.ReplaceAll(m.Content, "\n", `\n`))
	}
}

func exitsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
