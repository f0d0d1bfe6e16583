//go:build unix

package acptest

import ()

// A Thread is one session in an editor.
type Thread struct {
	*Editor
	ID string
}

// NewThread opens a session in the project.
func (e *Editor) NewThread() Thread {
	e.t.Helper()
	return Thread{e, e.Succeed("session/new", object{"cwd": e.Project, "mcpServers": []any{}}).Result.SessionID}
}

// Reopening is the params of session/load and session/resume.
func (e *Editor) Reopening(id string) object {
	return object{"sessionId": id, "cwd": e.Project, "mcpServers": []any{}}
}

// Load returns the thread, and what it showed before the response.
func (e *Editor) Load(id string) (Thread, View) {
	e.t.Helper()
	from := len(e.Seen())
	to := e.Succeed("session/load", e.Reopening(id)).Index
	return Thread{e, id}, ViewOf(id, e.Seen()[from:to])
}

// Prompting is the params of session/prompt.
func (th Thread) Prompting(text string, more ...object) object {
	return object{"sessionId": th.ID, "prompt": append([]object{{"type": "text", "text": text}}, more...)}
}

// Start begins a turn and returns the id of its request.
func (th Thread) Start(text string) int { return th.Send("session/prompt", th.Prompting(text)) }

// Say runs a turn that has to end well, and returns what it showed before its response.
func (th Thread) Say(text string, more ...object) View {
	th.t.Helper()
	from := len(th.Seen())
	to := th.Ends(th.Send("session/prompt", th.Prompting(text, more...)), "end_turn").Index
	return ViewOf(th.ID, th.Seen()[from:to])
}

// Ends requires a turn to end for a reason.
func (th Thread) Ends(id int, reason string) Frame {
	th.t.Helper()
	f := th.Response(id)
	if f.Result.StopReason != reason {
		th.t.Fatalf("the turn ended with %.300s, want %s", f.Raw, reason)
	}
	return f
}

// Cancellation is the line that cancels the turn.
func (th Thread) Cancellation() string {
	return Notification("session/cancel", object{"sessionId": th.ID})
}

// View is what the thread shows by now.
func (th Thread) View() View { return ViewOf(th.ID, th.Seen()) }

// EndsCancelled requires a turn to end as cancelled, with no card left open.
func (th Thread) EndsCancelled(turn int) {
	th.t.Helper()
	end := th.Ends(turn, "cancelled")
	for _, card := range ViewOf(th.ID, th.Seen()[:end.Index]).Cards {
		if card.Status != "failed" {
			th.t.Errorf("a cancelled card's status is %q", card.Status)
		}
	}
}
