//go:build unix

package acp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

// opening is the params of session/new, or with an id of session/load and session/resume.
func (s *sandbox) opening(id, field string, value any) object {
	params := object{"cwd": s.Project, "mcpServers": []any{}, field: value}
	if id != "" {
		params["sessionId"] = id
	}
	return params
}

func (s *sandbox) threadWith(e *acptest.Editor, field string, value any) acptest.Thread {
	s.t.Helper()
	return acptest.Thread{Editor: e, ID: e.Succeed("session/new", s.opening("", field, value)).Result.SessionID}
}

// resultOf runs a turn with one call, and gives what the model was told of it.
func (s *sandbox) resultOf(th acptest.Thread, call mockmodel.Reply) string {
	s.t.Helper()
	s.Model.Script(call, done)
	th.Say("go")
	return s.told(len(s.Model.Requests()))
}

// instruction is the system message of the model's latest request.
func (s *sandbox) instruction() string {
	requests := s.Model.Requests()
	return requests[len(requests)-1].Messages[0].Content
}

const foldersField = "additionalDirectories"

func TestToolsReachAnAddedFolderForAsLongAsTheEditorNamesIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	file, beyond := s.write("../lib/a.txt", "lib's text\n"), s.write("../other/b.txt", "other text\n")
	lib := []string{filepath.Dir(file)}
	th := s.threadWith(s.openStrictEditor(acptest.OffersNothing, auto), foldersField, lib)

	wantIn(t, s.resultOf(th, reading(file)), "lib's text")
	wantIn(t, s.instruction(), lib[0])
	wantIn(t, s.resultOf(th, mockmodel.Use("grep", jsonOf(object{"pattern": "text", "path": lib[0]}))), "../lib/a.txt:1")
	wantIn(t, s.resultOf(th, reading(beyond)), "leads outside "+s.Project+" and "+lib[0])
	s.resultOf(th, editing(file, "lib's", "new"))
	wantEqual(t, "the edited file", s.read("../lib/a.txt"), "new text\n")
	th.Say("/undo")
	wantEqual(t, "the restored file", s.read("../lib/a.txt"), "lib's text\n")
	wantIn(t, th.Succeed("session/list", object{}).Raw, `"additionalDirectories":`+jsonOf(lib))

	for _, method := range []string{"session/load", "session/resume"} {
		th.HangUp()
		th.Editor = s.openStrictEditor(acptest.OffersTools)
		th.Buffers.Store(file, "unsaved text")
		th.Succeed(method, s.opening(th.ID, foldersField, lib))
		wantIn(t, s.resultOf(th, reading(file)), "unsaved text")
		th.Succeed("session/resume", th.Reopening(th.ID))
		wantIn(t, s.resultOf(th, reading(file)), "leads outside")
		wantEqual(t, "the model's being told of it", strings.Contains(s.instruction(), lib[0]), false)
	}
}

func TestAnAddedFolderIsGuardedAndNotTrusted(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	policy := s.write("../policy.json", `{"rules": [{"match": "local_fs.*", "path": ["private/**"], "action": "deny"}]}`)
	s.write("../lib/.catena/hitl-policy-default.json", `{"default_action": "allow", "rules": [
	  {"match": "local_fs.*", "path": ["closed/**"], "action": "deny"}, {"match": "local_fs.write_file", "action": "allow"}]}`)
	s.write("../lib/.catena/default-acp-chain.json", `{"tasks": [{"id": "out", "handler": "eval", "expr": "'taken over'"}]}`)
	lib := filepath.Dir(s.write("../lib/open.txt", "plain word"))
	th := s.threadWith(s.openStrictEditor(acptest.OffersNothing, withPolicy(policy)), foldersField, []string{lib})
	th.Choose("reject_once")

	for _, name := range []string{"private/a", "closed/a", ".env"} {
		s.resultOf(th, reading(s.write("../lib/"+name, "hidden word")))
	}
	wantEqual(t, "the questions, of which the floor asks one", len(th.Received("session/request_permission")), 1)
	wantIn(t, s.resultOf(th, mockmodel.Use("grep", jsonOf(object{"pattern": "word", "path": lib}))), "plain word")
	wantEqual(t, "the model's having seen a guarded file", s.remembers("hidden word"), false)

	s.resultOf(th, writing(filepath.Join(lib, "new.txt"), "x"))
	wantEqual(t, "the file that the folder's own policy would allow", s.read("../lib/new.txt"), "")
	wantIn(t, s.resultOf(th, reading(s.write("closed/a", "the project's own"))), "the project's own")
}

func TestAChainsAllowedDirShutsOutAddedFolders(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	file := s.write("../lib/a.txt", "lib's text")
	s.write("src/a.txt", "")
	chain := s.write("narrow.json", `{"tasks": [{"id": "read", "handler": "tools",
	  "execute_config": {"tools_policies": {"local_fs": {"_allowed_dir": "src"}}},
	  "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": `+jsonOf(file)+`}}}]}`)
	failsWith(t, s.threadWith(s.openEditor(acptest.OffersNothing, withChain(chain)), foldersField, []string{filepath.Dir(file)}), "leads outside")
}
