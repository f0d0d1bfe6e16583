package chains

import (
	"cmp"
	"encoding/json"
	"path"
	"strconv"
	"strings"
	"time"
)

func (s *stepDraft) compileFields() {
	f := s.file
	s.Description, s.Handler, s.Show = f.Description, f.Handler, f.Show
	s.InputVar, s.InputMaxBytes, s.Retries = f.InputVar, f.InputMaxBytes, f.RetryOnFailure
	s.Timeout = s.duration(s.pointer+"/timeout", f.Timeout)

	s.Prompt = s.template("/prompt_template", f.PromptTemplate)
	s.OutputTemplate = s.template("/output_template", f.OutputTemplate)
	s.Print = s.template("/print", f.Print)
	s.Instruction = s.macros("/system_instruction", f.SystemInstruction)
	s.Expr = s.expression("/expr", f.Expr, valueExpr)
	s.Over = s.expression("/over", f.Over, listExpr)
	s.Choices, s.AllowFailure = f.Choices, f.AllowFailure
	s.ExitCode = f.ExitCode
	s.compileSchemaExpr()
	s.compileDelay()
	s.maxRounds, s.ACP = f.MaxRounds, f.ACP
	s.compileFailures()
	s.compileFolder()
	if f.Vars != "" {
		at := s.site("/vars")
		s.BodyVars = at.compileExpr(f.Vars, varsExpr)
		s.given = at.keys
	}

	s.Model = s.modelConfig(&f.Config)
	s.Grants = Grants{Toolsets: f.Config.Tools, Hidden: f.Config.HideTools, Confirmed: f.Config.ConfirmTools, Limits: toolLimits(f.Config.ToolsPolicies)}
	convertNumbers(f.Tools.Args, narrow)
	s.Tool = ToolCall{
		Toolset:  f.Tools.Name,
		Tool:     cmp.Or(f.Tools.ToolName, f.Tools.Name),
		Args:     f.Tools.Args,
		ArgsExpr: s.expression("/tools/args_expr", f.Tools.ArgsExpr, objectExpr),
	}
}

func (s *stepDraft) compileOutputSchema() {
	if s.file.OutputSchema != nil {
		schema, err := CompileSchema(s.file.OutputSchema)
		s.OutputSchema = schema
		s.badSchema(s.pointer+"/output_schema", err)
	}
}

// site starts on the string at field, a pointer relative to the task.
func (s *stepDraft) site(field string) *site {
	at := &site{pointer: s.pointer + field, chainID: s.graph.ID, chainVars: s.body, instruction: field == "/system_instruction"}
	s.sites = append(s.sites, at)
	return at
}

func (s *stepDraft) template(field, text string) *Template {
	if text == "" {
		return nil
	}
	return s.site(field).compileTemplate(path.Base(field), text)
}

func (s *stepDraft) macros(field, text string) *Template {
	if text == "" {
		return nil
	}
	return s.site(field).compileMacros(text)
}

func (s *stepDraft) expression(field, text string, role exprRole) *Expr {
	if text == "" {
		return nil
	}
	return s.site(field).compileExpr(text, role)
}

func (s *stepDraft) modelConfig(f *configFile) ModelConfig {
	const at, retry = "/execute_config", "/execute_config/retry_policy"
	config := ModelConfig{
		Model:       s.macros(at+"/model", f.Model),
		Provider:    s.macros(at+"/provider", f.Provider),
		Think:       s.macros(at+"/think", Text(f.Think)),
		MaxTokens:   s.macros(at+"/max_tokens", Text(f.MaxTokens)),
		Models:      withoutBlanks(f.Models),
		Providers:   withoutBlanks(f.Providers),
		Temperature: f.Temperature,
		Shift:       f.Shift,
		NeedsTools:  f.NeedsTools,
		Retry: RetryPolicy{
			MaxAttempts:      f.Retry.MaxAttempts,
			InitialBackoff:   s.duration(s.pointer+retry+"/initial_backoff", f.Retry.InitialBackoff),
			MaxBackoff:       s.duration(s.pointer+retry+"/max_backoff", f.Retry.MaxBackoff),
			Jitter:           f.Retry.Jitter,
			RateLimitMinWait: s.duration(s.pointer+retry+"/rate_limit_min_wait", f.Retry.RateLimitMinWait),
			FallbackModel:    f.Retry.FallbackModel,
			FallbackAfter:    f.Retry.FallbackAfter,
		},
	}
	if text, fixed := config.Think.literal(); fixed {
		if _, ok := ParseThink(text); !ok {
			levels := []string{"auto", "off", "minimal", "low", "medium", "high", "xhigh"}
			s.errorf(s.pointer+at+"/think", s.suggest(text, levels, "use one of "+strings.Join(levels, ", ")), "unknown thinking level %q", text)
		}
	}
	if text, fixed := config.MaxTokens.literal(); fixed {
		if count, err := strconv.Atoi(strings.TrimSpace(text)); err != nil || count < 0 {
			s.errorf(s.pointer+at+"/max_tokens", `write 4096, or a macro such as "{{var:max_tokens|4096}}"`, "%q is not a number of tokens", text)
		}
	}
	return config
}

// literal gives the text of a field that is present and holds no macro.
func (t *Template) literal() (text string, ok bool) {
	return t.String(), t != nil && len(t.macros) == 0
}

func withoutBlanks(names []string) []string {
	var kept []string
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			kept = append(kept, name)
		}
	}
	return kept
}

// duration reads a Go duration, or a number of nanoseconds.
func (f *findings) duration(pointer string, written any) time.Duration {
	const hint = `write a number and a unit, such as "500ms", "30s" or "1h30m"`
	text := strings.TrimSpace(Text(written))
	if text == "" {
		return 0
	}
	number, isNumber := written.(json.Number)
	if isNumber {
		text = Text(canonical(number)) + "ns"
	}
	length, err := time.ParseDuration(text)
	switch {
	case err != nil:
		f.errorf(pointer, hint, "%q is not a duration", Text(written))
	case length < 0:
		f.errorf(pointer, hint, "a duration cannot be negative")
	case isNumber && length > 0 && length < time.Millisecond:
		f.warnf(pointer, hint, "a bare number counts nanoseconds, so this is %v", length)
	}
	return length
}

func toolLimits(written map[string]map[string]any) map[string]map[string]string {
	if len(written) == 0 {
		return nil
	}
	limits := make(map[string]map[string]string, len(written))
	for toolset, keys := range written {
		limits[toolset] = make(map[string]string, len(keys))
		for key, limit := range keys {
			limits[toolset][key] = Text(limit)
		}
	}
	return limits
}
