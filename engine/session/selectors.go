package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// ErrBadChoice is wrapped by the error for a selector or a value that does not exist.
var ErrBadChoice = errors.New("invalid choice")

// The ids of the selectors that every session has. A variable's is its name,
// or "var:" and its name if that is one of these.
const (
	SelectModel       = "model"
	SelectMode        = "mode"
	SelectPermissions = "permissions"
	SelectChain       = "chain"
	SelectShell       = "shell"
	SelectFast        = "fast"
)

const (
	varPrefix = "var:"
	// byDefault is the choice of model or chain that leaves it to the flags and settings.
	byDefault = "default"
)

// A Selector is one thing that the person can choose for a session.
type Selector struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Value       string   `json:"value"`
	Choices     []Choice `json:"choices"`
	// Switch marks a selector whose two choices mean off and on, in that order.
	Switch bool `json:"switch,omitempty"`
}

// A Choice is one value of a [Selector].
type Choice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

func (s Selector) offers(value string) bool {
	return slices.ContainsFunc(s.Choices, func(c Choice) bool { return c.Value == value })
}

// Selectors lists all that can be chosen, in the order to show it. A broken
// chain or config leaves out what depends on it; the next turn says why.
func (s *Session) Selectors() []Selector {
	opts := s.current()
	files := s.home.config.At(opts.Dir)
	graph, _, _ := s.home.loadChain(files, opts.Chain, opts.purpose(), opts.Dir, func() []string { return s.home.configuredToolsets(opts.Dir) })
	pick := func(on bool, yes, no string) string {
		if on {
			return yes
		}
		return no
	}
	return append([]Selector{
		s.modelSelector(opts),
		{ID: SelectMode, Name: "Mode", Value: pick(opts.Plan, "plan", "build"), Choices: []Choice{
			{"build", "Build", "Make changes"}, {"plan", "Plan", "Only read, and write a plan to approve"},
		}},
		{ID: SelectPermissions, Name: "Permissions", Value: pick(opts.Auto, "auto", "ask"), Choices: []Choice{
			{"ask", "Ask", "Ask where the policy says to"}, {"auto", "Auto (YOLO)", "Approve tool calls; deny rules still hold"},
		}},
		s.chainSelector(files, opts, graph),
		{ID: SelectShell, Name: "Shell judge", Value: pick(opts.Judge, "on", "off"), Switch: true, Choices: []Choice{
			{"off", "Judge off", "Ask about commands"}, {"on", "Judge on", "Let a model approve harmless commands"},
		}},
		s.fastSelector(opts),
	}, varSelectors(graph, s.varsFor(graph, opts))...)
}

func (s *Session) chainSelector(files config.Folder, opts Options, graph *chains.Graph) Selector {
	selector := Selector{ID: SelectChain, Name: "Chain", Description: "The workflow that drives this thread", Value: cmp.Or(opts.Chain, byDefault)}
	for _, name := range chainNames(files, opts.Dir) {
		selector.Choices = append(selector.Choices, Choice{Value: name, Name: name})
	}
	if opts.Chain == "" && graph != nil && graph.Source.Name == "builtin:agent" {
		selector.Value = "agent"
	}
	// The way back to the chain that the session started with stays on offer.
	for _, value := range []string{selector.Value, s.opts.Chain} {
		if value != "" && !selector.offers(value) {
			selector.Choices = slices.Insert(selector.Choices, 0, Choice{Value: value, Name: value})
		}
	}
	if file, err := files.FindChain("", opts.purpose(), opts.Dir); err == nil && !file.Builtin && !selector.offers(byDefault) {
		selector.Choices = slices.Insert(selector.Choices, 0, Choice{byDefault, byDefault, file.Name})
	}
	return selector
}

func varSelectors(graph *chains.Graph, given map[string]string) (selectors []Selector) {
	if graph == nil {
		return nil
	}
	for _, v := range graph.Vars {
		var shape struct {
			Type any
			Enum []json.RawMessage
		}
		_ = json.Unmarshal(v.Schema.JSON, &shape) // a schema that is just true has no shape
		selector := Selector{ID: v.Name, Name: v.Name, Description: v.Description, Switch: shape.Type == "boolean" && shape.Enum == nil}
		if slices.Contains([]string{SelectModel, SelectMode, SelectPermissions, SelectChain, SelectShell, SelectFast}, v.Name) {
			selector.ID = varPrefix + v.Name
		}
		if selector.Switch {
			shape.Enum = []json.RawMessage{[]byte("false"), []byte("true")}
		}
		for _, raw := range shape.Enum {
			value, _ := chains.DecodeJSON(raw)
			selector.Choices = append(selector.Choices, Choice{Value: chains.Text(value), Name: v.Name + ": " + chains.Text(value)})
		}
		if len(selector.Choices) == 0 {
			continue
		}
		if selector.Value = cmp.Or(given[v.Name], chains.Text(v.Default)); !selector.offers(selector.Value) {
			selector.Switch, selector.Value = false, ""
			selector.Choices = slices.Insert(selector.Choices, 0, Choice{Name: v.Name + ": not set"})
		}
		selectors = append(selectors, selector)
	}
	return selectors
}

// Select changes a selector and stores the choice with the session. A change of
// mode, permissions or shell applies from the next tool call, and any other
// from the next turn. A value that is refused changes nothing.
func (s *Session) Select(id, value string) error {
	selectors := s.Selectors()
	i := slices.IndexFunc(selectors, func(selector Selector) bool { return selector.ID == id })
	if i < 0 {
		var ids []string
		for _, selector := range selectors {
			ids = append(ids, selector.ID)
		}
		return fmt.Errorf("%w: there is no option %q; the options are %s", ErrBadChoice, id, strings.Join(ids, ", "))
	}
	if err := s.checkChoice(selectors[i], value); err != nil {
		return fmt.Errorf("%w: %w", ErrBadChoice, err)
	}
	if i > slices.IndexFunc(selectors, func(selector Selector) bool { return selector.ID == SelectFast }) {
		id = varPrefix + strings.TrimPrefix(id, varPrefix)
	}
	changes, err := s.withFast(id, value)
	if err != nil {
		return err
	}
	return s.choose(changes)
}

func (s *Session) checkChoice(selector Selector, value string) error {
	switch {
	case selector.offers(value):
		return nil
	case selector.ID == SelectModel:
		return s.home.checkModel(value)
	}
	var values []string
	for _, choice := range selector.Choices {
		values = append(values, choice.Value)
	}
	return fmt.Errorf("%s cannot be %q; choose %s", selector.ID, value, strings.Join(values, ", "))
}

// choose stores choices with the session.
func (s *Session) choose(changes map[string]string) error {
	if err := s.attach(s.life); err != nil {
		return err
	}
	store, err := s.home.store()
	if err != nil {
		return err
	}
	s.choosing.Lock()
	defer s.choosing.Unlock()
	next := map[string]string{}
	maps.Copy(next, s.choices)
	maps.Copy(next, changes)
	if err := store.SetChoices(s.id, next); err != nil {
		return err
	}
	s.choices = next
	return nil
}

// chosen returns the session's choices, which must not be changed.
func (s *Session) chosen() map[string]string {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	return s.choices
}

func (s *Session) changed() {
	if s.opts.Changed != nil {
		s.opts.Changed()
	}
}

// current lays the person's choices over the options that the session was opened with.
func (s *Session) current() Options {
	opts, choices := s.withMode(s.opts), s.chosen()
	if model := choices[SelectModel]; model != "" && model != byDefault {
		opts.Provider, opts.Model = "", model
	}
	if chain, ok := choices[SelectChain]; ok {
		if opts.Chain = chain; chain == byDefault {
			opts.Chain = ""
		}
	}
	if fast, ok := choices[SelectFast]; ok {
		opts.Fast = fast == "on"
	}
	opts.WorkDir = choices[workDirKey]
	return opts
}

// withMode lays over opts the choices that apply even to a run under way.
func (s *Session) withMode(opts Options) Options {
	choices := s.chosen()
	for id, flag := range map[string]*bool{SelectMode: &opts.Plan, SelectPermissions: &opts.Auto, SelectShell: &opts.Judge} {
		if value, ok := choices[id]; ok {
			*flag = value == "plan" || value == "auto" || value == "on"
		}
	}
	return opts
}

// varsFor gives a chain's variables. The flags' are meant for the chain that
// the session started with; for another, as with choices, only those that fit count.
func (s *Session) varsFor(graph *chains.Graph, opts Options) map[string]string {
	if graph == nil {
		return nil
	}
	vars := map[string]string{}
	fits := func(name, text string) bool {
		v, declared := graph.Var(name)
		if !declared {
			return false
		}
		_, err := v.Schema.Read(text)
		return err == nil
	}
	for name, text := range s.opts.Vars {
		if opts.Chain == s.opts.Chain || fits(name, text) {
			vars[name] = text
		}
	}
	for id, text := range s.chosen() {
		if name, isVar := strings.CutPrefix(id, varPrefix); isVar && fits(name, text) {
			vars[name] = text
		}
	}
	return vars
}

// restoredChoices are a stored session's choices. In a terminal the flags of
// this command beat them; an editor's flags are the same for every thread.
func restoredChoices(stored map[string]string, opts Options) map[string]string {
	choices := maps.Clone(stored)
	if opts.Purpose == config.ForEditor {
		return choices
	}
	maps.DeleteFunc(choices, func(id, _ string) bool {
		_, isGiven := opts.Vars[strings.TrimPrefix(id, varPrefix)]
		return isGiven && strings.HasPrefix(id, varPrefix) || id == SelectModel && opts.Model != "" ||
			id == SelectChain && opts.Chain != "" || id == SelectPermissions && opts.Auto || id == SelectMode && opts.Plan
	})
	return choices
}
