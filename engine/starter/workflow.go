package starter

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/schemas"
)

// WriteWorkflow keeps a chain that a model wrote, where [WriteChain] would write one.
// Unlike that, it never takes the place of a built-in chain.
func WriteWorkflow(home config.Folder, dir, name string, chain json.RawMessage) (File, error) {
	isBuiltin, err := checkNewName(home, dir, name)
	switch {
	case err != nil:
		return File{}, err
	case isBuiltin:
		return File{}, config.Refusef("%q is a built-in chain: pick another name", name)
	case strings.HasPrefix(name, "hitl-policy-"):
		return File{}, config.Refusef("%q is named like a policy: pick another name", name)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(chain, &fields); err != nil {
		return File{}, err
	}
	for key := range fields {
		if strings.EqualFold(key, "id") {
			delete(fields, key)
		}
	}
	rest, err := plainjson.Marshal(fields)
	if err != nil {
		return File{}, err
	}
	// The name needs no escapes, and a chain has at least its tasks.
	file := File{filepath.Join(home.ChainDir(dir), name+".json"), schemas.IndentJSON(`{"id":"`+name+`",`+string(rest[1:])) + "\n"}
	return file, errors.Join(home.Create(), file.create())
}
