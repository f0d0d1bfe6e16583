package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
)

type setPriceCommand struct {
	input, output, cacheRead, cacheWrite float64
	unset                                bool
}

func newModelSetPriceCommand() *cobra.Command {
	var c setPriceCommand
	cmd := &cobra.Command{
		Use:   "set-price NAME --input USD --output USD",
		Short: "Set a model's price",
		Long: `Set the price of a model, given by its name or as provider/model, in US dollars
for a million tokens. It applies to later replies whose provider states no cost.`,
		Example: `  catena model set-price acme/large --input 3 --output 15 --cache-read 0.30
  catena model set-price acme/large --unset`,
		Args: cobra.ExactArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Float64Var(&c.input, "input", 0, "the `USD` for tokens sent")
	flags.Float64Var(&c.output, "output", 0, "the `USD` for tokens written, thinking included")
	flags.Float64Var(&c.cacheRead, "cache-read", 0, "the `USD` for tokens read from the provider's cache, if not --input")
	flags.Float64Var(&c.cacheWrite, "cache-write", 0, "the `USD` for tokens written to that cache, if not --input")
	flags.BoolVar(&c.unset, "unset", false, "remove the price, so that the catalogue's applies again")
	return cmd
}

func (c *setPriceCommand) run(cmd *cobra.Command, args []string) error {
	model, given := strings.TrimSpace(args[0]), cmd.Flags().Changed
	price := llm.Price{Input: c.input, Output: c.output}
	if given("cache-read") {
		price.CacheRead = &c.cacheRead
	}
	if given("cache-write") {
		price.CacheWrite = &c.cacheWrite
	}
	switch {
	case c.unset && price != llm.Price{}:
		return cli.Usagef("give either a price or --unset")
	case c.unset:
		return cli.UpdateConfig(func(cfg *config.Config) error {
			if _, isSet := cfg.Prices[model]; !isSet {
				return config.Refusef("no price is set for %q", model)
			}
			delete(cfg.Prices, model)
			return nil
		})
	case !given("input") || !given("output"):
		return cli.Usagef("give both prices, in dollars for a million tokens: catena model set-price %s --input 3 --output 15", model)
	}
	return cli.UpdateConfig(func(cfg *config.Config) error { return cfg.SetPrice(model, price) })
}
