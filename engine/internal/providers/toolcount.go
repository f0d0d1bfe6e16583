package providers

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// tooManyTools matches how OpenAI and Groq state the most tools that a request may have.
var tooManyTools = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'tools' ?: (?:array too long\D*|maximum number of items is )([1-9]\d*)`)
})

// limitTools learns from a refusal how many tools the model takes, and reports whether the prompt lost any.
func (j *job) limitTools(t target, p *prompt, cause *wire.Error) bool {
	match := tooManyTools().FindStringSubmatch(cause.Reason)
	if match == nil {
		return false
	}
	most, err := strconv.Atoi(match[1])
	if err != nil || most >= len(p.base.Tools) {
		return false
	}
	t.tools.most.Store(t.model, most)
	p.base.Tools = j.firstTools(t, p.base.Tools)
	return true
}

// firstTools returns as many tools as the model takes. The last are those of MCP servers.
func (j *job) firstTools(t target, tools []llm.Tool) []llm.Tool {
	known, _ := t.tools.most.Load(t.model)
	most, limited := known.(int)
	if !limited || len(tools) <= most {
		return tools
	}
	j.notice(fmt.Sprintf("%s takes at most %d tools, so these are left out: %s. To choose, grant fewer in the task's \"tools\", or remove an MCP server.",
		t, most, nameLeftOut(tools[:most], tools[most:])))
	return tools[:most]
}

// nameLeftOut names a toolset in place of its tools if none of them is kept.
func nameLeftOut(kept, left []llm.Tool) string {
	var names []string
	for _, tool := range left {
		toolset, _, _ := strings.Cut(tool.Name, ".")
		if slices.ContainsFunc(kept, func(other llm.Tool) bool { return strings.HasPrefix(other.Name, toolset+".") }) {
			names = append(names, tool.Name)
		} else {
			names = append(names, "all of "+toolset)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}
