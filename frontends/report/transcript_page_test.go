package report

import (
	"slices"
	"strings"
	"testing"
)

func TestASharedPageFormatsAnswersButNotPrompts(t *testing.T) {
	const text = "|a|\n|-|\n|**b**|\n\n<script>c</script> ![d](d.png)"
	transcript := Transcript{Entries: []*Entry{{Kind: Prompt, Text: text}, {Kind: Tool, Diff: "@@ -1 +1 @@\n-<old>\n+new\n"}, {Kind: Answer, Text: text}}}
	var page strings.Builder
	if err := transcript.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	doc := parsePage(t, page.String())
	doc.has(t, text, "-<old>\n+new", "<script>c</script> image: d (d.png)")
	var found []string
	for _, n := range doc.elements {
		if slices.Contains([]string{"del", "ins", "table", "strong", "script", "img"}, n.Data) {
			found = append(found, n.Data)
		}
	}
	if want := []string{"del", "ins", "table", "strong"}; !slices.Equal(found, want) {
		t.Errorf("the page has %v, want %v", found, want)
	}
}
