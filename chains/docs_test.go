package chains

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/schemas"
)

// A block is a whole chain if it is an object with "tasks". One that does not
// parse counts if it starts like an object and has the word.
func isWholeChain(block string) bool {
	if doc, _ := schemas.Parse("block", []byte(block)); doc != nil {
		return slices.Contains(doc.Keys(""), "tasks")
	}
	return strings.HasPrefix(strings.TrimSpace(block), "{") && strings.Contains(block, `"tasks"`)
}

func TestEveryChainInTheDocsHasNoFinding(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*/*.md")
	fence := regexp.MustCompile("(?ms)^ *```jsonc?\r?\n(.*?)^ *```")
	installed := Options{Toolsets: []string{"words"}} // by the example of embedding
	checked := 0
	for _, path := range append(pages, "../docs/changelog.md", "../README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, block := range fence.FindAllStringSubmatch(string(page), -1) {
			if !isWholeChain(block[1]) {
				continue
			}
			checked++
			if _, found := Compile(Source{fmt.Sprintf("%s, block %d", path, i+1), block[1]}, installed); len(found) > 0 {
				t.Error(found)
			}
		}
	}
	if checked < 5 {
		t.Errorf("only %d chains were found", checked)
	}
}
