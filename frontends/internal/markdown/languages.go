package markdown

import (
	"path"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// languages are those of chroma's lexers that are used. It is the common ones alone,
// because a lexer cannot be interrupted within a token, and one with a faulty rule would loop.
const languages = `bash c c++ c# clojure cmake console css dart docker elixir erlang fish go graphql groovy
	haskell hcl html ini java javascript json jsx julia kotlin lua makefile nginx nix objective-c ocaml perl php
	powershell protobuf python r ruby rust scala scss sql swift terraform toml typescript xml yaml zig`

// lexersByName holds them by alias, extension and file name. Chroma's own
// search takes milliseconds for a name that it does not know.
var lexersByName = sync.OnceValue(func() map[string]chroma.Lexer {
	byName := map[string]chroma.Lexer{}
	for language := range strings.FieldsSeq(languages) {
		lexer := lexers.Get(language)
		for _, pattern := range lexer.Config().Filenames {
			if name := strings.ToLower(strings.TrimPrefix(pattern, "*.")); byName[name] == nil {
				byName[name] = lexer
			}
		}
		for _, alias := range lexer.Config().Aliases {
			byName[alias] = lexer
		}
	}
	return byName
})

// lexerFor gives the lexer for the name of a language or of a file, or nil.
func lexerFor(name string) chroma.Lexer {
	if name == "" {
		return nil
	}
	if lexer := lexersByName()[path.Base(strings.ToLower(name))]; lexer != nil {
		return lexer
	}
	return lexerFor(strings.TrimPrefix(path.Ext(name), "."))
}

// languageOf gives the name in a fence's info, such as "go" in "go title=x" or "go:main.go".
func languageOf(info string) string {
	const maxName = 100
	info = info[:min(len(info), maxName)]
	return strings.ToLower(info[:strings.IndexAny(info+" ", " \t,:{")])
}
