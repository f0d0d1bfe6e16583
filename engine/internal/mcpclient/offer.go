package mcpclient

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/tools"
)

const (
	maxListed           = 1000
	maxPages            = 100
	maxDescriptionBytes = 8 << 10
)

// An offer is what a server lists, in the order of the names.
type offer struct {
	listed  bool
	tools   []tools.Tool
	prompts []Prompt
	remarks []string
}

// list reads and publishes the offer. A fault in one tool, or in the prompts, costs only that.
func (l *link) list(ctx context.Context) error {
	s, o := l.server, offer{listed: true}
	has := l.session.InitializeResult().Capabilities
	if has == nil {
		has = &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	}
	if has.Tools != nil {
		listed, err := collect(func(cursor string) ([]*mcp.Tool, string, error) {
			page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Tools, page.NextCursor, nil
		}, func(t *mcp.Tool) string { return t.Name })
		if err != nil {
			return err
		}
		for given := range listed {
			if t, err := newTool(s, given); err == nil {
				o.tools = append(o.tools, t)
			} else {
				o.remark(s, fmt.Errorf("its tool %.80q is left out: %w", given.Name, err))
			}
		}
	}
	if has.Prompts != nil {
		ctx, cancel := context.WithTimeout(ctx, patience/2)
		defer cancel()
		if err := o.addPrompts(ctx, l); err != nil {
			o.remark(s, fmt.Errorf("its prompts are left out: %w", err))
		}
	}
	s.publish(o)
	return nil
}

func (o *offer) addPrompts(ctx context.Context, l *link) error {
	listed, err := collect(func(cursor string) ([]*mcp.Prompt, string, error) {
		page, err := l.session.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Prompts, page.NextCursor, nil
	}, func(p *mcp.Prompt) string { return p.Name })
	if err != nil {
		return err
	}
	for given := range listed {
		o.prompts = append(o.prompts, newPrompt(l.server, given))
	}
	return nil
}

func (o *offer) remark(s *Server, err error) {
	const maxRemarks = 5
	if len(o.remarks) < maxRemarks {
		o.remarks = append(o.remarks, s.failure(err).Error())
	}
}

// collect reads the pages of a list, and gives each name's item once, in order.
func collect[T any](page func(cursor string) ([]*T, string, error), name func(*T) string) (iter.Seq[*T], error) {
	byName, cursor := map[string]*T{}, ""
	for range maxPages {
		items, next, err := fetch(page, cursor)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if item != nil && name(item) != "" {
				byName[name(item)] = item
			}
		}
		if len(byName) > maxListed {
			break
		}
		if cursor = next; cursor == "" {
			var sorted []*T
			for _, key := range slices.Sorted(maps.Keys(byName)) {
				sorted = append(sorted, byName[key])
			}
			return slices.Values(sorted), nil
		}
	}
	return nil, fmt.Errorf("its list has more than %d entries or %d pages", maxListed, maxPages)
}

func fetch[T any](page func(string) ([]*T, string, error), cursor string) (_ []*T, _ string, err error) {
	defer survive(&err)
	return page(cursor)
}

// survive turns a panic into an error: the SDK trusts that a list holds no null.
func survive(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("its answer is malformed (%v)", fault)
	}
}
