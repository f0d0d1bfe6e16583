package engine

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/schemas"
)

// A provenance knows where a run's URLs came from, for [tools.Call.Given].
//
// A model can carry what it has read to any server in a URL. One that the person,
// a chain file or a result gave whole carries nothing. But a result may only repeat
// what the model put into the call, at once or by way of a file, so a URL that was
// first seen in a model's arguments is never given by a result.
//
// A lane has a provenance of its own, and only reads the outer one, which stands still
// until all lanes have ended.
type provenance struct {
	outer           *provenance
	given, composed map[string]bool
	// modelSpoke says that the values of tasks may hold a model's words.
	modelSpoke bool
}

func (p *provenance) inner() *provenance { return &provenance{outer: p, modelSpoke: p.modelSpoke} }

func (p *provenance) isGiven(url string) bool {
	return p != nil && (p.given[url] || p.outer.isGiven(url))
}

func (p *provenance) isComposed(url string) bool {
	return p != nil && (p.composed[url] || p.outer.isComposed(url))
}

func mark(set *map[string]bool, url string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[url] = true
}

// give takes in what the person or a chain file says.
func (p *provenance) give(value any) {
	for url := range urlsIn(value) {
		mark(&p.given, url)
	}
}

func (p *provenance) giveChain(graph *chains.Graph) {
	p.give(graph.Source.Text)
	for _, link := range graph.Links {
		p.give(link.Source.Text)
	}
}

// giveInput takes in a run's input, which may be a conversation with its calls and results.
func (p *provenance) giveInput(input any) {
	history, ok := input.(*History)
	if !ok {
		p.give(input)
		return
	}
	calls := map[string]llm.Function{}
	for _, m := range history.Messages {
		switch {
		case m.Role == llm.ToolRole:
			call := calls[m.ToolCallID]
			toolset, _, _ := strings.Cut(call.Name, ".")
			if toolset != "" && !strings.HasPrefix(m.Content, failedPrefix) {
				p.giveResult(toolset, call.Arguments, m.Content)
			}
		case m.Role == llm.Assistant || strings.HasPrefix(m.Content, summaryPrefix):
			p.modelSpoke = true
			for _, call := range m.CallTools {
				calls[call.ID] = call.Function
				p.compose(call.Function.Arguments)
			}
		default:
			p.give(m.Content)
		}
	}
}

// compose takes in arguments that a model had a hand in.
func (p *provenance) compose(args string) {
	for url := range urlsIn(decoded(args)) {
		if !p.isGiven(url) {
			mark(&p.composed, url)
		}
	}
}

// giveTaskResult takes in the result of a call that the chain made by itself. It may have read what a model wrote.
func (p *provenance) giveTaskResult(text string) {
	for url := range urlsIn(decoded(text)) {
		if !p.isComposed(url) {
			mark(&p.given, url)
		}
	}
}

// plainCommand cannot put a URL together from pieces: it has no quotes, variables, formats or second command.
var plainCommand = regexp.MustCompile(`^[\w ./=:@-]*$`)

// giveResult takes in the result of a call whose arguments a model had a hand in.
func (p *provenance) giveResult(toolset, args, text string) {
	if !strings.Contains(text, ":/") && !strings.Contains(text, `:\/`) {
		return
	}
	value, _ := chains.DecodeJSON([]byte(args))
	toolset = schemas.CanonicalToolset(toolset)
	switch toolset {
	case schemas.AgentToolset, schemas.EchoToolset, schemas.PrintToolset:
		return
	case schemas.ShellToolset:
		object, _ := asObject(value)
		if !plainCommand.MatchString(chains.Text(object["command"])) || object["args"] != nil || object["stdin"] != nil {
			return
		}
	}
	args = chains.Text(value)
	for url := range urlsIn(decoded(text)) {
		if !p.isComposed(url) && (toolset == schemas.WebToolset || !strings.Contains(args, hostOf(url))) {
			mark(&p.given, url)
		}
	}
}

func (p *provenance) merge(other *provenance) {
	for url := range other.composed {
		mark(&p.composed, url)
	}
	for url := range other.given {
		mark(&p.given, url)
	}
	p.modelSpoke = p.modelSpoke || other.modelSpoke
}

// sentArguments are those of a web call that reach the server. A task's input may add others.
var sentArguments = []string{"url", "query", "headers", "body"}

// givesCall reports whether a web call sends only a given URL and the task's fixed arguments.
func (p *provenance) givesCall(toolset string, args []byte, fixed map[string]any) bool {
	if schemas.CanonicalToolset(toolset) != schemas.WebToolset {
		return false
	}
	value, _ := chains.DecodeJSON(args)
	object, ok := asObject(value)
	for key, arg := range object {
		text := chains.Text(arg)
		switch {
		case reflect.DeepEqual(arg, fixed[key]):
		case key == "url":
			ok = ok && p.isGiven(sentForm(text))
		case slices.Contains(sentArguments, strings.ToLower(key)) && text != "" && text != "{}":
			return false
		}
	}
	return ok && object["url"] != nil
}

// argsFromModel reports whether a model's words can have reached the arguments of a "tools" task.
func (s *step) argsFromModel() bool {
	expr := s.task.Tool.ArgsExpr
	return s.inputFromModel || s.urls.modelSpoke && (expr == nil || expr.ReadsOutputs())
}
