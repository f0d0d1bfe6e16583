package tools_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestFuncHoldsCallsToItsArgumentType(t *testing.T) {
	type arguments struct {
		Path  string `json:"path"`
		Limit int    `json:"limit,omitempty"`
	}
	tool := tools.Func(tools.Spec{Toolset: "mine", Name: "show"}, func(_ context.Context, in arguments) (string, error) {
		return fmt.Sprint(in.Path, " ", in.Limit), nil
	})
	if schema := string(tool.Spec().Parameters); !strings.Contains(schema, `"required":["path"]`) {
		t.Errorf("the parameters are %s", schema)
	}
	const ofModel, ofTask, refused = "call_1", "", ""
	for _, c := range []struct{ id, args, want string }{
		{ofModel, `{"path": "a", "limit": 2}`, "a 2"},
		{ofModel, `{"limit": 2}`, refused},
		{ofModel, `{"path": 1}`, refused},
		{ofModel, `{"path": "a", "Path": "b"}`, refused},
		{ofTask, `{"path": "a", "Path": "b", "other": 1}`, "a 0"},
	} {
		result, err := tool.Run(t.Context(), nil, tools.Call{ID: c.id, Args: []byte(c.args)})
		if result.Text != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s gave %q and %v, want %q", c.args, result.Text, err, c.want)
		}
	}
}
