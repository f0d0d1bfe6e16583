package markdown

import (
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
)

const (
	// maxLexed is the most that a lexer sees at once.
	maxLexed = 16 << 10
	// Lexers backtrack, so they work on credit: lexerCredit at most, and
	// creditPerByte for what they read. Real code takes far less.
	lexerCredit   = 2 * time.Second
	creditPerByte = 50 * time.Microsecond
)

// A highlighter colours the code of one text. Once its lexers have overdrawn their credit, code is plain.
type highlighter struct{ debt time.Duration }

// lines gives the lines of a code block.
func (h *highlighter) lines(info, code string) [][]span {
	language, code := languageOf(info), printable(code)
	if language == "diff" || language == "patch" {
		return h.diff(nil, code)
	}
	return splitLines(h.spans(lexerFor(language), code))
}

func (h *highlighter) spans(lexer chroma.Lexer, code string) (spans []span) {
	for code != "" {
		end := len(code)
		if end > maxLexed {
			end = breakBefore(code, maxLexed)
			if blank := strings.LastIndex(code[maxLexed/2:end], "\n\n"); blank >= 0 {
				end = maxLexed/2 + blank + 2
			}
		}
		tokens, ok := h.lex(lexer, code[:end])
		if !ok {
			tokens = []chroma.Token{{Type: chroma.Text, Value: code[:end]}}
		}
		for _, token := range tokens {
			spans = append(spans, span{text: token.Value, style: styleOf(token.Type)})
		}
		code = code[end:]
	}
	return spans
}

// lex gives tokens that add up to exactly the code, or reports that it could not.
func (h *highlighter) lex(lexer chroma.Lexer, code string) (tokens []chroma.Token, ok bool) {
	if lexer == nil || h.debt > lexerCredit {
		return nil, false
	}
	defer func() {
		if recover() != nil { // chroma's way to report a fault in a lexer's rules
			ok = false
		}
	}()
	_, _ = lexer.Tokenise(nil, "") // its first use compiles it, which is not the fault of the code
	last := time.Now()
	all, err := lexer.Tokenise(nil, code)
	if err != nil {
		return nil, false
	}
	for token := range all {
		now := time.Now()
		token.Value = token.Value[:min(len(token.Value), len(code))] // some lexers add a newline
		h.debt = max(0, h.debt+now.Sub(last)-time.Duration(len(token.Value))*creditPerByte)
		if !strings.HasPrefix(code, token.Value) {
			break
		}
		tokens, code, last = append(tokens, token), code[len(token.Value):], now
		if code == "" || h.debt > lexerCredit {
			break
		}
	}
	return tokens, code == ""
}

// canRestart reports whether code keeps its colours if a lexer starts afresh between two parts of it.
func (h *highlighter) canRestart(info, before, after string) bool {
	// Most lexers know a long string or comment only once it is closed.
	if strings.Count(before, "`")%2 == 1 || strings.Count(before, `"""`)%2 == 1 || strings.LastIndex(before, "/*") > strings.LastIndex(before, "*/") {
		return false
	}
	whole, rest := h.lines(info, before+after), h.lines(info, after)
	return slices.EqualFunc(whole[len(whole)-len(rest):], rest, func(a, b []span) bool { return paint(a) == paint(b) })
}

func styleOf(token chroma.TokenType) style {
	switch {
	case token == chroma.KeywordType, token == chroma.KeywordConstant, token == chroma.NameAttribute,
		token.InSubCategory(chroma.NameBuiltin), token.InSubCategory(chroma.LiteralNumber):
		return constant
	case token.InCategory(chroma.Keyword), token == chroma.OperatorWord, token == chroma.CommentPreproc:
		return keyword
	case token.InSubCategory(chroma.LiteralString), token == chroma.CommentPreprocFile:
		return quoted
	case token.InCategory(chroma.Comment), token == chroma.GenericPrompt:
		return comment
	case token.InSubCategory(chroma.NameFunction), token == chroma.NameClass, token == chroma.NameTag, token == chroma.NameDecorator:
		return function
	}
	return plain
}
