package tools

import (
	"encoding/json"
	"errors"
)

// An Inquiry is what a tool asks the person while it runs.
type Inquiry struct {
	// Text says who asks, and what.
	Text string
	// The answer is one of Choices, or else an object that fits Schema, whose properties are flat.
	Choices []string
	Schema  json.RawMessage
}

// ErrDeclined says that the person would not answer an [Inquiry]. After any other error, they have said nothing.
var ErrDeclined = errors.New("the person declined to answer")
