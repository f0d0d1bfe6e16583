package tools_test

import (
	"context"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestAFunctionGetsAndGivesValuesUnchanged(t *testing.T) {
	type record struct {
		ID    uint64  `json:"id"`
		Any   any     `json:"any"`
		Owner *string `json:"owner"`
	}
	tool := tools.Func(tools.Spec{Name: "same"}, func(_ context.Context, in record) (record, error) { return in, nil })
	const args = `{"id":12345678901234567890,"any":[9007199254740993,"<&>"],"owner":null}`
	if got, err := tool.Run(t.Context(), &tools.Env{}, tools.Call{ID: "c", Args: []byte(args)}); err != nil || got.Text != args {
		t.Errorf("got %s, %v", got.Text, err)
	}
}
