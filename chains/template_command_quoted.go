package chains

import (
	"regexp"
	"strings"
	"sync"

	"github.com/catena/catena/chains/internal/shellline"
)

// quotedWord matches what shellQuote gives.
var quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'(?:\\''[^']*')*`) })

// findQuotedEarlier notes the texts that another task's shellquote may have
// made. Where a value comes from decides, since any text can look quoted.
func (r *renderer) findQuotedEarlier() {
	for _, path := range r.source.quotedReads {
		var value any = r.variables
		for _, name := range path {
			value, _ = lookUp(value, name)
		}
		r.noteQuoted(value)
	}
}

func (r *renderer) noteQuoted(value any) {
	switch v := value.(type) {
	case string:
		if r.quotedEarlier == nil {
			r.quotedEarlier = map[string]bool{}
		}
		r.quotedEarlier[strings.TrimSpace(v)] = strings.Contains(v, "'")
	case []any:
		for _, item := range v {
			r.noteQuoted(item)
		}
	case map[string]any:
		for _, item := range v {
			r.noteQuoted(item)
		}
	}
}

// alreadyQuoted takes a text from shellquote apart into its words.
func alreadyQuoted(text string) shellText {
	if len(text) > shellline.MaxBytes || strings.Trim(quotedWord().ReplaceAllString(text, ""), " \t\n") != "" {
		return shellText{text, []shellline.Word{{End: len(text), Quoting: shellline.PartlyQuoted}}}
	}
	result := shellText{text: text}
	for _, at := range quotedWord().FindAllStringIndex(text, -1) {
		value := strings.ReplaceAll(text[at[0]+1:at[1]-1], `'\''`, "'")
		result.words = append(result.words, shellline.Word{Start: at[0], End: at[1], Quoting: shellline.ShellQuoted, Unquoted: value})
	}
	return result
}
