package acp

import (
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
)

// capabilities is what the editor offers. What it does not mention, it lacks.
type capabilities struct {
	sdk.ClientCapabilities
	// displayTerminal is Zed's extension: a terminal that shows output we send.
	displayTerminal bool
	// formsRefused withdraws the offer of an editor that has answered a form with an error.
	formsRefused atomic.Bool
}

func (c *capabilities) forms() bool {
	return c.Elicitation != nil && c.Elicitation.Form != nil && !c.formsRefused.Load()
}

func (c *capabilities) booleans() bool {
	return c.Session != nil && c.Session.ConfigOptions != nil && c.Session.ConfigOptions.Boolean != nil
}

func (c *capabilities) compactionBlock() bool { return c.Session != nil && c.Session.Compaction != nil }

func (c *capabilities) notices() bool { return c.Session != nil && c.Session.Notices != nil }

func (c *capabilities) childSessions() bool { return c.Subagents != nil }

// dialogShowsContent has no capability of its own. It is known only of the editors with Zed's extension.
func (c *capabilities) dialogShowsContent() bool { return c.displayTerminal }

// A medium is a way to put a question to the person.
type medium int

const (
	byDialog medium = iota
	byForm
	byMessage
)

func (c *capabilities) mediumFor(q engine.Question) medium {
	switch {
	case q.Kind != engine.Inquiry || q.Plan != "":
		return byDialog
	case c.forms():
		return byForm
	case len(q.Choices) > 0:
		return byDialog
	}
	return byMessage
}
