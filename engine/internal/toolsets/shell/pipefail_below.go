package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// handDownPipefail has Bash, with pipefail set, run the scripts and recipes of
// the line that follows it. The option travels in BASH_ENV: an exported
// SHELLOPTS would also hand one script's "set -eu" to every script under it.
//
// catena_start runs a program that is given by its path, since a "#!/bin/sh"
// in it would pass by the function sh.
const handDownPipefail = `if [ -z "$BASH" ]; then
	echo 'bash is needed to see a failure in the pipes of a script' >&2
	exit 127
fi
catena_options=$(mktemp) || exit 126
trap 'rm -f "$catena_options"' EXIT
printf 'set -o pipefail\n[ ! -r %q ] || . %q\n' "$BASH_ENV" "$BASH_ENV" >"$catena_options"
export BASH_ENV="$catena_options" MAKEFLAGS="$MAKEFLAGS SHELL=bash" npm_config_script_shell="$BASH"
set -o pipefail
sh() { bash "$@"; }
dash() { bash "$@"; }
export -f sh dash
catena_start() {
	local first shebang='^#!.*[/ ](da)?sh( +(-[a-z]+))?[[:space:]]*$'
	[ ! -r "$1" ] || read -r -n 200 first <"$1"
	if [[ $first =~ $shebang ]]; then
		bash ${BASH_REMATCH[3]} "$@"
	elif [[ $1 = */sh || $1 = */dash ]]; then
		bash "${@:2}"
	else
		"$@"
	fi
}
`

// withPipefailBelow rewrites a line so that a pipeline fails if any part of it
// does, also in the shell scripts, make recipes and npm scripts that it runs.
func withPipefailBelow(line string) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return "", fmt.Errorf("the line's programs cannot be found: %w", err)
	}
	start := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "catena_start"}}}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && holdsSlash(call.Args[0]) {
			call.Args = slices.Insert(call.Args, 0, start)
		}
		return true
	})
	var rewritten strings.Builder
	err = syntax.NewPrinter().Print(&rewritten, file)
	return handDownPipefail + rewritten.String(), err
}

func holdsSlash(word *syntax.Word) bool {
	quoted, _ := quotedText(word)
	return strings.Contains(word.Lit(), "/") || strings.Contains(quoted, "/")
}
