package chains

import "time"

// Needs is a set of things that a task reads from outside the run. The engine
// asks its Host for just these, so a step that needs nothing records nothing.
type Needs uint8

// What a task can need.
const (
	NeedClock    Needs = 1 << iota // the time or random numbers
	NeedSettings                   // run variables from configuration, or the machine's name
	NeedModel                      // the run variables that name the default model and provider
	NeedProject                    // the project's folder, notes or skills
	NeedTools                      // the tools on offer
)

// A Scope is everything that a template or an expression can read. A chat
// history appears in it as a [fmt.Stringer] that gives its last message's text.
type Scope struct {
	Input any
	Index int
	// Tasks holds each task's latest output by id, and beside them the
	// ID_error and ID_WHEN_composed variables.
	Tasks       map[string]any
	Vars        map[string]any
	Previous    any
	HasPrevious bool
	LastError   string
	Output      any // while branches are tried

	Edges map[Edge]int
	// Surroundings is filled as far as the task's [Needs] ask.
	Surroundings
	// Toolsets are the tool names granted to the task, by toolset.
	Toolsets map[string][]string

	// Format1 marks a step that is replayed from a record of format version 1.
	// What could be evaluated when that was written must not fail.
	Format1 bool
	// Stopped, if set, ends a long evaluation with its error. It is called for about each
	// millisecond of work, which is counted and not timed, so that a replay calls it as often.
	Stopped func() error
	// Tell, if set, shows the person what a function has skipped or renamed in its input.
	Tell func(note string) error

	// spells is [Formula.Spells].
	spells func(text, value any) bool
}

// Surroundings is what a step sees of the world outside its run.
type Surroundings struct {
	Started time.Time `json:"started,omitzero"` // of the run: what macros give
	Now     time.Time `json:"now,omitzero"`     // of the step: what functions give
	Seed    uint64    `json:"seed,omitempty"`

	// Settings are the run variables that configuration gives: model, provider,
	// default_model, default_provider, think, alt_model, alt_provider, max_tokens.
	Settings map[string]string `json:"settings,omitempty"`
	OS       string            `json:"os,omitempty"`
	Arch     string            `json:"arch,omitempty"`

	ProjectDir    string `json:"project_dir,omitempty"`
	ProjectNotes  string `json:"project_notes,omitempty"`
	ProjectSkills string `json:"project_skills,omitempty"`
}

// Lookup finds a variable by the name that input_var and with_var use.
func (s *Scope) Lookup(name string) (value any, set bool) {
	if value, set = s.Tasks[name]; set {
		return value, true
	}
	switch name {
	case "input":
		return s.Input, true
	case "previous_output":
		return s.Previous, s.HasPrevious
	case "last_error":
		return s.LastError, s.LastError != ""
	}
	return nil, false
}
