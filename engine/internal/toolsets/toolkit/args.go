// Package toolkit holds what the built-in toolsets share: reading a call's
// arguments and limits, resolving paths, and sizing results.
package toolkit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine/tools"
)

// Args reads a call's arguments by their exact names. It keeps the first
// mistake for [Args.Err], and takes the names asked for as the known ones.
type Args struct {
	values   map[string]json.RawMessage
	known    []string
	fromTask bool
	err      error
}

// ReadArgs starts reading a call's arguments.
func ReadArgs(call tools.Call) *Args {
	a := &Args{fromTask: FromTask(call)}
	if len(call.Args) > 0 && json.Unmarshal(call.Args, &a.values) != nil {
		a.Failf("the arguments must be a JSON object")
	}
	return a
}

// FromTask reports whether a chain's task made the call, rather than a model.
func FromTask(call tools.Call) bool { return call.ID == "" }

// FromUsersTask is [FromTask] for a task that no model wrote. Only such a call may see what is kept from models.
func FromUsersTask(call tools.Call) bool { return FromTask(call) && !call.InWorkflow }

// Raw returns an argument's JSON, or nil if it is absent.
func (a *Args) Raw(name string) json.RawMessage {
	a.known = append(a.known, name)
	if raw := a.values[name]; string(raw) != "null" {
		return raw
	}
	return nil
}

// String returns a string argument, or the text of a number or boolean.
func (a *Args) String(name string) string {
	text, ok := Scalar(a.Raw(name))
	if !ok {
		a.Failf("argument %q must be a string", name)
	}
	return text
}

// Required is [Args.String] for an argument that must be given, though it may be empty.
func (a *Args) Required(name string) string {
	if raw := a.values[name]; raw == nil || string(raw) == "null" {
		a.Failf("missing required argument %q", name)
	}
	return a.String(name)
}

// NonEmpty is [Args.Required] for an argument that must hold something.
func (a *Args) NonEmpty(name string) string {
	text := a.Required(name)
	if text == "" {
		a.Failf("argument %q must not be empty", name)
	}
	return text
}

// Int returns a whole number, or 0 if it is absent.
func (a *Args) Int(name string) int {
	text, ok := Scalar(a.Raw(name))
	n, err := strconv.ParseInt(text, 10, 32)
	if !ok || text != "" && err != nil {
		a.Failf("argument %q must be a whole number below 2147483648", name)
	}
	return int(n)
}

// Bool returns a boolean, or false if it is absent.
func (a *Args) Bool(name string) bool {
	text, ok := Scalar(a.Raw(name))
	text = strings.ToLower(text)
	if !ok || text != "" && text != "true" && text != "false" {
		a.Failf("argument %q must be true or false", name)
	}
	return text == "true"
}

// Failf records a mistake, unless there is one already.
func (a *Args) Failf(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// Err returns the first mistake. An argument that nothing asked for is one,
// except from a task, whose input object is mixed into its arguments.
func (a *Args) Err() error {
	if a.fromTask {
		return a.err
	}
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if !slices.Contains(a.known, name) {
			return fmt.Errorf("unknown argument %q (the arguments are: %s)", name, strings.Join(a.known, ", "))
		}
	}
	return a.err
}

// Scalar returns the text of a JSON string, number or boolean, and "" for no value.
func Scalar(raw json.RawMessage) (text string, ok bool) {
	if len(raw) == 0 {
		return "", true
	}
	switch raw[0] {
	case '{', '[':
		return "", false
	case '"', 'n':
		err := json.Unmarshal(raw, &text)
		return text, err == nil
	}
	return string(raw), true
}
