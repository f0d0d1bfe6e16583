// Package chains checks chain files and compiles them to immutable step graphs.
// It does no I/O and runs nothing: package engine runs a [Graph].
package chains

import (
	"cmp"
	"time"

	"github.com/catena/catena/schemas"
)

// A Source is the text of a chain file and the name that diagnostics call it by.
type Source struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A Graph is a compiled chain. Nothing in it changes after [Compile], so any
// number of runs may share one.
type Graph struct {
	ID          string
	Description string
	Source      Source
	TokenLimit  int   // 0: the model's window
	Vars        []Var // in file order
	Budget      Budget
	// Links are the named bodies and files, however deep, as they were found. With
	// Source they are all that it takes to compile the chain again. The graphs
	// of those bodies have none of their own.
	Links []Link
	// Tasks are in file order, and the first is the entry.
	Tasks []*Task
	// RequiredSettings are the optional run variables, such as alt_model, that
	// some macro reads with no fallback. A run without them does not start.
	RequiredSettings []string

	hasSecrets bool // like Links, it covers the named bodies
}

// Name is what a run of the chain is listed as: its id, or else its file.
func (g *Graph) Name() string { return cmp.Or(g.ID, g.Source.Name) }

// A Budget is the most that one run of a chain may spend. Zero fields set no limit.
type Budget struct {
	// Steps limits each run of a body, and is [DefaultSteps] if zero. The others include every body.
	Steps     int
	Tokens    int
	ToolCalls int
	Time      time.Duration
	USD       float64
}

// DefaultSteps ends a loop that has no bound of its own.
const DefaultSteps = 10_000

// A Link says which chain or file a name stood for in the file that From names.
type Link struct {
	From   string `json:"from"`
	Name   string `json:"name"`
	Source Source `json:"source"`
	// IsFile tells a file, such as a prompt, from a named body.
	IsFile bool `json:"is_file,omitempty"`
}

// A Body is what a chain, map or parallel task runs: tasks written in place, or a named chain.
type Body struct {
	Tasks []*Task // those of Chain, if it is named
	Name  string  // as written
	Chain *Graph  // nil if it is written in place
}

// A Lane is one body of a parallel task.
type Lane struct {
	Name string
	Body *Body
}

// Show says how a task's text reaches the person.
type Show string

// With no Show, a top-level chat is the answer and any other step is progress.
const (
	ShowAnswer  Show = "answer"
	ShowThought Show = "thought"
	ShowNone    Show = "none"
)

// A Task is one step. Templates and expressions that the file leaves out are nil.
type Task struct {
	ID          string
	Description string
	Pos         schemas.Pos
	Graph       *Graph // of the file that it is written in
	Handler     Handler
	Show        Show
	// Needs is what the task's templates, macros and expressions read from
	// outside the run, those of its branches included.
	Needs Needs
	// ReadsNotes says that one of them has {{project:notes}}.
	ReadsNotes bool

	InputVar      string
	Prompt        *Template
	InputMaxBytes int

	Instruction    *Template // macros only
	Examples       *Examples
	Model          ModelConfig
	Grants         Grants
	Tool           ToolCall
	OutputTemplate *Template
	Expr           *Expr
	Print          *Template

	OutputSchema *Schema // of chat_completion and ask
	SchemaExpr   *Expr   // in its place: see [Task.Schema]
	schemas      *computedSchemas
	maxRounds    int      // of agent, as written
	Choices      []string // of ask

	// ACP names the outside agent that does the work of an agent task, if one does.
	ACP string

	Delay    Delay // of a wait with no Expr
	ExitCode int   // of raise_error; 0 leaves it to the program

	Body        *Body  // of chain and map
	Lanes       []Lane // of parallel, in file order
	BodyVars    *Expr
	Over        *Expr
	Concurrency int  // at least 1 in a map
	Collect     bool // a failed lane yields its error
	// MaxFailures is how many lanes may fail. With none, any number may, and the run tells of them.
	MaxFailures *Allowance

	// Dir gives the folder that an agent or a body works in. In a map it reads the item as "input".
	Dir *Expr
	// Isolated gives an agent, a body or each lane a worktree. Each then gives {output, diff, files}.
	Isolated bool

	// AllowFailure accepts a command's non-zero exit, and a tool loop that this task ends at its limit.
	AllowFailure bool
	readings     []reading

	Timeout time.Duration
	Retries int

	// Branches are in the order to try them: a default, if any, is last.
	// With none, the chain ends here.
	Branches  []Branch
	OnFailure *Task
}

// ModelConfig is the part of execute_config that shapes a model request.
type ModelConfig struct {
	Model, Provider   *Template // macros only; tried before Models and Providers
	Models, Providers []string
	Think, MaxTokens  *Template // macros only
	Temperature       *float64
	Shift             bool
	NeedsTools        bool
	Retry             RetryPolicy
}

// A RetryPolicy is retry_policy as written. Zero fields were left out.
type RetryPolicy struct {
	MaxAttempts      int           `json:"max_attempts,omitempty"`
	InitialBackoff   time.Duration `json:"initial_backoff,omitempty"`
	MaxBackoff       time.Duration `json:"max_backoff,omitempty"`
	Jitter           float64       `json:"jitter,omitempty"`
	RateLimitMinWait time.Duration `json:"rate_limit_min_wait,omitempty"`
	FallbackModel    string        `json:"fallback_model_id,omitempty"`
	FallbackAfter    int           `json:"fallback_after,omitempty"`
}

// Grants is the part of execute_config about tools, with names as written.
type Grants struct {
	Toolsets  []string                     // names, "*" and "!name"; nil when the key is absent
	Hidden    []string                     // "toolset.tool", or a bare tool name
	Confirmed []string                     // toolsets, written like Toolsets, whose calls need approval unless they only read
	Limits    map[string]map[string]string // tools_policies
}

// A ToolCall is a task's "tools" object.
type ToolCall struct {
	Toolset  string
	Tool     string         // defaults to Toolset
	Args     map[string]any // values as [DecodeJSON] gives them
	ArgsExpr *Expr
}

// An Operator names a branch's test. The spellings ">" and "<" compile to
// [GreaterThan] and [LessThan].
type Operator string

// The operators.
const (
	Equals      Operator = "equals"
	Contains    Operator = "contains"
	StartsWith  Operator = "starts_with"
	EndsWith    Operator = "ends_with"
	GreaterThan Operator = "gt"
	LessThan    Operator = "lt"
	InRange     Operator = "in_range"
	EdgeTaken   Operator = "edge_traversed_at_least"
	If          Operator = "if"
	Default     Operator = "default"
)

// An Edge is a move from one task to another, by their ids.
type Edge struct{ From, To string }

// A Branch is one way on from a task.
type Branch struct {
	Description string
	Pos         schemas.Pos
	Operator    Operator
	When        string
	If          *Expr // with [If]
	Edge        Edge  // with [EdgeTaken]
	Times       int   // with [EdgeTaken]
	Goto        *Task // nil ends the chain
	Compose     *Compose
}

// A Strategy names a way to compose two values.
type Strategy string

// With no strategy, the types of the two values choose one.
const (
	MergeHistories Strategy = "merge_chat_histories"
	AppendString   Strategy = "append_string_to_chat_history"
	Override       Strategy = "override"
)

// Compose combines a task's output with a variable once its branch is chosen.
type Compose struct {
	WithVar  string
	Strategy Strategy
	StoreAs  string // the further variable that holds the result
}
