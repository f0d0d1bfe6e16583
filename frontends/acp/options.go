package acp

import (
	"context"
	"slices"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/session"
)

// settings is what the responses that open a thread have in common.
type settings struct {
	options []sdk.SessionConfigOption
	modes   *sdk.SessionModeState // nil for a chain without modes
}

func (s settings) mode() sdk.SessionModeId {
	if s.modes == nil {
		return ""
	}
	return s.modes.CurrentModeId
}

func (t *thread) settings() (s settings) {
	for _, selector := range t.session.Selectors() {
		s.options = append(s.options, optionOf(selector, t.offers.booleans()))
		if selector.ID == session.SelectMode {
			s.modes = modesOf(selector)
		}
	}
	return s
}

func modesOf(s session.Selector) *sdk.SessionModeState {
	modes := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.Value)}
	for _, choice := range s.Choices {
		mode := sdk.SessionMode{Id: sdk.SessionModeId(choice.Value), Name: choice.Name, Description: optional(choice.Description)}
		modes.AvailableModes = append(modes.AvailableModes, mode)
	}
	return modes
}

func optionOf(s session.Selector, booleans bool) sdk.SessionConfigOption {
	id, name, description := sdk.SessionConfigId(s.ID), oneLine(s.Name), optional(visible(s.Description))
	if s.Switch && booleans {
		return sdk.SessionConfigOption{Boolean: &sdk.SessionConfigOptionBoolean{
			Id: id, Name: name, Description: description, Category: categoryOf(s), CurrentValue: s.Value == s.Choices[1].Value,
		}}
	}
	choices := make(sdk.SessionConfigSelectOptionsUngrouped, len(s.Choices))
	for i, choice := range s.Choices {
		choices[i] = sdk.SessionConfigSelectOption{
			Value: sdk.SessionConfigValueId(choice.Value), Name: oneLine(choice.Name), Description: optional(choice.Description),
		}
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id: id, Name: name, Description: description, Category: categoryOf(s),
		CurrentValue: sdk.SessionConfigValueId(s.Value), Options: sdk.SessionConfigSelectOptions{Ungrouped: &choices},
	}}
}

func categoryOf(s session.Selector) *sdk.SessionConfigOptionCategory {
	switch {
	case s.ID == session.SelectThink: // a chain's own variable of that name too
		return new(sdk.SessionConfigOptionCategoryThoughtLevel)
	case s.Variable != "":
		return nil
	case s.ID == session.SelectModel:
		return new(sdk.SessionConfigOptionCategoryModel)
	case s.ID == session.SelectMode:
		return new(sdk.SessionConfigOptionCategoryMode)
	case s.ID == session.SelectFast:
		return new(sdk.SessionConfigOptionCategorySpeed)
	}
	return new(sdk.SessionConfigOptionCategory("_" + s.ID))
}

// An optionRequest stands in for the SDK's union, which refuses a boolean with
// no "type", and reads a boolean option with no value as false.
type optionRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	ConfigID  string        `json:"configId"`
	Value     any           `json:"value"`
}

func (a *agent) setOption(_ context.Context, req optionRequest) (reply sdk.SetSessionConfigOptionResponse, err error) {
	t, err := a.thread(req.SessionID)
	if err != nil {
		return reply, err
	}
	switch value := req.Value.(type) {
	case string:
		err = t.session.Select(req.ConfigID, value)
	case bool:
		err = t.setSwitch(req.ConfigID, value)
	default:
		err = rpcError(codeInvalidParams, "The value of the option %q must be a string or a boolean.", req.ConfigID)
	}
	if err == nil {
		reply.ConfigOptions = t.announceSettings().options
	}
	return reply, err
}

// setSwitch selects the choice that stands for on or for off.
func (t *thread) setSwitch(id string, on bool) error {
	selectors := t.session.Selectors()
	i := slices.IndexFunc(selectors, func(s session.Selector) bool { return s.ID == id && s.Switch })
	switch {
	case i < 0:
		return t.session.Select(id, strconv.FormatBool(on))
	case on:
		return t.session.Select(id, selectors[i].Choices[1].Value)
	}
	return t.session.Select(id, selectors[i].Choices[0].Value)
}

func (a *agent) setMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	t, err := a.thread(req.SessionId)
	if err == nil {
		err = t.session.Select(session.SelectMode, string(req.ModeId))
	}
	if err == nil {
		t.announceSettings()
	}
	return sdk.SetSessionModeResponse{}, err
}
