package session

import "fmt"

const fastOff, fastOn = "off", "on"

func (h *Home) checkFast(opts Options) error {
	settings, err := h.config.LoadFor(opts.Dir)
	if err != nil {
		return err
	}
	return h.resources.Router(settings, opts.Effects()).CheckFast()
}

func (s *Session) offerFast(now situation) (value string, _ []Choice) {
	value = fastOff
	// The default model can change under a session that chose none.
	if now.opts.Fast && s.home.checkFast(now.opts) == nil {
		value = fastOn
	}
	return value, []Choice{
		{fastOff, "Fast off", "The usual speed and price"},
		{fastOn, "Fast on", "Ask for the provider's faster tier, which costs more"},
	}
}

func (s *Session) refuseMissingFast(value string) (none map[string]string, _ error) {
	if value == fastOn {
		if err := s.home.checkFast(s.current()); err != nil {
			return nil, fmt.Errorf("fast cannot be on: %w", err)
		}
	}
	return none, nil
}

// endFastIfLost switches fast off with a change of model, unless both the old and the new one have a faster tier.
func (s *Session) endFastIfLost(model string) (changes map[string]string, _ error) {
	old := s.current()
	next := old
	next.Provider, next.Model = s.opts.Provider, s.opts.Model
	applyModel(&next, model)
	if old.Fast && (s.home.checkFast(old) != nil || s.home.checkFast(next) != nil) {
		changes = map[string]string{SelectFast: fastOff}
	}
	return changes, nil
}
