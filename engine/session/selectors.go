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
	"github.com/catena/catena/engine/internal/lua"
)

// ErrBadChoice is wrapped by the error for a selector or a value that does not exist.
var ErrBadChoice = errors.New("invalid choice")

// A Selector is one thing that the person can choose for a session.
type Selector struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Value       string   `json:"value"`
	Choices     []Choice `json:"choices"`
	// Switch marks a selector whose two choices mean off and on, in that order.
	Switch bool `json:"switch,omitempty"`
	// Variable names the chain's variable that the selector sets. It is empty in those that every session has.
	Variable string `json:"-"`

	lua *lua.Option // that it stands for, if any
}

// A Choice is one value of a [Selector].
type Choice struct {
	Value       string `json:"value"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

func offers(choices []Choice, value string) bool {
	return slices.ContainsFunc(choices, func(c Choice) bool { return c.Value == value })
}

// Selectors lists all that can be chosen, in the order to show it. A broken
// chain or config leaves out what depends on it; the next turn says why.
func (s *Session) Selectors() (selectors []Selector) {
	opts := s.current()
	files := s.home.config.At(opts.Dir)
	graph, _, _ := s.home.LoadChain(opts.Chain, opts.purpose(), opts.Dir)
	now := situation{opts, files, graph}
	for _, o := range optionTable() {
		if o.applies != nil && !o.applies(now) {
			continue
		}
		value, choices := o.offer(s, now)
		selectors = append(selectors, Selector{ID: o.id, Name: o.name, Description: o.description, Value: value, Choices: choices, Switch: o.isSwitch})
	}
	return slices.Concat(selectors, varSelectors(graph, s.varsFor(graph, opts)), s.luaSelectors())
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
		selector := Selector{ID: v.Name, Name: v.Name, Description: v.Description, Variable: v.Name, Switch: shape.Type == "boolean" && shape.Enum == nil}
		if _, taken := findOption(v.Name); taken && v.Name != SelectThink { // that one makes way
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
		selector.Value = cmp.Or(given[v.Name], chains.Text(v.Default))
		if !offers(selector.Choices, selector.Value) {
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
	var ids []string
	for _, selector := range s.Selectors() {
		if selector.ID == id && selector.lua != nil {
			return s.selectLua(selector, value)
		}
		if selector.ID == id {
			changes, err := s.changesFor(selector, value)
			if err != nil {
				return fmt.Errorf("%w: %w", ErrBadChoice, err)
			}
			return s.choose(changes)
		}
		ids = append(ids, selector.ID)
	}
	return fmt.Errorf("%w: there is no option %q; the options are %s", ErrBadChoice, id, strings.Join(ids, ", "))
}

// changesFor checks a value, and gives the choices to store for it.
func (s *Session) changesFor(selector Selector, value string) (map[string]string, error) {
	if selector.Variable != "" {
		return map[string]string{varPrefix + selector.Variable: value}, selector.check(value)
	}
	o, _ := findOption(selector.ID)
	err := selector.check(value)
	if err != nil && o.checkUnlisted != nil {
		err = o.checkUnlisted(s, value)
	}
	var entailed map[string]string
	if err == nil && o.entails != nil {
		entailed, err = o.entails(s, value)
	}
	changes := map[string]string{o.id: value}
	maps.Copy(changes, entailed)
	return changes, err
}

func (s Selector) check(value string) error {
	if offers(s.Choices, value) {
		return nil
	}
	var values []string
	for _, choice := range s.Choices {
		values = append(values, choice.Value)
	}
	return fmt.Errorf("%s cannot be %q; choose %s", s.ID, value, strings.Join(values, ", "))
}
