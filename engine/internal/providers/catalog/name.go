package catalog

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A name is a model's, free of the ways in which gateways and clouds spell it.
// For "us.anthropic.claude-sonnet-4-5-20250929-v1:0" the fields hold:
type name struct {
	dated   string   // claude-sonnet-4-5-20250929
	undated string   // claude-sonnet-4-5
	words   []string // claude, sonnet
	version []int    // 4, 5
}

var (
	// wrapping matches Bedrock's "us.anthropic." and "-v1:0".
	wrapping = lazyPattern(`^([a-z-]+\.)?(anthropic|openai)\.|-v\d:\d$|-v1$`)
	release  = lazyPattern(`-(\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d|\d{3,4}|latest)$`)
	// numbered matches a part of a version: "5", "v4", and the "o3" and "4o" that are words too.
	numbered = lazyPattern(`^(?:v|(o))?(\d\d?)(o)?$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func parseName(id string) name {
	bare := strings.ToLower(id)
	bare = bare[strings.LastIndex(bare, "/")+1:]
	bare = wrapping().ReplaceAllString(bare, "")
	if strings.HasPrefix(bare, "chat-latest") { // as OpenAI itself names ChatGPT's model
		bare = "gpt-" + bare
	}
	parts := strings.FieldsFunc(bare, func(r rune) bool { return strings.ContainsRune("-._@:", r) })
	n := name{dated: strings.Join(parts, "-")}
	n.undated = release().ReplaceAllString(n.dated, "")
	for part := range strings.SplitSeq(n.undated, "-") {
		match := numbered().FindStringSubmatch(part)
		if match == nil {
			n.words = append(n.words, part)
			continue
		}
		if letter := match[1] + match[3]; letter != "" {
			n.words = append(n.words, letter)
		}
		number, _ := strconv.Atoi(match[2]) // one or two digits
		n.version = append(n.version, number)
	}
	return n
}

// family is the name's first word, such as "gpt".
func (n name) family() string {
	if len(n.words) == 0 {
		return ""
	}
	return n.words[0]
}
