//go:build unix

package acp_test

import (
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
