package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/tools"
)

const (
	maxDescriptionBytes  = 8 << 10
	maxInstructionsBytes = 4 << 10
	maxRemarks           = 5
)

// An offer is what a server lists, in the order of the names.
type offer struct {
	listed       bool
	instructions string
	tools        []tools.Tool
	prompts      []Prompt
	faults       []error
}

// list reads and publishes the offer. A fault in one tool, in a later page, or in the prompts or resources costs only that.
func (l *link) list(ctx context.Context) error {
	o, hello := offer{listed: true}, l.session.InitializeResult()
	has := hello.Capabilities
	if has == nil || has.Tools == nil && has.Prompts == nil && has.Resources == nil { // it has forgotten to say
		has = &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	}
	o.addInstructions(l.server, strings.TrimSpace(hello.Instructions))
	if has.Tools != nil {
		if err := o.addTools(ctx, l); err != nil {
			return err
		}
	}
	// The other lists share one wait, which leaves a session the time to get the tools.
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	if has.Prompts != nil {
		o.addPrompts(ctx, l)
	}
	if has.Resources != nil {
		o.addResources(ctx, l)
	}
	l.server.publish(o)
	return nil
}

func (o *offer) addInstructions(s *Server, text string) {
	o.instructions = s.clean(text, maxInstructionsBytes)
	if len(text) > maxInstructionsBytes {
		o.remark("its instructions are cut to %d KiB", maxInstructionsBytes>>10)
	}
}

func (o *offer) addTools(ctx context.Context, l *link) error {
	listed, err := collect(ctx, func(ctx context.Context, cursor string) ([]*mcp.Tool, string, error) {
		page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return slices.DeleteFunc(slices.Clone(page.Tools), isHeaderTwin), page.NextCursor, nil
	})
	switch {
	case errors.Is(err, errTooMany), err != nil && len(listed) == 0:
		return err
	case err != nil:
		o.remark("its list of tools may be incomplete: %w", err)
	}
	for i, wrapped := range listed {
		o.addTool(l.server, i+1, wrapped)
	}
	o.tools = byName(o.tools, func(t tools.Tool) string { return t.Spec().Name })
	return nil
}

func (o *offer) addTool(s *Server, place int, wrapped *mcp.Tool) {
	given, err := unwrapTool(wrapped)
	if err != nil {
		o.remark("entry %d of its tools is left out: %w", place, err)
		return
	}
	if slices.Contains(s.settings.DisabledTools, given.name) {
		return
	}
	t, err := newTool(s, given)
	if err != nil {
		o.remark("its tool %.80q is left out: %w", given.name, err)
		return
	}
	if first := o.find(given.name); first != nil {
		if spec := first.Spec(); spec.Description != t.spec.Description || !slices.Equal(spec.Parameters, t.spec.Parameters) {
			o.remark("it lists two tools named %.80q, and the first is used", given.name)
		}
		return
	}
	if given.badDescription {
		o.remark("its tool %.80q goes without its description, which is not text", given.name)
	}
	o.tools = append(o.tools, t)
}

func (o *offer) find(name string) tools.Tool {
	if i := slices.IndexFunc(o.tools, func(t tools.Tool) bool { return t.Spec().Name == name }); i >= 0 {
		return o.tools[i]
	}
	return nil
}

func (o *offer) addPrompts(ctx context.Context, l *link) {
	listed, err := collect(ctx, func(ctx context.Context, cursor string) ([]*mcp.Prompt, string, error) {
		page, err := l.session.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Prompts, page.NextCursor, nil
	})
	if err != nil && len(listed) == 0 {
		o.remark("its prompts are left out: %w", err)
	} else if err != nil {
		o.remark("its list of prompts may be incomplete: %w", err)
	}
	for _, given := range listed {
		if given.Name != "" {
			o.prompts = append(o.prompts, newPrompt(l.server, given))
		}
	}
	o.prompts = byName(o.prompts, func(p Prompt) string { return p.Name })
}

func (o *offer) remark(format string, args ...any) {
	o.faults = append(o.faults, fmt.Errorf(format, args...))
}

// Remarks says what was left out of the server's lists.
func (s *Server) Remarks() (remarks []string) {
	s.mu.Lock()
	faults := s.offer.faults
	s.mu.Unlock()
	if more := len(faults) - maxRemarks; more > 1 {
		faults = append(faults[:maxRemarks:maxRemarks], fmt.Errorf("its lists have %d more faults", more))
	}
	for _, fault := range faults {
		remarks = append(remarks, s.failure(fault).Error())
	}
	return remarks
}

// Instructions returns what the server has to tell a model about the use of its tools.
func (s *Server) Instructions() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offer.instructions
}
