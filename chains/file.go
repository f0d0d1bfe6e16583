package chains

import (
	"bytes"
	"encoding/json"
)

// These types mirror schemas/chain.schema.json. A field of type any takes more
// than one JSON type.

type chainFile struct {
	ID          string                     `json:"id"`
	Description string                     `json:"description"`
	Debug       bool                       `json:"debug"`
	TokenLimit  int                        `json:"token_limit"`
	Vars        map[string]json.RawMessage `json:"vars"`
	Budget      budgetFile                 `json:"budget"`
	Tasks       []taskFile                 `json:"tasks"`
}

type budgetFile struct {
	Steps     int     `json:"steps"`
	Tokens    int     `json:"tokens"`
	ToolCalls int     `json:"tool_calls"`
	Time      string  `json:"time"`
	USD       float64 `json:"usd"`
}

// A bodyFile is the value of "run", in whichever of its forms was written.
type bodyFile struct {
	name  string
	tasks []taskFile
	lanes map[string]*bodyFile
}

// UnmarshalJSON never fails, which would end the decoding of the whole file.
// The schema has reported whatever is of the wrong type.
func (b *bodyFile) UnmarshalJSON(data []byte) error {
	var form any = &b.name
	switch data[0] {
	case '[':
		form = &b.tasks
	case '{':
		form = &b.lanes
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(form)
	return nil
}

type taskFile struct {
	ID                string          `json:"id"`
	Description       string          `json:"description"`
	Handler           Handler         `json:"handler"`
	Show              Show            `json:"show"`
	InputVar          string          `json:"input_var"`
	PromptTemplate    string          `json:"prompt_template"`
	InputMaxBytes     int             `json:"input_max_bytes"`
	SystemInstruction string          `json:"system_instruction"`
	Config            configFile      `json:"execute_config"`
	Tools             toolCallFile    `json:"tools"`
	OutputTemplate    string          `json:"output_template"`
	Expr              string          `json:"expr"`
	OutputSchema      json.RawMessage `json:"output_schema"`
	ACP               string          `json:"acp"`
	MaxRounds         int             `json:"max_rounds"`
	SchemaExpr        string          `json:"schema_expr"`
	Examples          *examplesFile   `json:"examples"`
	Nearest           int             `json:"nearest"`
	Duration          string          `json:"duration"`
	Until             string          `json:"until"`
	ExitCode          int             `json:"exit_code"`
	Choices           []string        `json:"choices"`
	Run               *bodyFile       `json:"run"`
	Vars              string          `json:"vars"`
	Over              string          `json:"over"`
	Dir               string          `json:"dir"`
	Isolate           string          `json:"isolate"`
	Concurrency       int             `json:"concurrency"`
	OnError           string          `json:"on_error"`
	MaxFailures       any             `json:"max_failures"`
	AllowFailure      bool            `json:"allow_failure"`
	Print             string          `json:"print"`
	Timeout           any             `json:"timeout"`
	RetryOnFailure    int             `json:"retry_on_failure"`
	Next              string          `json:"next"`
	Transition        transitionFile  `json:"transition"`
}

type configFile struct {
	Model           string                    `json:"model"`
	Models          []string                  `json:"models"`
	Provider        string                    `json:"provider"`
	Providers       []string                  `json:"providers"`
	Temperature     *float64                  `json:"temperature"`
	MaxTokens       any                       `json:"max_tokens"`
	Think           any                       `json:"think"`
	Shift           bool                      `json:"shift"`
	Retry           retryFile                 `json:"retry_policy"`
	Tools           []string                  `json:"tools"`
	HideTools       []string                  `json:"hide_tools"`
	NeedsTools      bool                      `json:"needs_tools"`
	ConfirmTools    []string                  `json:"confirm_tools"`
	ToolsPolicies   map[string]map[string]any `json:"tools_policies"`
	PassClientTools bool                      `json:"pass_clients_tools"`
}

type retryFile struct {
	MaxAttempts      int     `json:"max_attempts"`
	InitialBackoff   any     `json:"initial_backoff"`
	MaxBackoff       any     `json:"max_backoff"`
	Jitter           float64 `json:"jitter"`
	RateLimitMinWait any     `json:"rate_limit_min_wait"`
	FallbackModel    string  `json:"fallback_model_id"`
	FallbackAfter    int     `json:"fallback_after"`
}

type toolCallFile struct {
	Name     string         `json:"name"`
	ToolName string         `json:"tool_name"`
	Args     map[string]any `json:"args"`
	ArgsExpr string         `json:"args_expr"`
}

type transitionFile struct {
	OnFailure string       `json:"on_failure"`
	Branches  []branchFile `json:"branches"`
}

type branchFile struct {
	Description string       `json:"description"`
	Operator    Operator     `json:"operator"`
	When        any          `json:"when"`
	If          string       `json:"if"`
	Edge        string       `json:"edge"`
	Goto        string       `json:"goto"`
	Compose     *composeFile `json:"compose"`
}

type composeFile struct {
	WithVar  string   `json:"with_var"`
	Strategy Strategy `json:"strategy"`
}
