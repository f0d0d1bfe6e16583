package shell

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

const defaultTimeout = 10 * time.Minute

// A command is a call's arguments, understood and within its limits.
type command struct {
	line       string   // as it is shown and judged
	script     string   // as a shell runs it
	words      []string // a program and its arguments, if no shell is involved
	dir        string
	stdin      string
	timeout    time.Duration // 0 for a background command with no limit
	room       int
	background bool
	terminal   tools.Terminal // nil to start the process here
	// escapeBytes lets a task take an output that is not UTF-8, with those bytes spelt out.
	escapeBytes bool
	// outside asks to leave the sandbox. explain is set once the command is confined to it.
	outside bool
	explain func(output string) string
}

func parseCommand(env *tools.Env, call tools.Call) (*command, error) {
	args, limits := toolkit.ReadArgs(call), toolkit.ReadLimits(call)
	c := &command{line: args.NonEmpty("command"), room: limits.Room()}
	cwd := args.String("cwd")
	if c.timeout, c.background = parseTimeout(args), args.Bool("background"); !c.background {
		c.timeout = cmp.Or(c.timeout, defaultTimeout)
	}
	c.addArguments(args)
	c.script = c.line
	c.escapeBytes = args.Bool("escape_bytes")
	// A model that was once offered the argument may go on giving it.
	if env.Sandboxed || bytes.Contains(call.Args, []byte(`"`+outsideArgument+`"`)) {
		c.outside = args.Bool(outsideArgument) && env.Sandboxed
	}
	if below := args.Bool("pipefail_below"); below || args.Bool("pipefail") {
		c.addPipefail(args, toolkit.FromTask(call), below)
	}
	if c.stdin = args.String("stdin"); c.stdin == "" && !c.background {
		c.terminal = env.Workspace.Terminal // which has no input
	}
	if strings.TrimSpace(c.line) == "" || strings.ContainsRune(c.line, 0) {
		args.Failf("the command is blank or holds a NUL character")
	}
	if err := cmp.Or(args.Err(), limits.Err(), toolkit.CheckProject(env)); err != nil {
		return nil, err
	}
	var err error
	if c.dir, err = toolkit.Locate(env, env.Dir, cwd); err != nil {
		return nil, fmt.Errorf("cwd %w", err)
	}
	if info, err := os.Stat(c.dir); !env.NoDisk && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("cwd %s is not a folder", c.dir)
	}
	return c, c.checkLimits(limits, env.Root)
}

func parseTimeout(args *toolkit.Args) time.Duration {
	text := strings.TrimSpace(args.String("timeout"))
	if text == "" {
		return 0
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < 0 {
		args.Failf(`argument "timeout" must be a number of seconds or a duration such as "90s" or "5m"`)
	}
	return timeout
}

func (c *command) addArguments(args *toolkit.Args) {
	list, text, err := readArguments(args.Raw("args"))
	if args.Bool("shell") && err == nil {
		if rest := cmp.Or(text, strings.Join(list, " ")); rest != "" {
			c.line += " " + rest
		}
		return
	}
	if text != "" {
		list, err = splitWords(text)
	}
	if err != nil {
		args.Failf(`argument "args": %w`, err)
	}
	if len(list) > 0 {
		c.words = append([]string{c.line}, list...)
		c.line = quoteWords(c.words)
	}
}

// readArguments takes an array, a string that holds an array, or any other text.
func readArguments(raw json.RawMessage) (list []string, text string, err error) {
	text, scalar := toolkit.Scalar(raw)
	if scalar {
		raw = json.RawMessage(text)
	}
	var items []json.RawMessage
	errShape := errors.New("it must be an array of strings")
	if json.Unmarshal(raw, &items) != nil {
		if scalar {
			return nil, text, nil
		}
		return nil, "", errShape
	}
	for _, item := range items {
		word, ok := toolkit.Scalar(item)
		if !ok {
			return nil, "", errShape
		}
		list = append(list, word)
	}
	return list, "", nil
}

// splitWords splits at blanks and honours quotes. It expands nothing, and a
// backslash escapes only a blank or a quote, so that Windows paths survive.
func splitWords(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && quote != '\'' && i+1 < len(text) && strings.IndexByte(` "'`, text[i+1]) >= 0:
			i++
			word.WriteByte(text[i])
		case quote != 0 && b == quote:
			quote = 0
		case quote == 0 && (b == '"' || b == '\''):
			quote = b
		case quote == 0 && strings.IndexByte(" \t\r\n", b) >= 0:
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		default:
			word.WriteByte(b)
		}
		started = true
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c quote is not closed", quote)
	}
	if started {
		words = append(words, word.String())
	}
	return words, nil
}

// quoteWords returns a line that any POSIX shell reads as exactly these words.
func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		special := strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,/:@%", r)
		})
		if word == "" || special || word[0] == '=' || i == 0 && (strings.Contains(word, "=") || syntax.IsKeyword(word)) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}
