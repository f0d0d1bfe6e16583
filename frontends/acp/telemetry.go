package acp

import (
	"bytes"
	"encoding/json"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/session"
)

// A meteredWriter takes whole frames, and notes the updates among them if telemetry is on.
type meteredWriter struct {
	io.Writer
	home *session.Home
}

func (w meteredWriter) Write(frames []byte) (int, error) {
	n, err := w.Writer.Write(frames)
	note := w.home.UpdateLog()
	if note == nil || err != nil {
		return n, err
	}
	for line := range bytes.Lines(frames) {
		var frame struct {
			Method string `json:"method"`
			Params struct {
				Session string `json:"sessionId"`
				Update  struct {
					Kind string `json:"sessionUpdate"`
				} `json:"update"`
			} `json:"params"`
		}
		if json.Unmarshal(line, &frame) == nil && frame.Method == sdk.ClientMethodSessionUpdate {
			note(frame.Params.Session, frame.Params.Update.Kind, len(line))
		}
	}
	return n, nil
}
