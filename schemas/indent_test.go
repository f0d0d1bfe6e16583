package schemas

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestIndentJSONAgreesWithTheLibraryUntilItIsDeep(t *testing.T) {
	const shallow = `{"a":[1,{},[],{"b\"[":"x\\","c":"{,}: []"}],"":null}`
	var want bytes.Buffer
	if err := json.Indent(&want, []byte(shallow), "", "  "); err != nil || IndentJSON(shallow) != want.String() {
		t.Errorf("got %s, want %s (%v)", IndentJSON(shallow), &want, err)
	}
	deep := strings.Repeat("[1,", 1000) + "1" + strings.Repeat("]", 1000)
	got := IndentJSON(deep)
	if strings.Join(strings.Fields(got), "") != deep || len(got) > 3*len(deep) {
		t.Errorf("%d bytes became %d: %.200s", len(deep), len(got), got)
	}
}
