package chains

import (
	"path"
	"slices"

	"github.com/catena/catena/schemas"
)

// A fieldUse says which handlers read a field. A zero value counts as unset,
// since files that Contenox wrote spell out every field.
type fieldUse struct {
	pointer string // relative to the task
	set     bool
	readers []Handler
}

var (
	modelHandlers = []Handler{ChatCompletion, Route, PromptToString, PromptToInt}
	grantHandlers = []Handler{ChatCompletion, ExecuteToolCalls}
	bodyHandlers  = []Handler{Chain, Map, Parallel}
	inputHandlers = slices.Concat(modelHandlers, []Handler{ExecuteToolCalls, Tools, Ask, Chain, Parallel, Noop, RaiseError})
)

// fieldUses lists every field that some handler ignores.
func (s *step) fieldUses() []fieldUse {
	f, config := s.file, &s.file.Config
	inputIsUnused := s.OnFailure == nil   // a failed task hands its input on
	grantsAreUnused := !s.listsItsTools() // a macro shows them
	// On a task that runs a body, "tools": [] looks like a restriction.
	grants := len(config.Tools) > 0 || config.Tools != nil && slices.Contains(bodyHandlers, s.Handler)
	// Any task may allow a tool loop to end at its round limit.
	countsRounds := slices.ContainsFunc(s.Branches, func(b Branch) bool { return b.CountsRounds() })
	return []fieldUse{
		{"input_var", f.InputVar != "" && inputIsUnused, inputHandlers},
		{"prompt_template", f.PromptTemplate != "" && inputIsUnused, inputHandlers},
		{"input_max_bytes", f.InputMaxBytes != 0 && inputIsUnused, inputHandlers},
		{"system_instruction", f.SystemInstruction != "", modelHandlers},
		{"expr", f.Expr != "", []Handler{Eval}},
		{"output_template", f.OutputTemplate != "", []Handler{Tools}},
		{"allow_failure", f.AllowFailure && !countsRounds, []Handler{Tools}},
		{"output_schema", f.OutputSchema != nil, []Handler{ChatCompletion, Ask}},
		{"choices", f.Choices != nil, []Handler{Ask}},
		{"run", f.Run != nil, bodyHandlers},
		{"vars", f.Vars != "", bodyHandlers},
		{"over", f.Over != "", []Handler{Map}},
		{"concurrency", f.Concurrency != 0, []Handler{Map}},
		{"on_error", f.OnError != "", []Handler{Map, Parallel}},
		{"max_failures", f.MaxFailures != nil, []Handler{Map, Parallel}},
		{"tools/name", f.Tools.Name != "", []Handler{Tools}},
		{"tools/tool_name", f.Tools.ToolName != "", []Handler{Tools}},
		{"tools/args", len(f.Tools.Args) > 0, []Handler{Tools, ExecuteToolCalls}},
		{"tools/args_expr", f.Tools.ArgsExpr != "", []Handler{Tools}},
		{"execute_config/model", config.Model != "", modelHandlers},
		{"execute_config/models", len(s.Model.Models) > 0, modelHandlers},
		{"execute_config/provider", config.Provider != "", modelHandlers},
		{"execute_config/providers", len(s.Model.Providers) > 0, modelHandlers},
		{"execute_config/temperature", config.Temperature != nil && *config.Temperature != 0, modelHandlers},
		{"execute_config/think", s.Model.Think != nil, modelHandlers},
		{"execute_config/retry_policy", s.Model.Retry != RetryPolicy{}, modelHandlers},
		{"execute_config/max_tokens", s.Model.MaxTokens != nil && s.Model.MaxTokens.String() != "0", []Handler{ChatCompletion}},
		{"execute_config/shift", config.Shift, []Handler{ChatCompletion}},
		{"execute_config/tools", grants && grantsAreUnused, grantHandlers},
		{"execute_config/hide_tools", len(config.HideTools) > 0 && grantsAreUnused, grantHandlers},
		{"execute_config/tools_policies", len(config.ToolsPolicies) > 0, []Handler{ChatCompletion, ExecuteToolCalls, Tools}},
		{"execute_config/pass_clients_tools", config.PassClientTools, nil},
	}
}

func (s *step) listsItsTools() bool {
	return slices.ContainsFunc(s.sites, func(at *site) bool { return at.needs&NeedTools != 0 })
}

func (s *step) checkUnreadFields() {
	for _, field := range s.fieldUses() {
		switch {
		case !field.set:
		case !slices.Contains(field.readers, s.Handler):
			s.warnUnread(field.pointer, s.unreadHint(field), s.Handler.aTask())
		case s.Handler == Tools:
			s.checkUnreadByCall(field.pointer)
		}
	}
}

// checkUnreadByCall is for the fields that only some tools tasks read.
func (s *step) checkUnreadByCall(field string) {
	switch field {
	case "input_var", "prompt_template", "input_max_bytes":
		if s.Tool.ArgsExpr != nil {
			s.warnUnread(field, "the input is not mixed into such a call; read the value in the expression", `a task with "args_expr"`)
		}
	case "allow_failure":
		if toolset := schemas.CanonicalToolset(s.Tool.Toolset); toolset != schemas.ShellToolset && toolset != schemas.AgentToolset {
			s.warnUnread(field, `to go on after another tool fails, use "on_failure"`, "a task that runs no command")
		}
	}
}

func (h Handler) aTask() string {
	if h == Ask || h == Eval || h == ExecuteToolCalls {
		return "an " + string(h) + " task"
	}
	return "a " + string(h) + " task"
}

func (s *step) warnUnread(field, hint, task string) {
	s.warnf(s.pointer+"/"+field, hint, "%q has no effect on %s", path.Base(field), task)
}

func (s *step) unreadHint(field fieldUse) string {
	switch {
	case field.readers == nil:
		return "remove it"
	case field.pointer == "allow_failure":
		return `it is for a command, or a branch that ends a tool loop; to go on after another failure, use "on_failure"`
	case slices.Equal(field.readers, inputHandlers):
		return "its expression reads input, previous_output and tasks.ID by itself"
	case slices.Contains(bodyHandlers, s.Handler) && slices.Contains(field.readers, ChatCompletion):
		return "a body inherits nothing from it: set it on the body's own tasks"
	}
	return "it is read only by " + quoted(field.readers)
}
