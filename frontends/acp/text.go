package acp

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/catena/catena/frontends/internal/escape"
	"github.com/catena/catena/internal/backticks"
)

// visible spells out the characters that could hide or reorder text: controls
// other than line ends and tabs, and direction marks.
func visible(text string) string {
	if !strings.ContainsFunc(text, escape.Deceptive) {
		return text
	}
	return escape.Text(strings.ReplaceAll(text, "\r\n", "\n"), escape.Deceptive, func(r rune) string {
		if r <= unicode.MaxASCII {
			return fmt.Sprintf(`\x%02x`, r)
		}
		return escape.Spell(r)
	})
}

// oneLine is for titles. A line end gets a mark that a typed `\n` cannot be taken for.
func oneLine(text string) string { return strings.ReplaceAll(visible(text), "\n", " ↵ ") }

// escapeMarkdown keeps a line from being read as Markdown. It escapes no more
// than it must, because some editors show the backslashes.
func escapeMarkdown(line string) string {
	var b strings.Builder
	lastSemicolon := strings.LastIndexByte(line, ';')
	for i := range len(line) {
		var markup bool
		switch line[i] {
		case '*', '`', '[', '<', '~':
			markup = true
		case '_':
			markup = !wordByte(line, i-1) || !wordByte(line, i+1)
		case '\\':
			markup = !wordByte(line, i+1)
		case '&':
			markup = i < lastSemicolon
		case '-': // Zed sets two as a dash
			markup = i == 0 || line[i-1] == '-'
		case '.': // and three as an ellipsis
			markup = strings.HasSuffix(line[:i], "..")
		case '#', '>', '+', '=', '|':
			markup = i == 0
		}
		if markup {
			b.WriteByte('\\')
		}
		b.WriteByte(line[i])
	}
	return b.String()
}

func wordByte(text string, i int) bool {
	if i < 0 || i >= len(text) || text[i] > unicode.MaxASCII {
		return false
	}
	return unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i]))
}

// fenced gives text as a code block that nothing in it can close.
func fenced(language, text string) string {
	fence := backticks.Fence(text)
	return fence + language + "\n" + strings.TrimSuffix(visible(text), "\n") + "\n" + fence
}

// prose gives an error or a notice as Markdown. One with indented lines, such
// as a diagnostic with a caret, keeps its layout.
func prose(text string) string {
	text = visible(strings.TrimSpace(text))
	if strings.Contains(text, "\n ") || strings.Contains(text, "\n\t") {
		return fenced("", text)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escapeAroundCode(line)
	}
	return strings.Join(lines, "\n\n")
}

// escapeAroundCode lets the `commands` that a message names stay code.
func escapeAroundCode(line string) string {
	spans := strings.Split(line, "`")
	if len(spans)%2 == 0 || strings.Contains(line, "``") {
		return escapeMarkdown(line)
	}
	for i := 0; i < len(spans); i += 2 {
		spans[i] = escapeMarkdown(spans[i])
	}
	return strings.Join(spans, "`")
}

// quoted sets Catena's own remarks apart from the model's answer.
func quoted(markdown string) string { return "> " + strings.ReplaceAll(markdown, "\n", "\n> ") }

// styling matches what is safe to leave to a terminal: colours, and redrawing the current line.
var styling = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:]*[mK]|\r`) })

func withoutColour(output string) string {
	if !strings.ContainsAny(output, "\x1b\r") {
		return output
	}
	return styling().ReplaceAllStringFunc(strings.ReplaceAll(output, "\r\n", "\n"), func(match string) string {
		if match == "\r" {
			return "\n"
		}
		return ""
	})
}

// forTerminal keeps a command's colours and spells out its other escape sequences.
func forTerminal(output string) string {
	var b strings.Builder
	start := 0
	if strings.ContainsAny(output, "\x1b\r") {
		for _, match := range styling().FindAllStringIndex(output, -1) {
			b.WriteString(visible(output[start:match[0]]))
			b.WriteString(output[match[0]:match[1]])
			start = match[1]
		}
	}
	b.WriteString(visible(output[start:]))
	return strings.ReplaceAll(b.String(), "\n", "\r\n")
}

// cutUnfinishedEscape splits off a colour sequence that the next piece of output will complete.
func cutUnfinishedEscape(output string) (whole, unfinished string) {
	const longestColour = 48
	i := strings.LastIndexByte(output, '\x1b')
	if i < 0 || len(output)-i > longestColour || strings.Trim(output[i+1:], "[0123456789;:") != "" {
		return output, ""
	}
	return output[:i], output[i:]
}
