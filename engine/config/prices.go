package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// maxPrice is in dollars for a million tokens.
const maxPrice = 1_000_000

// Prices holds prices by a model's name or "provider/model".
type Prices map[string]llm.Price

// UnmarshalJSON passes over comments.
func (p *Prices) UnmarshalJSON(data []byte) error {
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		return err
	}
	*p = Prices{}
	for model, entry := range entries {
		if strings.HasPrefix(model, "//") {
			continue
		}
		var price llm.Price
		if err := json.Unmarshal(entry, &price); err != nil {
			return err
		}
		(*p)[model] = price
	}
	return nil
}

// SetPrice sets a model's price. The error for an invalid one is a [Refusal].
func (c *Config) SetPrice(model string, price llm.Price) error {
	if err := checkPrice(model, price); err != nil {
		return Refusal{err}
	}
	if c.Prices == nil {
		c.Prices = Prices{}
	}
	c.Prices[model] = price
	return nil
}

func checkPrice(model string, price llm.Price) error {
	if model == "" {
		return errors.New("a price needs a model's name")
	}
	for _, dollars := range []*float64{&price.Input, &price.Output, price.CacheRead, price.CacheWrite} {
		if dollars == nil {
			continue
		}
		if inRange := *dollars >= 0 && *dollars <= maxPrice; !inRange {
			return fmt.Errorf("a price of %q must be from 0 to %d dollars for a million tokens", model, maxPrice)
		}
	}
	return nil
}
