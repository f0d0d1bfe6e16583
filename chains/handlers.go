package chains

import (
	"slices"
	"strings"
)

// A Handler names what a task does.
type Handler string

// The handlers. Each has a row in [handlers], and a case in package engine.
const (
	ChatCompletion   Handler = "chat_completion"
	Agent            Handler = "agent"
	ExecuteToolCalls Handler = "execute_tool_calls"
	Tools            Handler = "tools"
	Noop             Handler = "noop"
	RaiseError       Handler = "raise_error"
	PromptToString   Handler = "prompt_to_string"
	PromptToInt      Handler = "prompt_to_int"
	Route            Handler = "route"
	Eval             Handler = "eval"
	Ask              Handler = "ask"
	Chain            Handler = "chain"
	Parallel         Handler = "parallel"
	Map              Handler = "map"
	Wait             Handler = "wait"
)

// traits are all that the checker, the drawings and the frontends know of a handler.
type traits struct {
	handler Handler
	takes   intake
	gives   yield

	asksModel  bool
	callsTools bool
	runsBodies bool
	forks      bool // it runs its bodies side by side, in lanes
	// inAgentLoop says that a plain agent is made of such tasks, whose calls tell all that it does.
	inAgentLoop bool

	// tokens are what its branches are tested against. With none, that may be any text.
	// The older spellings match too, and are not for showing.
	tokens, olderTokens []string
	// fields are those of [stepDraft.fieldUses] that it reads, beyond the [inputFields]
	// of a handler that takes input and the [modelFields] of one that asks a model.
	fields []string
	// check reports what a task lacks. It may be nil.
	check func(*stepDraft)
}

// An intake is what a handler accepts as its input.
type intake int

const (
	takesNothing intake = iota // its expression reads the scope
	takesAnything
	takesText // or a history
	takesHistory
)

// A yield is what a handler gives, short of an output_schema, an output_template or a compose.
type yield int

const (
	givesAnything yield = iota
	givesNothing        // it always fails
	givesInput
	givesText
	givesInteger
	givesHistory
	givesAnswer // text, or in a conversation the history that ends with it
	givesExprValue
	givesBodyOutput
	givesItemOutputs // a list
	givesLaneOutputs // an object
)

var (
	inputFields = []string{"input_var", "prompt_template", "input_max_bytes"}
	modelFields = []string{"system_instruction", "examples", "nearest", "execute_config/model", "execute_config/models", "execute_config/provider",
		"execute_config/providers", "execute_config/temperature", "execute_config/think", "execute_config/retry_policy"}
)

// handlers is in the order in which hints list them.
var handlers = []traits{
	{
		handler: ChatCompletion, takes: takesText, gives: givesHistory, asksModel: true, inAgentLoop: true,
		tokens: []string{"executed", "tool_call"}, olderTokens: []string{"tool-call", ""},
		fields: []string{"output_schema", "schema_expr", "execute_config/max_tokens", "execute_config/shift",
			"execute_config/tools", "execute_config/hide_tools", "execute_config/tools_policies"},
	},
	{
		handler: Agent, takes: takesText, gives: givesAnswer, asksModel: true, callsTools: true, inAgentLoop: true, check: (*stepDraft).checkAgent,
		fields: []string{"dir", "isolate", "acp", "max_rounds", "allow_failure", "output_schema", "schema_expr", "execute_config/max_tokens", "execute_config/shift",
			"execute_config/tools", "execute_config/hide_tools", "execute_config/confirm_tools", "execute_config/needs_tools",
			"execute_config/tools_policies"},
	},
	{handler: Route, takes: takesText, gives: givesInput, asksModel: true, inAgentLoop: true, check: (*stepDraft).checkRoute},
	{handler: PromptToString, takes: takesText, gives: givesText, asksModel: true},
	{handler: PromptToInt, takes: takesText, gives: givesInteger, asksModel: true},
	{
		handler: ExecuteToolCalls, takes: takesHistory, gives: givesHistory, callsTools: true, inAgentLoop: true,
		tokens: []string{"tools_executed", "no_calls_found", "noop"}, olderTokens: []string{"no_op"},
		fields: []string{"tools/args", "execute_config/tools", "execute_config/hide_tools", "execute_config/tools_policies"},
	},
	{
		handler: Tools, takes: takesAnything, gives: givesAnything, callsTools: true, check: (*stepDraft).checkTools,
		tokens: []string{"tools_executed"}, olderTokens: []string{"ok"},
		fields: []string{"output_template", "allow_failure", "tools/name", "tools/tool_name", "tools/args", "tools/args_expr",
			"execute_config/tools_policies"},
	},
	{handler: Eval, takes: takesNothing, gives: givesExprValue, fields: []string{"expr"}, check: (*stepDraft).checkEval},
	{handler: Ask, takes: takesAnything, gives: givesText, fields: []string{"output_schema", "schema_expr", "choices"}, check: (*stepDraft).checkAsk},
	{
		handler: Chain, takes: takesAnything, gives: givesBodyOutput, runsBodies: true,
		tokens: []string{"executed"}, fields: []string{"run", "vars", "dir", "isolate"},
	},
	{
		handler: Map, takes: takesNothing, gives: givesItemOutputs, runsBodies: true, forks: true, check: (*stepDraft).checkMap,
		tokens: []string{"executed"}, fields: []string{"run", "vars", "dir", "isolate", "over", "concurrency", "on_error", "max_failures"},
	},
	{
		handler: Parallel, takes: takesAnything, gives: givesLaneOutputs, runsBodies: true, forks: true,
		tokens: []string{"executed"}, fields: []string{"run", "vars", "dir", "isolate", "on_error", "max_failures"},
	},
	{
		handler: Wait, takes: takesAnything, gives: givesInput, check: (*stepDraft).checkWait,
		tokens: []string{"executed"}, fields: []string{"duration", "until", "expr"},
	},
	{handler: Noop, takes: takesAnything, gives: givesInput, inAgentLoop: true, tokens: []string{"noop"}, olderTokens: []string{"no_op"}},
	{handler: RaiseError, takes: takesText, gives: givesNothing, inAgentLoop: true, fields: []string{"exit_code"}, check: (*stepDraft).checkExitCode},
}

// traits gives zero ones for a name that is no handler's.
func (h Handler) traits() *traits {
	for i := range handlers {
		if handlers[i].handler == h {
			return &handlers[i]
		}
	}
	return &traits{}
}

// AsksModel reports whether such a task itself sends a request to a model.
func (h Handler) AsksModel() bool { return h.traits().asksModel }

// CallsTools reports whether such a task itself makes tool calls.
func (h Handler) CallsTools() bool { return h.traits().callsTools }

// Forks reports whether such a task runs lanes side by side.
func (h Handler) Forks() bool { return h.traits().forks }

func (h Handler) alwaysFails() bool { return h.traits().gives == givesNothing }

func (h Handler) reads(field string) bool {
	t := h.traits()
	return slices.Contains(t.fields, field) ||
		t.takes != takesNothing && slices.Contains(inputFields, field) ||
		t.asksModel && slices.Contains(modelFields, field)
}

// readersOf lists the handlers that read a field, first the one that it is named for.
func readersOf(field string) (readers []Handler) {
	for _, t := range handlers {
		switch {
		case !t.handler.reads(field):
		case strings.HasPrefix(field, string(t.handler)+"/"):
			readers = slices.Insert(readers, 0, t.handler)
		default:
			readers = append(readers, t.handler)
		}
	}
	return readers
}

func (h Handler) aTask() string {
	if strings.IndexAny(string(h), "aeiou") == 0 {
		return "an " + string(h) + " task"
	}
	return "a " + string(h) + " task"
}

func (s *stepDraft) checkTools() {
	if s.Tool.Toolset == "" {
		s.errorf(s.pointer+"/tools/name", `add "tools": {"name": "local_fs", "tool_name": "read_file"}, or the like`, "a tools task needs the name of a toolset")
	}
}

func (s *stepDraft) checkEval() {
	if s.Expr == nil {
		s.errorf(s.pointer+"/expr", `add an expression, such as "expr": "len(input)"`, `an eval task needs "expr"`)
	}
}

func (s *stepDraft) checkRoute() {
	if !slices.ContainsFunc(s.Branches, func(b Branch) bool { return b.Operator == Equals && strings.TrimSpace(b.When) != "" }) {
		s.errorf(s.pointer+"/handler", `add a branch such as {"operator": "equals", "when": "LABEL", "goto": "TASK"}`, "a route task needs labels to choose from")
	}
}

func (s *stepDraft) checkMap() {
	if s.Over == nil {
		s.errorf(s.pointer+"/over", `add an expression that gives a list, such as "over": "lines(input)"`, `a map task needs "over"`)
	}
}

func (s *stepDraft) checkAsk() {
	if s.Choices != nil && s.SchemaExpr != nil {
		s.errorf(s.pointer+"/choices", "keep one of them", `an ask task takes "choices" or "schema_expr", not both`)
	}
	if s.Choices != nil && s.OutputSchema != nil {
		s.errorf(s.pointer+"/choices", "keep one of them", `an ask task takes "choices" or "output_schema", not both`)
	}
}
