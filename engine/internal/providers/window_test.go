package providers

import (
	"fmt"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestTheCatalogueGivesOnlyAWindowThatNobodyElseDid(t *testing.T) {
	for _, c := range []struct {
		kind, model         string
		reported, set, want int
	}{
		{openaiType, "gpt-5.6-sol", 0, 0, 922_000},
		{openaiType, "gpt-5.6-sol", 8192, 0, 8192},
		{openaiType, "gpt-5.6-sol", 0, 9000, 9000},
		{"deepseek", "deepseek-v4-pro", 0, 0, 1_000_000},
		{openaiType, "deepseek-v4-pro", 0, 0, defaultWindow},
		{"llama.cpp", "gpt-5.6-sol", 0, 0, defaultWindow},
		{ollamaType, "gpt-5.6-sol", 0, 0, defaultWindow},
	} {
		f := newFake(t, c.kind, says("ok"))
		f.models[0].name, f.models[0].window = c.model, c.reported
		f.opts.DefaultModel, f.opts.Contexts = c.model, map[string]int{c.model: c.set}
		equal(t, fmt.Sprint(c), f.ask(llm.Request{}).Window, c.want)

		listed, _ := f.pool.Router(f.opts).Models(t.Context())
		equal(t, fmt.Sprint(c, " as listed"), listed[0].Window, c.want)
	}
}
