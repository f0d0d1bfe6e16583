package providers

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A toolMemory is what is known of tools on one server.
type toolMemory struct {
	schemas toolschema.Cache
	refused sync.Map // tool name -> the schema that the server refused
	most    sync.Map // model name -> how many tools a request may have
}

// offer returns the tools with schemas that every protocol can carry, and
// leaves out those that would fail the whole request.
func (j *job) offer(t target, tools []llm.Tool) []llm.Tool {
	var offered []llm.Tool
	for _, tool := range tools {
		var err error
		if tool.Parameters, err = t.tools.schemas.Adapt(tool.Parameters, toolschema.Arguments); err != nil {
			j.notice(fmt.Sprintf("The tool %s is left out: %v.", tool.Name, err))
		} else if schema, refused := t.tools.refused.Load(tool.Name); !refused || schema.(string) != string(tool.Parameters) {
			offered = append(offered, tool)
		}
	}
	return j.firstTools(t, offered)
}

// blamedTool matches how Anthropic, Gemini and OpenAI point at a tool's schema.
var blamedTool = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`tools\.(\d+)\.(?:custom\.)?input_schema|function_declarations\[(\d+)\]\.parameters|` +
		`tools\[(\d+)\]\.(?:function\.)?parameters|schema for function '([\w-]+)'`)
})

// withdraw takes the tools that a refusal blames out of the prompt, and reports whether there were any.
func (j *job) withdraw(t target, p *prompt, cause *wire.Error) bool {
	if j.limitTools(t, p, cause) {
		return true
	}
	match := blamedTool().FindStringSubmatch(cause.Reason)
	if cause.Kind != wire.Rejected || match == nil {
		return false
	}
	at, err := strconv.Atoi(match[1] + match[2] + match[3])
	if err != nil {
		at = slices.IndexFunc(p.base.Tools, func(tool llm.Tool) bool { return wire.ToolName(tool.Name) == match[4] })
	}
	if at < 0 || at >= len(p.base.Tools) {
		return false
	}
	tool := p.base.Tools[at]
	t.tools.refused.Store(tool.Name, string(tool.Parameters))
	p.base.Tools = slices.Delete(p.base.Tools, at, at+1)
	j.notice(fmt.Sprintf("The tool %s is left out, since %s refuses its schema: %s", tool.Name, t.name, cause.Reason))
	return true
}
