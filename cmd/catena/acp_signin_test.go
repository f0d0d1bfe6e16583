//go:build unix

package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

type signInMethod struct {
	ID, Type string
	Args     []string
	Meta     map[string]struct {
		Command string
		Args    []string
	} `json:"_meta"`
}

func signInMethods(t *testing.T, e *acptest.Editor, offers string) []signInMethod {
	t.Helper()
	var response struct {
		Result struct{ AuthMethods []signInMethod }
	}
	f := e.Initialize(offers)
	must(t, json.Unmarshal([]byte(f.Raw), &response))
	return response.Result.AuthMethods
}

func TestEditorSignsInBySetup(t *testing.T) {
	t.Parallel()
	for form, offers := range map[string]string{"flag": `{"auth": {"terminal": true}}`, "command": `{"_meta": {"terminal-auth": true}}`} {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			s := newEmptySandbox(t, mockmodel.Say("OK"), mockmodel.Say("Hello there."))
			e := s.launch()
			methods := signInMethods(t, e, offers)
			if len(methods) != 1 {
				t.Fatalf("the methods are %+v", methods)
			}
			refusal := e.Call("session/new", object{"cwd": s.Project, "mcpServers": []any{}})
			wantIn(t, refusal.Raw, `"code":-32000`, "catena setup")

			setup := s.command(append([]string{"acp"}, methods[0].Args...)...)
			if whole := methods[0].Meta["terminal-auth"]; form == "command" {
				setup = exec.CommandContext(t.Context(), whole.Command, whole.Args...)
				setup.Dir, setup.Env = s.Project, []string{"HOME=" + t.TempDir()} // not the agent's environment
			} else {
				wantEqual(t, "the type", methods[0].Type, "terminal")
			}
			setup.Stdin = strings.NewReader("2\nopenai\n" + s.Model.URL + "/v1\n\n1\n")
			if output, err := setup.CombinedOutput(); err != nil {
				t.Fatalf("%v:\n%s", err, output)
			}

			wantIn(t, e.Call("authenticate", object{"methodId": "other"}).Raw, `"code":-32602`)
			e.Succeed("authenticate", object{"methodId": methods[0].ID})
			e.NewThread().Say("hi")
			e.AwaitText("Hello there.")
		})
	}
}

func TestSignInIsAskedOnlyWhereItHelps(t *testing.T) {
	t.Parallel()
	const canSignIn = `{"auth": {"terminal": true}}`
	s := newEmptySandbox(t)
	plain := s.launch()
	wantEqual(t, "the methods for an editor with no terminal", len(signInMethods(t, plain, acptest.OffersNothing)), 0)
	plain.NewThread()
	s.openEditor(canSignIn, "--chain", "repo-report").NewThread()
	s.openEditor(canSignIn, "--ollama", s.Model.URL).NewThread()
}
