package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// The ids of the selectors that every session has. A variable's is its name,
// or "var:" and its name if that is one of these.
const (
	SelectModel       = "model"
	SelectMode        = "mode"
	SelectPermissions = "permissions"
	SelectChain       = "chain"
	SelectShell       = "shell"
	SelectFast        = "fast"
	SelectWorkflow    = "workflow"
)

// SelectThink is the id of the selector for how much a model reasons, which a session has if its chain reads that.
const SelectThink = "think"

// The values of [SelectMode].
const (
	BuildMode = "build"
	PlanMode  = "plan"
)

// byDefault is the choice of model or chain that leaves it to the flags and settings.
const byDefault = "default"

// An option is something that the person can choose for a session. The choice
// is stored with the session under the option's id, and laid over its [Options].
type option struct {
	id, name, description string
	// isSwitch says that the two choices mean off and on.
	isSwitch bool
	// offer gives the value in force, and the choices.
	offer func(*Session, situation) (value string, _ []Choice)
	// apply lays a value over the options, from the moment that since names.
	apply func(opts *Options, value string)
	since moment

	// The rest may be nil.

	// applies reports whether there is anything to choose. Without it there always is.
	applies func(situation) bool
	// flagged reports whether a flag sets the option. In a terminal, that beats a stored choice.
	flagged func(Options) bool
	// checkUnlisted accepts or refuses a value that is not among the choices. Without it all are refused.
	checkUnlisted func(s *Session, value string) error
	// entails gives the other choices that change with a value, or refuses it.
	entails func(s *Session, value string) (map[string]string, error)
}

// A moment is when a choice takes effect.
type moment int

const (
	nextTurn moment = iota
	nextToolCall
)

// A situation is what choices depend on. Its graph is nil if the chain is broken.
type situation struct {
	opts   Options
	folder config.Folder
	graph  *chains.Graph
}

// optionTable lists a session's options in the order to show them. Storing
// and restoring, /set and an editor's selectors all follow from an entry.
func optionTable() []option {
	return []option{
		{
			id: SelectModel, name: "Model", since: nextTurn,
			offer:         func(s *Session, now situation) (string, []Choice) { return s.offerModels(now.opts) },
			apply:         applyModel,
			flagged:       func(opts Options) bool { return opts.Model != "" },
			checkUnlisted: (*Session).checkModel,
			entails:       (*Session).endFastIfLost,
		},
		option{
			id: SelectMode, name: "Mode", since: nextToolCall,
			flagged: func(opts Options) bool { return opts.Plan },
		}.setting(func(opts *Options) *bool { return &opts.Plan },
			Choice{BuildMode, "Build", "Make changes"},
			Choice{PlanMode, "Plan", "Only read, and write a plan to approve"}),
		permissionsOption(),
		{
			id: SelectChain, name: "Chain", description: "The workflow that drives this thread", since: nextTurn,
			offer:   (*Session).offerChains,
			apply:   applyChain,
			flagged: func(opts Options) bool { return opts.Chain != "" },
		},
		option{
			id: SelectShell, name: "Shell judge", isSwitch: true, since: nextToolCall,
		}.setting(func(opts *Options) *bool { return &opts.Judge },
			Choice{"off", "Judge off", "Ask about commands"},
			Choice{"on", "Judge on", "Let a model approve harmless commands"}),
		{
			id: SelectFast, name: "Fast", isSwitch: true, since: nextTurn,
			offer:   (*Session).offerFast,
			apply:   func(opts *Options, value string) { opts.Fast = value == fastOn },
			entails: (*Session).refuseMissingFast,
		},
		option{
			id: SelectWorkflow, name: "Workflow", isSwitch: true, since: nextTurn,
		}.setting(func(opts *Options) *bool { return &opts.Workflow },
			Choice{"off", "Workflow off", "Work one call at a time"},
			Choice{"on", "Workflow on", "Let the model write a chain, for you to approve"}),
		{
			id: SelectThink, name: "Think", description: "How much the model reasons", since: nextTurn,
			offer:   offerThink,
			apply:   func(opts *Options, value string) { opts.Think = value },
			applies: thinkApplies,
		},
	}
}

// setting completes an option whose two choices stand for a field's false and true.
func (o option) setting(field func(*Options) *bool, no, yes Choice) option {
	o.apply = func(opts *Options, value string) { *field(opts) = value == yes.Value }
	o.offer = func(_ *Session, now situation) (string, []Choice) {
		if *field(&now.opts) {
			return yes.Value, []Choice{no, yes}
		}
		return no.Value, []Choice{no, yes}
	}
	return o
}

func findOption(id string) (_ option, found bool) {
	for _, o := range optionTable() {
		if o.id == id {
			return o, true
		}
	}
	return option{}, false
}

func applyChain(opts *Options, value string) {
	opts.Chain = value
	if value == byDefault {
		opts.Chain = ""
	}
}

func (s *Session) offerChains(now situation) (value string, choices []Choice) {
	opts := now.opts
	for _, name := range chainNames(now.folder, opts.Dir) {
		choices = append(choices, Choice{Value: name, Name: name})
	}
	value = cmp.Or(opts.Chain, byDefault)
	if opts.Chain == "" && now.graph != nil && now.graph.Source.Name == "builtin:agent" {
		value = "agent"
	}
	// The way back to the chain that the session started with stays on offer.
	for _, name := range []string{value, s.opts.Chain} {
		if name != "" && !offers(choices, name) {
			choices = slices.Insert(choices, 0, s.chainChoice(now, name, choices))
		}
	}
	if file, err := now.folder.FindChain("", opts.purpose(), opts.Dir); err == nil && !file.Builtin && !offers(choices, byDefault) {
		choices = slices.Insert(choices, 0, s.chainChoice(now, byDefault, choices))
	}
	return value, choices
}

// chainChoice names a chain that was given as a path, or not at all, by its id or else its file. No other choice has that name.
func (s *Session) chainChoice(now situation, value string, others []Choice) Choice {
	opts := now.opts
	applyChain(&opts, value)
	file, err := now.folder.FindChain(opts.Chain, opts.purpose(), opts.Dir)
	if err != nil && value == byDefault {
		return Choice{value, "Chain not found", "The next turn says why"}
	}
	path := cmp.Or(file.Name, value)
	var chain struct{ ID string }
	_ = json.Unmarshal(bytes.TrimPrefix(file.Data, []byte("\ufeff")), &chain) // a broken one goes by its file
	base := filepath.Base(path)
	name := cmp.Or(chain.ID, strings.TrimSuffix(base, filepath.Ext(base)))
	if name == byDefault || slices.ContainsFunc(others, func(other Choice) bool { return other.Name == name }) {
		name += " (" + filepath.Join(filepath.Base(filepath.Dir(path)), base) + ")"
	}
	return Choice{value, name, path}
}
