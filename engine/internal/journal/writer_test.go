package journal

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/engine"
)

func TestEachSettingIsStoredUnderItsOwnDigest(t *testing.T) {
	j, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	w := j.Writer("s")
	for _, notes := range []string{"", "a", "a", "b", "a"} {
		var setting, stored engine.Setting
		setting.ProjectNotes = notes
		digest, err := w.Blob(setting)
		if err != nil || w.Commit() != nil {
			t.Fatal("not stored", err)
		}
		if data, err := j.Blob(digest); err != nil || json.Unmarshal(data, &stored) != nil || stored.ProjectNotes != notes {
			t.Errorf("the notes %q came back as %s, %v", notes, data, err)
		}
	}
}
