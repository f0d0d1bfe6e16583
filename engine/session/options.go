package session

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
)

// Options say how a session runs its chain, and connect it to its frontend.
type Options struct {
	// Dir is the project's folder. Empty means the current one, or that of a stored session.
	Dir string `json:"dir"`
	// Purpose picks the default chain. With [config.ForRun] the session is not a conversation.
	Purpose config.Purpose `json:"purpose,omitempty"`
	// Chain and Policy are names or paths.
	Chain  string `json:"chain,omitempty"`
	Policy string `json:"policy,omitempty"`
	// Vars are the chain's variables, each as text or as JSON.
	Vars map[string]string `json:"vars,omitempty"`
	// JSONVars are variables whose types are exact: 5 is never read as "5". Vars outranks it.
	JSONVars map[string]json.RawMessage `json:"json_vars,omitempty"`
	// Model is a name or "provider/model". Context is its window in tokens.
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	Context  int    `json:"context,omitempty"`
	// Fast asks for the faster tier of each model that has one.
	Fast bool `json:"fast,omitempty"`
	// Workflow lets the model write chains and run them.
	Workflow bool `json:"workflow,omitempty"`
	// Think replaces the setting default-think.
	Think string `json:"think,omitempty"`
	// Auto approves the tool calls that the policy would ask about.
	Auto bool `json:"auto,omitempty"`
	// Edits allows edits in the project, and leaves the rest to the policy.
	Edits bool `json:"edits,omitempty"`
	// Sandbox has the operating system confine every command. Commands and edits in the project then run unasked.
	Sandbox bool `json:"sandbox,omitempty"`
	// Plan allows only reading and writing a plan. Judge lets a chain approve harmless commands.
	Plan  bool `json:"plan,omitempty"`
	Judge bool `json:"judge,omitempty"`
	// WorkDir is where relative paths start, if not in Dir.
	WorkDir string `json:"work_dir,omitempty"`
	// Folders is what a run stores of [Session.SetFolders]. It is not read from a session's options.
	Folders []string `json:"folders,omitempty"`
	// Timeout limits each run, the time spent waiting for a person aside.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// Budget replaces the limits that it sets in the chain's budget, for each run. Given to a run that is resumed, it lasts.
	Budget chains.Budget `json:"-"`
	// Purse is a budget that the session's runs share with all others that are given it.
	Purse *engine.Purse `json:"-"`
	// Origin is kept with a run, and changes nothing in it.
	Origin InputOrigin `json:"origin,omitzero"`
	// Trial is set by package eval, for a run that is one of its cases.
	Trial *Trial `json:"trial,omitempty"`

	// Show gets every event, in order and one at a time. The run waits for it.
	Show func(Record) `json:"-"`
	// Ask puts one question at a time to the person. If it is nil or returns
	// [engine.ErrSuspended], the run ends as waiting.
	Ask func(ctx context.Context, card string, q engine.Question) (engine.Answer, error) `json:"-"`
	// Questions says that Ask can take a model's own questions, and not just approvals.
	Questions bool `json:"-"`
	// Changed is called, from any goroutine, when [Session.Commands] or [Session.Selectors] has changed other than by [Session.Select].
	Changed func() `json:"-"`
	// Tools are a Go program's own, offered beside the built-in ones.
	Tools []tools.Tool `json:"-"`
	// MCPServers are the frontend's, used beside those of the settings. They are never stored.
	MCPServers []config.MCPServer `json:"-"`
	// Commands are the frontend's own slash commands.
	Commands []Command `json:"-"`
	// Workspace gives what an editor does in Catena's place.
	Workspace func(sessionID string) tools.Workspace `json:"-"`
}

func (o Options) isConversation() bool { return o.Purpose != config.ForRun }

func (o Options) purpose() config.Purpose { return cmp.Or(o.Purpose, config.ForChat) }

func (o Options) workDir() string { return cmp.Or(o.WorkDir, o.trial().Dir, o.Dir) }
