package chains

import (
	"os"
	"strings"
	"testing"
)

func TestChainsInTheReferenceAreSound(t *testing.T) {
	page, err := os.ReadFile("../docs/chains.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(page), "```json")[1:]
	if len(blocks) == 0 {
		t.Fatal("the page has no chain")
	}
	for _, block := range blocks {
		text, _, _ := strings.Cut(block, "```")
		mustCompile(t, text)
	}
}
