package acp

import (
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/session"
)

// settings is what the responses that open a thread have in common.
type settings struct {
	SessionID sdk.SessionId  `json:"sessionId,omitempty"`
	Options   []configOption `json:"configOptions"`
	Modes     modeState      `json:"modes,omitzero"`
}

type configOption struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Category    string `json:"category,omitempty"`
	Type        string `json:"type"`
	// Value is a string in a select, and a bool in a boolean.
	Value   any              `json:"currentValue"`
	Choices []session.Choice `json:"options,omitempty"`
}

type modeState struct {
	Current   string `json:"currentModeId"`
	Available []mode `json:"availableModes"`
}

type mode struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

func (t *thread) settings() (s settings) {
	for _, selector := range t.session.Selectors() {
		s.Options = append(s.Options, optionOf(selector, t.offers.booleans()))
		if selector.ID == session.SelectMode {
			s.Modes.Current = selector.Value
			for _, choice := range selector.Choices {
				s.Modes.Available = append(s.Modes.Available, mode{choice.Value, choice.Name, choice.Description})
			}
		}
	}
	return s
}

func optionOf(s session.Selector, booleans bool) configOption {
	option := configOption{ID: s.ID, Name: oneLine(s.Name), Description: visible(s.Description), Type: "select", Value: s.Value}
	switch s.ID {
	case session.SelectModel, session.SelectMode: // the protocol's categories have these names
		option.Category = s.ID
	case session.SelectPermissions, session.SelectChain, session.SelectShell, session.SelectFast:
		option.Category = "_" + s.ID
	}
	if s.Switch && booleans {
		option.Type, option.Value = "boolean", s.Value == s.Choices[1].Value
		return option
	}
	for _, choice := range s.Choices {
		choice.Name = oneLine(choice.Name)
		option.Choices = append(option.Choices, choice)
	}
	return option
}

type setOptionRequest struct {
	SessionID sdk.SessionId   `json:"sessionId"`
	ID        string          `json:"configId"`
	Value     json.RawMessage `json:"value"`
}

// choice gives the selector's value for a string or a boolean.
func (r setOptionRequest) choice(s *session.Session) (string, error) {
	var value any
	_ = json.Unmarshal(r.Value, &value) // a missing one is refused below
	switch value := value.(type) {
	case string:
		return value, nil
	case bool:
		selectors := s.Selectors()
		i := slices.IndexFunc(selectors, func(s session.Selector) bool { return s.ID == r.ID && s.Switch })
		switch {
		case i < 0:
			return string(r.Value), nil
		case value:
			return selectors[i].Choices[1].Value, nil
		}
		return selectors[i].Choices[0].Value, nil
	}
	return "", rpcError(codeInvalidParams, "The value of option %q must be a string or a boolean.", r.ID)
}

func (a *agent) setOption(_ context.Context, req setOptionRequest) (settings, error) {
	t, err := a.thread(req.SessionID)
	if err != nil {
		return settings{}, err
	}
	value, err := req.choice(t.session)
	if err == nil {
		err = t.session.Select(req.ID, value)
	}
	if err != nil {
		return settings{}, err
	}
	return settings{Options: t.announceSettings().Options}, nil
}

func (a *agent) setMode(_ context.Context, req sdk.SetSessionModeRequest) (struct{}, error) {
	t, err := a.thread(req.SessionId)
	if err == nil {
		err = t.session.Select(session.SelectMode, string(req.ModeId))
	}
	if err == nil {
		t.announceSettings()
	}
	return struct{}{}, err
}
