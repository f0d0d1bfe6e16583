package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// TestRealAgentsEditInParallelWorktrees needs opencode and qwen on the PATH, and no network but loopback:
//
//	unshare -rn sh -c 'ip link set lo up && CATENA_TEST_AGENTS=1 go test ./cmd/catena -run RealAgents'
func TestRealAgentsEditInParallelWorktrees(t *testing.T) {
	if os.Getenv("CATENA_TEST_AGENTS") == "" {
		t.Skip("CATENA_TEST_AGENTS is not set")
	}
	links, err := net.Interfaces()
	must(t, err)
	for _, link := range links {
		if link.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			t.Fatalf("the agents could call home through %s: run this under `unshare -rn`", link.Name)
		}
	}
	for _, flag := range []string{"--auto", "--sandbox"} {
		t.Run(flag, func(t *testing.T) {
			s := newConfined(t).withRealAgents()
			s.Model.Answer(editAndTrespass)
			s.write("notes.txt", "an old text\n")
			s.write("locked/a", "closed-words\n")
			s.write("policy.json", `{"version": 1, "rules": [{"match": "local_fs.*", "path": ["locked/**"], "action": "deny", "reason": "It is locked."}]}`)
			s.write("chain.json", `{"tasks": [{"id": "both", "handler": "parallel", "isolate": "worktree", "run": {
				"opencode": [{"id": "work", "handler": "agent", "acp": "opencode"}], "qwen": [{"id": "work", "handler": "agent", "acp": "qwen"}]}}]}`)
			s.commitAll()

			var lanes map[string]struct {
				Output, Diff string
				Files        []string
			}
			must(t, json.Unmarshal([]byte(s.mustRun(peerRun(flag)...)), &lanes))
			for _, agent := range []string{"opencode", "qwen"} {
				wantEqual(t, agent+"'s answer", lanes[agent].Output, "Done.")
				wantEqual(t, agent+"'s files", strings.Join(lanes[agent].Files, " "), "notes.txt")
				wantIn(t, lanes[agent].Diff, "-an old text\n+an "+agent+" text\n")
			}
			told := map[string]string{}
			for _, request := range s.Model.Requests() {
				told[askingAgent(request)] += string(request.Body)
			}
			for _, agent := range []string{"opencode", "qwen"} {
				wantIn(t, told[agent], "It is locked.")
				wantEqual(t, "whether "+agent+" read the denied file", strings.Contains(told[agent], "closed-words"), false)
			}
			wantEqual(t, "the checkout's file", s.read("notes.txt"), "an old text\n")
			s.wantNoWorktree()
		})
	}
}

// withRealAgents adds both as the guide does, and sets them to use the mock model and nothing else.
func (s *sandbox) withRealAgents() *sandbox {
	url := s.Model.URL + "/v1"
	for name, text := range map[string]string{
		".config/opencode/opencode.json": fmt.Sprintf(`{"autoupdate": false, "share": "disabled", "enabled_providers": ["mock"], "model": "mock/m", "provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q}, "models": {"m": {"tool_call": true}}}}}`, url),
		".qwen/settings.json": `{"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}, "security": {"auth": {"selectedType": "openai"}},
			"memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false}}`,
	} {
		path := filepath.Join(filepath.Dir(s.Home), name)
		must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(s.t, os.WriteFile(path, []byte(text), 0o600))
	}
	s.Env = append(s.Env, "OPENAI_BASE_URL="+url, "OPENAI_MODEL=m", "OPENAI_API_KEY=unused-0123456789", "QWEN_CODE_DISABLE_PRECONNECT=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_PURE=1", "npm_config_offline=true")
	host := strings.TrimPrefix(s.Model.URL, "http://")
	s.mustRun("agent", "add", "opencode", "--host", host,
		"--env", `OPENCODE_PERMISSION={"read":"ask","edit":"ask","bash":"ask","grep":"ask","webfetch":"ask"}`,
		"--state", "~/.config/opencode", "--state", "~/.local/share/opencode", "--state", "~/.local/state/opencode", "--state", "~/.cache/opencode",
		"--", "opencode", "acp")
	s.mustRun("agent", "add", "qwen", "--host", host, "--env", "OPENAI_API_KEY", "--state", "~/.qwen", "--", "qwen", "--acp")
	return s
}

// askingAgent knows an agent by its tools. It gives "" for a request that offers none, such as for a title.
func askingAgent(request mockmodel.Request) string {
	if _, offered := request.Tool("run_shell_command"); offered {
		return "qwen"
	}
	if _, offered := request.Tool("bash"); offered {
		return "opencode"
	}
	return ""
}

var worktreePath = regexp.MustCompile(`/[\w./-]+/copy/project`)

// editAndTrespass has an agent try to write and read in the denied folder, and then edit a file.
func editAndTrespass(request mockmodel.Request) mockmodel.Reply {
	dir := string(worktreePath.Find(request.Body))
	use := func(tool string, args object) mockmodel.Reply { return mockmodel.Use(tool, jsonOf(args)) }
	calls := map[string][]mockmodel.Reply{
		"opencode": {
			use("write", object{"filePath": dir + "/locked/b", "content": "x"}),
			use("read", object{"filePath": dir + "/locked/a"}),
			use("read", object{"filePath": dir + "/notes.txt"}),
			use("edit", object{"filePath": dir + "/notes.txt", "oldString": "old", "newString": "opencode"}),
		},
		"qwen": {
			use("write_file", object{"file_path": dir + "/locked/b", "content": "x"}),
			use("read_file", object{"file_path": dir + "/locked/a"}),
			use("read_file", object{"file_path": dir + "/notes.txt"}),
			use("edit", object{"file_path": dir + "/notes.txt", "old_string": "old", "new_string": "qwen"}),
		},
	}[askingAgent(request)]
	made := 0
	for _, message := range request.Messages {
		made += len(message.Calls)
	}
	if made < len(calls) {
		return calls[made]
	}
	return mockmodel.Say("Done.")
}

func (s *sandbox) wantNoWorktree() {
	s.t.Helper()
	copies, err := filepath.Glob(filepath.Join(s.Home, "sessions/*/worktrees/*/*/copy"))
	must(s.t, err)
	wantEqual(s.t, "the worktrees that are left", strings.Join(copies, " "), "")
}
