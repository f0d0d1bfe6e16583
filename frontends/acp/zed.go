package acp

import sdk "github.com/coder/acp-go-sdk"

// Zed's extensions travel in _meta, whose values the protocol and the SDK leave open.

// A zedTerminal opens a display terminal, writes to it or ends it.
type zedTerminal struct {
	ID       string `json:"terminal_id"`
	Cwd      string `json:"cwd,omitempty"`
	Data     string `json:"data,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
}

// A zedChild names the session whose replay belongs inside a card.
type zedChild struct {
	SessionID  sdk.SessionId `json:"session_id"`
	FirstIndex int           `json:"message_start_index"`
}

// A zedSignIn is a command for Zed to run in a terminal.
type zedSignIn struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Label   string   `json:"label"`
}

func zedMeta[T zedTerminal | zedChild | zedSignIn](key string, value T) (meta sdk.Meta) {
	_ = meta.Set(key, value) // each of these types has a JSON form
	return meta
}
