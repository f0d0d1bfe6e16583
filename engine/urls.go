package engine

import (
	"iter"
	"regexp"
	"strings"

	"github.com/catena/catena/chains"
)

var urlInText = regexp.MustCompile("(?i)https?://[^\\s<>\"`\\\\]+")

// urlsIn yields the URLs in the texts of a JSON value. Punctuation after a URL may
// be its own or the sentence's, so each comes with and without it.
func urlsIn(value any) iter.Seq[string] {
	return func(yield func(string) bool) { yieldURLs(value, yield) }
}

func yieldURLs(value any, yield func(string) bool) bool {
	if object, ok := asObject(value); ok {
		for _, item := range object {
			if !yieldURLs(item, yield) {
				return false
			}
		}
	}
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			if !yieldURLs(item, yield) {
				return false
			}
		}
	case string:
		return yieldURLsOfText(v, yield)
	}
	return true
}

func yieldURLsOfText(text string, yield func(string) bool) bool {
	const longest, mostPunctuation = 8 << 10, 6
	if !strings.Contains(text, "://") {
		return true
	}
	for _, found := range urlInText.FindAllString(strings.ReplaceAll(text, "](", "] ("), -1) {
		if len(found) > longest {
			continue
		}
		found = strings.Clone(found) // the text may be large
		for range mostPunctuation {
			if !yield(sentForm(found)) || strings.Contains(found, "&amp;") && !yield(sentForm(strings.ReplaceAll(found, "&amp;", "&"))) {
				return false
			}
			if !strings.ContainsRune(".,;:!?)]}*_'|", rune(found[len(found)-1])) {
				break
			}
			found = found[:len(found)-1]
		}
	}
	return true
}

// sentForm drops what makes no difference to a server's log: the fragment, and a slash at the end.
func sentForm(url string) string {
	url, _, _ = strings.Cut(strings.TrimSpace(url), "#")
	return strings.TrimSuffix(url, "/")
}

func hostOf(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest[:strings.IndexAny(rest+"/", "/?")]
}

// decoded gives a text as the JSON that it holds, if that may hide a URL behind escapes.
func decoded(text string) any {
	if strings.Contains(text, `\`) && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		if value, err := chains.DecodeJSON([]byte(text)); err == nil {
			return value
		}
	}
	return text
}
