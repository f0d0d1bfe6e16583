package session

import "fmt"

func (h *Home) checkFast(opts Options) error {
	settings, err := h.config.LoadFor(opts.Dir)
	if err != nil {
		return err
	}
	return h.router(settings, opts).CheckFast()
}

func (s *Session) fastSelector(opts Options) Selector {
	selector := Selector{ID: SelectFast, Name: "Fast", Value: "off", Switch: true, Choices: []Choice{
		{"off", "Fast off", "The usual speed and price"}, {"on", "Fast on", "Ask for the provider's faster tier, which costs more"},
	}}
	// The default model can change under a session that chose none.
	if opts.Fast && s.home.checkFast(opts) == nil {
		selector.Value = "on"
	}
	return selector
}

// withFast refuses a faster tier that does not exist, and adds to a change of
// model the end of one that the new model lacks.
func (s *Session) withFast(id, value string) (changes map[string]string, _ error) {
	opts := s.current()
	changes = map[string]string{id: value}
	switch {
	case id == SelectFast && value == "on":
		if err := s.home.checkFast(opts); err != nil {
			return nil, fmt.Errorf("%w: fast cannot be on: %w", ErrBadChoice, err)
		}
	case id == SelectModel && opts.Fast:
		shownOn := s.home.checkFast(opts) == nil
		if opts.Provider, opts.Model = "", value; value == byDefault {
			opts.Provider, opts.Model = s.opts.Provider, s.opts.Model
		}
		if !shownOn || s.home.checkFast(opts) != nil {
			changes[SelectFast] = "off"
		}
	}
	return changes, nil
}
