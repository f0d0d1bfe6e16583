package chains

import (
	"path"
	"slices"

	"github.com/catena/catena/schemas"
)

// A fieldUse says whether a task sets a field. A zero value counts as unset,
// since files that Contenox wrote spell out every field.
type fieldUse struct {
	pointer string // relative to the task
	set     bool
}

// fieldUses lists every field that some handler ignores.
func (s *stepDraft) fieldUses() []fieldUse {
	f, config := s.file, &s.file.Config
	inputIsUnused := s.OnFailure == nil   // a failed task hands its input on
	grantsAreUnused := !s.listsItsTools() // a macro shows them
	// On a task that runs a body, "tools": [] looks like a restriction.
	grants := len(config.Tools) > 0 || config.Tools != nil && s.Handler.traits().runsBodies
	// Any task may allow a tool loop to end at its round limit.
	countsRounds := slices.ContainsFunc(s.Branches, func(b Branch) bool { return b.CountsRounds() })
	return []fieldUse{
		{"input_var", f.InputVar != "" && inputIsUnused},
		{"prompt_template", f.PromptTemplate != "" && inputIsUnused},
		{"input_max_bytes", f.InputMaxBytes != 0 && inputIsUnused},
		{"system_instruction", f.SystemInstruction != ""},
		{"examples", f.Examples != nil},
		{"nearest", f.Nearest != 0},
		{"expr", f.Expr != ""},
		{"output_template", f.OutputTemplate != ""},
		{"allow_failure", f.AllowFailure && !countsRounds},
		{"output_schema", f.OutputSchema != nil},
		{"acp", f.ACP != ""},
		{"max_rounds", f.MaxRounds != 0},
		{"schema_expr", f.SchemaExpr != ""},
		{"duration", f.Duration != ""},
		{"until", f.Until != ""},
		{"exit_code", f.ExitCode != 0},
		{"choices", f.Choices != nil},
		{"run", f.Run != nil},
		{"vars", f.Vars != ""},
		{"over", f.Over != ""},
		{"dir", f.Dir != ""},
		{"isolate", f.Isolate != ""},
		{"concurrency", f.Concurrency != 0},
		{"on_error", f.OnError != ""},
		{"max_failures", f.MaxFailures != nil},
		{"tools/name", f.Tools.Name != ""},
		{"tools/tool_name", f.Tools.ToolName != ""},
		{"tools/args", len(f.Tools.Args) > 0},
		{"tools/args_expr", f.Tools.ArgsExpr != ""},
		{"execute_config/model", config.Model != ""},
		{"execute_config/models", len(s.Model.Models) > 0},
		{"execute_config/provider", config.Provider != ""},
		{"execute_config/providers", len(s.Model.Providers) > 0},
		{"execute_config/temperature", config.Temperature != nil && *config.Temperature != 0},
		{"execute_config/think", s.Model.Think != nil},
		{"execute_config/retry_policy", s.Model.Retry != RetryPolicy{}},
		{"execute_config/max_tokens", s.Model.MaxTokens != nil && s.Model.MaxTokens.String() != "0"},
		{"execute_config/shift", config.Shift},
		{"execute_config/tools", grants && grantsAreUnused},
		{"execute_config/hide_tools", len(config.HideTools) > 0 && grantsAreUnused},
		{"execute_config/needs_tools", config.NeedsTools},
		{"execute_config/confirm_tools", len(config.ConfirmTools) > 0},
		{"execute_config/tools_policies", len(config.ToolsPolicies) > 0},
		{"execute_config/pass_clients_tools", config.PassClientTools},
	}
}

func (s *stepDraft) listsItsTools() bool {
	return slices.ContainsFunc(s.sites, func(at *site) bool { return at.needs&NeedTools != 0 })
}

func (s *stepDraft) checkUnreadFields() {
	for _, field := range s.fieldUses() {
		switch {
		case !field.set:
		case field.pointer == "dir", field.pointer == "isolate": // [stepDraft.compileFolder] has given an error
		case !s.Handler.reads(field.pointer):
			s.warnUnread(field.pointer, s.unreadHint(field.pointer), s.Handler.aTask())
		case s.ACP != "" && s.Handler == Agent:
			s.checkUnreadByOutsideAgent(field.pointer)
		case s.Handler == Tools:
			s.checkUnreadByCall(field.pointer)
		}
	}
}

// checkUnreadByCall is for the fields that only some tools tasks read.
func (s *stepDraft) checkUnreadByCall(field string) {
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

func (s *stepDraft) warnUnread(field, hint, task string) {
	s.warnf(s.pointer+"/"+field, hint, "%q has no effect on %s", path.Base(field), task)
}

func (s *stepDraft) unreadHint(field string) string {
	readers := readersOf(field)
	switch {
	case readers == nil:
		return "remove it"
	case field == "allow_failure":
		return `it is for a command, or a branch that ends a tool loop; to go on after another failure, use "on_failure"`
	case slices.Contains(inputFields, field):
		return "its expression reads input, previous_output and tasks.ID by itself"
	case s.Handler.traits().runsBodies && ChatCompletion.reads(field):
		return "a body inherits nothing from it: set it on the body's own tasks"
	}
	return "it is read only by " + quoted(readers)
}
