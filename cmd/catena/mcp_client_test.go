//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func peerServer(name, mode string) object {
	return object{"name": name, "command": "mcp-peer", "args": []string{mode}, "env": []object{}}
}

func threadWith(e *acptest.Editor, servers ...object) acptest.Thread {
	return acptest.Thread{Editor: e, ID: e.Succeed("session/new", object{"cwd": e.Project, "mcpServers": servers}).Result.SessionID}
}

func (s *sandbox) toolChain(toolset, tool string) string {
	return s.write("tool.json", fmt.Sprintf(`{"id":"t","tasks":[{"id":"a","handler":"tools","tools":{"name":%q,"tool_name":%q}}]}`, toolset, tool))
}

func wantNotIn(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q", what, part)
		}
	}
}

func TestBrokenMCPServersAreNamedAndLeaveTheHealthyOneWorking(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("good__data", "{}"), done, done)
	s.mustRun("mcp", "add", "good", "--", "mcp-peer")
	s.mustRun("mcp", "add", "lost", "--command", "/no/such/server")
	th := threadWith(s.openEditor("{}", "--yolo"), peerServer("slow", "hang"), peerServer("a", "crash"), peerServer("b", "flood"), peerServer("c", "nonsense"))
	v := th.Say("go")
	wantIn(t, v.Answer+v.Thought, `"slow": it has not answered`, "/no/such/server", "exit status 3", "no licence found", `"b": it flooded`, `MCP server "c"`, `"bad" is left out`)
	wantEqual(t, "the result", s.told(2), `{"degrees":21}`)
	v = th.Say("again")
	wantNotIn(t, "the second turn", v.Answer+v.Thought, "MCP server")
}

func TestMCPResultsOfEveryKindReachTheModelAndTheCard(t *testing.T) {
	t.Parallel()
	var replies []mockmodel.Reply
	for _, tool := range []string{"p__picture", "p__fail", "p.big.one", "p__die", "p__huge", "p__data"} {
		replies = append(replies, mockmodel.Use(tool, "{}"))
	}
	s := newSandbox(t, append(replies, done)...)
	th := threadWith(s.openEditor("{}", "--yolo"), peerServer("p", ""))
	v := th.Say("go")
	th.AwaitText(tinyPNG)
	wantIn(t, string(s.Model.Requests()[1].Body), tinyPNG)
	wantEqual(t, "the failed call", v.Cards[1].Status+" "+s.told(3), "failed Error: no such row")
	if big := s.told(4); len(big) > 1<<20 || !strings.HasSuffix(big, "END") {
		t.Errorf("a large result came as %d bytes: %.200s", len(big), big)
	}
	wantIn(t, s.told(5), `MCP server "p"`, "exit status 4")
	wantIn(t, s.told(6), "more than 16 MiB")
	wantEqual(t, "the result after a restart", s.told(7), `{"degrees":21}`)
}

func TestMCPCallsAskShowProgressAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("p__echo", `{"word":"a","api_key":"b"}`), mockmodel.Use("p__wait", "{}"))
	th := threadWith(s.openEditor("{}"), peerServer("p", ""))
	th.Choose("allow_once")
	turn := th.Start("go")
	th.AwaitText("1/2 halfway")
	wantEqual(t, "the questions, one about a tool that claims to be read-only", len(th.Received("session/request_permission")), 2)
	th.SendRaw(th.Cancellation())
	th.Ends(turn, "cancelled")
	eventually(t, "the server is told", func() bool { return s.read("cancelled") == "yes" })
}

func TestMCPPromptsAreCommandsAndChangesAreAnnounced(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("p__grow", "{}"), done)
	th := threadWith(s.openEditor("{}", "--yolo"), peerServer("p", ""))
	th.AwaitText(`"p:greet"`)
	th.Say(`/p:greet "Ada L" very warmly`)
	wantIn(t, s.told(1), `{"how":"very warmly","who":"Ada L"}`)
	th.AwaitText(`"p:later"`)
}

func TestReopenedThreadGetsTheEditorsServersInAStableOrder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done, done)
	servers := []object{peerServer("my notes.v2", ""), peerServer("acp_fs", ""), peerServer("my_notes_v2", "")}
	first := threadWith(s.openEditor("{}"), servers...)
	first.Say("go")
	first.HangUp()
	offered := s.Model.Requests()[0].Tools
	wantIn(t, strings.Join(offered, " "), "local_fs__read_file", "my_notes_v2__data", "mcp-acp_fs__data", "my_notes_v2-2__data")
	for i, method := range []string{"session/load", "session/resume"} {
		e := s.openEditor("{}")
		e.Succeed(method, object{"sessionId": first.ID, "cwd": s.Project, "mcpServers": servers})
		acptest.Thread{Editor: e, ID: first.ID}.Say("again")
		e.HangUp()
		if got := s.Model.Requests()[i+1].Tools; !slices.Equal(got, offered) {
			t.Errorf("after %s the tools are %v, want %v", method, got, offered)
		}
	}
}

func TestInjectedArgumentsWinAndTheirSecretsStayInTheKeyFile(t *testing.T) {
	t.Parallel()
	const secret = "injected-secret-value"
	s := newSandbox(t, mockmodel.Use("p__echo", `{"word":"hi","tenant":1,"API_KEY":"mine"}`), done)
	s.mustRun("mcp", "add", "p", "--command", "mcp-peer", "--inject", "api_key="+secret, "--inject", "tenant=7")
	s.mustRun("run", "--auto", "go")
	wantEqual(t, "the server's arguments", s.read("arguments"), `{"api_key":"`+secret+`","tenant":7,"word":"hi"}`)
	wantNotIn(t, "the offer", string(s.Model.Requests()[0].Body), "tenant", "api_key")
	wantIn(t, s.told(2), `"api_key":"[secret:api_key]"`)
	must(t, filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); entry.Name() != "credentials.json" {
			wantNotIn(t, path, string(data), secret)
		}
		return err
	}))
}

func TestMCPServerGetsABasicEnvironmentAndStartsOnlyAtNeed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Env = append(s.Env, "OPENAI_API_KEY=model-key", "OTHER=thing")
	s.mustRun("mcp", "add", "p", "--command", "mcp-peer", "--env", "OWN=value")
	s.mustRun("run", "--chain", "repo-report")
	if _, err := os.Stat(filepath.Join(s.Project, "started")); err == nil {
		t.Error("a chain that uses no MCP tool started a server")
	}
	env := s.mustRun("run", "--auto", "--chain", s.toolChain("p", "env"), "go")
	wantIn(t, env, "OWN=value", "PATH=", "HOME=")
	wantNotIn(t, "the environment", env, "model-key", "OTHER")

	chain := s.write("data.json", `{"id":"t","tasks":[{"id":"a","handler":"tools","tools":{"name":"p","tool_name":"data"},"output_template":"{{.degrees}} degrees"}]}`)
	for _, got := range []outcome{s.run("", "check", chain), s.run("", "run", "--auto", "--chain", chain, "go")} {
		wantNotIn(t, "the output", got.Stdout+got.Stderr, "not installed")
	}
	wantIn(t, s.mustRun("run", "--auto", "--chain", chain, "go"), "21 degrees")

	s.mustRun("mcp", "update", "p", "--timeout", "50ms")
	wantIn(t, s.run("", "run", "--auto", "--chain", s.toolChain("p", "wait"), "go").Stderr, `MCP server "p": no answer within 50ms`)
}

func TestMCPServersProcessTreeEndsWithTheSession(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(acptest.Thread){
		"closed": func(th acptest.Thread) { th.Succeed("session/close", object{"sessionId": th.ID}) },
		"killed": func(th acptest.Thread) { th.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			th := threadWith(s.openEditor("{}"), peerServer("p", "parent"))
			th.AwaitText(`"p:greet"`)
			awaitGone := s.awaitChild()
			end(th)
			awaitGone()
		})
	}
}

func TestProjectsMCPServersNeedTrustAndGetNoModelKey(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Env = append(s.Env, "OPENAI_API_KEY=model-key")
	s.write(".catena/config.json", `{"mcp_servers":[{"name":"p","command":"mcp-peer"},{"name":"q","url":"`+s.Model.URL+`","auth_env":"OPENAI_API_KEY"}]}`)
	run := func(toolset string) string {
		got := s.run("", "run", "--auto", "--chain", s.toolChain(toolset, "data"), "go")
		return got.Stdout + got.Stderr
	}
	wantIn(t, run("p"), "not installed")
	s.mustRun("trust")
	wantIn(t, run("p"), "degrees")
	wantIn(t, run("q"), "holds a model's key")
}

func TestMCPCommandsKeepSecretsAndNeverPrintThem(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	file := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(s.Home, name))
		return string(data)
	}
	s.mustRun("mcp", "add", "web", "--transport", "sse", "--url", s.Model.URL, "--auth-token", "first-secret", "--header", "X-Team: second-secret")
	s.mustRun("mcp", "update", "web", "--timeout", "30")
	s.mustRun("mcp", "add", "local", "--command", "x", "--args", "a,b")
	s.mustRun("mcp", "update", "local", "--args", "c")
	shown := s.mustRun("mcp", "list") + s.mustRun("mcp", "list", "--json") + s.mustRun("mcp", "show", "web")
	wantIn(t, shown, "30s", "X-Team", "sse", "x c\n")
	wantNotIn(t, "what is shown or shared", shown+file("config.json"), "-secret")
	wantIn(t, file("credentials.json"), "first-secret", "second-secret")
	s.mustRun("mcp", "remove", "web")
	wantNotIn(t, "the key file", file("credentials.json"), "-secret")

	for args, want := range map[string]string{
		"add o --url http://localhost/ --auth-type basic": "use bearer or oauth", "auth o": "no MCP server named", "add o": "needs a command",
		"add local --command x": "already", "add o --url nowhere": "whole address", "show locl": "local",
	} {
		got := s.run("", append([]string{"mcp"}, strings.Fields(args)...)...)
		wantEqual(t, "the exit code of "+args, got.Code, 2)
		wantIn(t, got.Stderr, want)
	}
}
