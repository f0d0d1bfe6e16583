package engine

import "testing"

func TestAStoredValueHasNoHTMLEscapes(t *testing.T) {
	got, err := Value{Data: map[string]any{"a": "<b> & c"}}.MarshalJSON()
	if want := `{"json":{"a":"<b> & c"}}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
