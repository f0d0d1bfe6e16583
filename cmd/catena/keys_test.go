package main

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestNoKeyIsWrittenShownOrInherited(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	const mark, usual, named, stored = "s3cr3t", "s3cr3t-usual", "s3cr3t-named", "s3cr3t-stored-0123456789abcdef"
	s := newEmptySandbox(t,
		mockmodel.Use("shell", `{"command":"env; cat copy.txt"}`),
		mockmodel.Use("shell", `{"command":"env","background":true}`),
		mockmodel.Say("done"),
		mockmodel.Reply{Status: 401, Error: "no such key: " + usual},
		mockmodel.Reply{Status: 401, Error: "no such key: " + stored})
	s.Env = append(s.Env, "GROQ_BASE_URL="+s.Model.URL, "GROQ_API_KEY="+usual, "MY_KEY="+named, "MY_TOKEN=s3cr3t-mcp", "PLAIN=inherited")
	s.write("copy.txt", "copied "+stored)
	if err := os.Mkdir(s.Home, 0o700); err != nil {
		t.Fatal(err)
	}
	settings := `{"hooks": [{"on": "session_start", "command": "env > hook.env"}],
		"mcp_servers": [{"name": "web", "url": "` + s.Model.URL + `/mcp", "auth_env": "MY_TOKEN"},
			{"name": "local", "command": "sh", "args": ["-c", "env > '` + s.Project + `/server.env'"]}]}`
	if err := os.WriteFile(filepath.Join(s.Home, "config.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	seen := map[string]string{}
	run := func(stdin, want string, args ...string) {
		t.Helper()
		got := s.run(stdin, args...)
		output := got.Stdout + got.Stderr
		if seen[strings.Join(args, " ")] = output; !strings.Contains(output, want) {
			t.Errorf("catena %v lacks %q:\n%s", args, want, output)
		}
	}
	run("", "Added", "backend", "add", "named", "--type", "openai", "--url", s.Model.URL, "--api-key-env", "MY_KEY")
	run(stored+"\r\n", "Added", "backend", "add", "kept", "--type", "openai", "--url", s.Model.URL, "--api-key", "-")
	run("", "needs one key on stdin", "backend", "add", "empty", "--api-key", "-")
	run("", "done", "chat", "--auto", "-m", "groq/"+mockmodel.Model, "look around")
	run("", "copied [secret:kept]", "sessions", "export")
	run("", "Check the key in GROQ_API_KEY", "chat", "-m", "groq/"+mockmodel.Model, "again")
	run("", "no such key: [secret:api_key]", "chat", "-m", "kept/"+mockmodel.Model, "once more")
	run("", "", "runs", "show", "--last")
	run("", "stored", "backend", "list")

	requests := s.Model.Requests()
	for _, afterEnv := range requests[1:3] {
		if got := afterEnv.Last().Content; !strings.Contains(got, "PLAIN=inherited") || strings.Contains(string(afterEnv.Body), mark) {
			t.Errorf("the command should have got all but the keys: %s", got)
		}
	}
	for _, name := range []string{"hook.env", "server.env"} {
		data, err := os.ReadFile(filepath.Join(s.Project, name))
		if seen[name] = string(data); !strings.Contains(seen[name], "PATH=") {
			t.Errorf("%s holds no environment (%v)", name, err)
		}
	}
	wantNoKey(t, mark, filepath.Dir(s.Home), seen)
	if info, err := os.Stat(filepath.Join(s.Home, "credentials.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the stored key is not private: %v, %v", info, err)
	}
}

func TestAKeyInAFileOrAPromptIsHiddenAndSurvivesEdits(t *testing.T) {
	const mark, key = "s3cr3t", "s3cr3t-0123456789abcdefghij"
	s := newSandbox(t,
		mockmodel.Use("write_file", `{"path":"app.conf","content":"A=2\nKEY=[key]\n"}`),
		mockmodel.Use("edit_file", `{"path":"app.conf","old_string":"A=1","new_string":"A=2"}`),
		done, done)
	s.Env = append(s.Env, "GROQ_BASE_URL="+s.Model.URL, "GROQ_API_KEY="+key)
	s.write("app.conf", "A=1\nKEY="+key+"\n")
	s.mustRun("config", "set", "telemetry-enabled", "true")
	s.mustRun("chat", "--auto", "My key is "+key+". Raise A in @app.conf")
	wantIn(t, s.told(2), "in place of a secret")
	wantEqual(t, "the file", s.read("app.conf"), "A=2\nKEY="+key+"\n")
	wantIn(t, s.mustRun("chat", "/undo"), "restored")
	wantEqual(t, "the file after /undo", s.read("app.conf"), "A=1\nKEY="+key+"\n")
	seen := map[string]string{"the export": s.mustRun("sessions", "export", "--json")}
	s.mustRun("run", "Is "+key+" a key?")
	for i, request := range s.Model.Requests() {
		seen[fmt.Sprint("request ", i)] = string(request.Body)
	}
	wantNoKey(t, mark, s.Home, seen)
	wantNoKey(t, base64.StdEncoding.EncodeToString([]byte("A=1\nKEY="+key[:10])), s.Home, seen) // as a copy for /undo is kept
}

// wantNoKey searches the texts, and the files in a folder other than the key file.
func wantNoKey(t *testing.T, mark, dir string, seen map[string]string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "credentials.json" {
			return err
		}
		data, err := os.ReadFile(path)
		seen[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for where, text := range seen {
		if at := strings.Index(text, mark); at >= 0 {
			t.Errorf("%s holds the key %.14q", where, text[at:])
		}
	}
}
