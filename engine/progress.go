package engine

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// longestCycle is how many rounds a call is remembered. One from further back may have left the model's window.
const longestCycle = 8

// progress tells the rounds of calls that get somewhere from those that do not.
//
// A round is stale if each of its calls was lately made with the same result, with no new change
// since. So a test may give the same result after each new edit, but an edit that is made and
// undone again and again is not new. A round that waits for something is never stale.
type progress struct {
	seen    map[[sha256.Size]byte]sighting // by call and result
	round   int
	changes int // the new ones so far
	stale   int // rounds in a row

	advanced bool // in the round under way
}

type sighting struct{ round, changes int }

func (p *progress) noteCall(call llm.Function, res CallResult, changes, waiting bool) {
	key := digestOf(call, res)
	last, known := p.seen[key]
	if changes && !known {
		p.changes++
	}
	p.advanced = p.advanced || waiting || !known || last.changes < p.changes
	if p.seen == nil {
		p.seen = map[[sha256.Size]byte]sighting{}
	}
	p.seen[key] = sighting{p.round, p.changes}
}

func (p *progress) endRound() {
	p.stale++
	if p.advanced {
		p.stale = 0
	}
	p.advanced = false
	p.round++
	maps.DeleteFunc(p.seen, func(_ [sha256.Size]byte, s sighting) bool { return p.round-s.round > longestCycle })
}

func digestOf(call llm.Function, res CallResult) [sha256.Size]byte {
	hash := sha256.New()
	if ran, isCommand := res.Command(); isCommand { // its text also has the time that it took
		res.Text = fmt.Sprint(ran.ExitCode, ran.Job, ran.Stdout, ran.Stderr)
	}
	_, _ = fmt.Fprintf(hash, "%q %q %s %s", call.Name, call.Arguments, res.Outcome, res.Text)
	for _, image := range res.Images {
		_, _ = fmt.Fprintf(hash, "%s", image.Data)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// waits recognises polling: a command that sleeps, a job that still runs, a
// tool for waiting, or a service's short answer that its work is under way.
func waits(spec tools.Spec, res CallResult) bool {
	const shortAnswer = 2 << 10
	if ran, isCommand := res.Command(); isCommand {
		return ran.Running || hasWord(ran.Command, "sleep", "wait")
	}
	if res.Outcome != Done || schemas.CanonicalToolset(spec.Toolset) == schemas.FilesToolset || isOwnTool(tools.Call{Toolset: spec.Toolset, Tool: spec.Name}) {
		return false
	}
	return hasWord(spec.Name, "sleep", "wait") || len(res.Text) <= shortAnswer && hasWord(res.Text, "pending", "queued", "running", "waiting", "progress", "processing")
}

func hasWord(text string, words ...string) bool {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(all, func(word string) bool { return slices.Contains(words, word) })
}
