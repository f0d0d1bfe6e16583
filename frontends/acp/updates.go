package acp

import (
	"encoding/json"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"
)

// updates writes one session's session/update notifications. They are most of
// the traffic, so they are encoded here and not by the SDK, at a tenth of the cost.
type updates struct {
	out *outbox
	// head is a notification up to its update.
	head             string
	message, thought *stream
}

const updateTail = "}}\n"

func newUpdates(out *outbox, id sdk.SessionId) *updates {
	u := &updates{out: out}
	u.head = `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":` + string(encode(id)) + `,"update":`
	u.message = u.stream(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":`, `}}`)
	u.thought = u.stream(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":`, `}}`)
	return u
}

// stream makes the stream of the update that has a JSON string between before and after.
func (u *updates) stream(before, after string) *stream {
	return &stream{head: u.head + before + `"`, tail: `"` + after + updateTail}
}

// terminalStream carries output to the display terminal of a running card.
func (u *updates) terminalStream(cardID string) *stream {
	id := string(encode(cardID))
	return u.stream(`{"sessionUpdate":"tool_call_update","toolCallId":`+id+
		`,"status":"in_progress","_meta":{"terminal_output":{"terminal_id":`+id+`,"data":`, `}}}`)
}

func (u *updates) send(update any) { u.sendEncoded(encode(update)) }

func (u *updates) sendEncoded(update []byte) { u.out.frame(u.head, update, updateTail) }

// encode is for this package's own wire types, which always have a JSON form.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", v, err))
	}
	return data
}

type chunkUpdate struct {
	Update  string `json:"sessionUpdate"`
	Content block  `json:"content"`
}

type infoUpdate struct {
	Update string `json:"sessionUpdate"`
	Title  string `json:"title"`
}

// A toolCall opens a card, changes it, or stands in a permission request.
type toolCall struct {
	Update string `json:"sessionUpdate,omitempty"`
	ID     string `json:"toolCallId"`
	// Status is always sent: VS Code draws a card without one as completed.
	Status    sdk.ToolCallStatus `json:"status"`
	Title     string             `json:"title,omitempty"`
	Kind      sdk.ToolKind       `json:"kind,omitempty"`
	Locations []location         `json:"locations,omitempty"`
	Content   []content          `json:"content,omitempty"`
	RawInput  json.RawMessage    `json:"rawInput,omitempty"`
	Meta      cardMeta           `json:"_meta,omitzero"`
}

type location struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
}

// A content is part of a card's body: a text, a diff or a terminal.
type content struct {
	Type       string `json:"type"`
	Content    *block `json:"content,omitempty"`
	TerminalID string `json:"terminalId,omitempty"`
	*diff
}

type diff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
}

func textContent(markdown string) content {
	return content{Type: "content", Content: &block{Type: "text", Text: markdown}}
}

func terminalContent(id string) content { return content{Type: "terminal", TerminalID: id} }

// cardMeta drives Zed's display terminal and its nested cards.
type cardMeta struct {
	Child        *childInfo    `json:"subagent_session_info,omitempty"`
	TerminalInfo *terminalMeta `json:"terminal_info,omitempty"`
	TerminalExit *terminalMeta `json:"terminal_exit,omitempty"`
}

type terminalMeta struct {
	ID       string `json:"terminal_id"`
	Cwd      string `json:"cwd,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
}
