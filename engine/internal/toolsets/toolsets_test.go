package toolsets_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/internal/toolsets/basic"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/internal/toolsets/web"
	"github.com/catena/catena/engine/tools"
)

func TestSpecsSuitASmallWindow(t *testing.T) {
	hidden := []string{"echo", "print", "read_file_range", "count_stats", "stat_file", "sed", "check_paths"}
	size := 0
	for _, tool := range slices.Concat(files.Tools(), shell.Tools(), web.Tools(), basic.Tools()) {
		spec := tool.Spec()
		wire := fmt.Sprintf(`{"type":"function","function":{"name":"%s_%s","description":%q,"parameters":%s}}`,
			spec.Toolset, spec.Name, spec.Description, spec.Parameters)
		if !json.Valid([]byte(wire)) {
			t.Errorf("%s has an invalid schema", spec.Name)
		}
		if !slices.Contains(hidden, spec.Name) {
			size += len(wire) + 1
		}
	}
	if t.Logf("%d bytes", size); size > 3600 {
		t.Errorf("the agent's tools take %d bytes of every request", size)
	}
}

func TestOnlyHarmlessToolsAreReadOnly(t *testing.T) {
	var changing []string
	for _, tool := range slices.Concat(files.Tools(), shell.Tools(), web.Tools(), basic.Tools()) {
		if spec := tool.Spec(); !spec.ReadOnly {
			changing = append(changing, spec.Name)
		}
	}
	if got := strings.Join(changing, " "); got != "write_file edit_file sed apply_patch local_shell web_post web_put web_patch web_delete" {
		t.Errorf("not read-only: %s", got)
	}
}

func TestEchoAndPrintReturnTheirArgument(t *testing.T) {
	for i, c := range [][2]string{{`{"input":{"n":1.50}}`, `{"n":1.50}`}, {`{"message":"{{hi}}\n","extra":1}`, "{{hi}}\n"}} {
		if got, err := basic.Tools()[i].Run(t.Context(), &tools.Env{}, tools.Call{Args: []byte(c[0])}); err != nil || got.Text != c[1] {
			t.Errorf("%s: got %q, %v", c[0], got.Text, err)
		}
	}
}
