package tune

import (
	"crypto/sha256"
	"fmt"
	"index/suffixarray"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

// minRows leaves six for the final test. With fewer, even a win on each is within the noise.
const minRows = 18

const (
	searchBatches = 4
	studyRows     = 24
)

// A split gives each row one use.
type split struct {
	// heldOut is for the final test alone.
	heldOut []eval.Row
	// search scores the candidates, a batch at a time. A batch is never among the examples that it is shown.
	search [][]eval.Row
	// study is run for its failures and successes, and is never scored, since a teacher may copy from it.
	study []eval.Row
	// taught are the rows that may be examples: all that are not held out. The search's
	// come last, so that a choice of the first few is mostly the same for every batch.
	taught []eval.Row
	// known counts the rows that were left out as the chain's own examples.
	known int
}

// splitRows takes what [withoutTwins] gives. It orders the rows by a hash of the seed and the input,
// so the order of the file does not matter.
func splitRows(rows []eval.Row, seed uint64, isKnown func(eval.Row) bool) (s split, _ error) {
	byHash := map[string]eval.Row{}
	for _, row := range rows {
		hash := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", seed, eval.Folded(row.Input), row.Files))
		if isKnown(row) {
			s.known++
		} else {
			byHash[string(hash[:])] = row
		}
	}
	var usable []eval.Row
	for _, hash := range slices.Sorted(maps.Keys(byHash)) {
		usable = append(usable, byHash[hash])
	}
	n := len(usable)
	if n < minRows {
		return s, fmt.Errorf("%w: %d have different inputs that the chain does not hold as examples, and it takes %d to show any gain. Add rows; 100 or more are best", ErrFewRows, n, minRows)
	}
	held := max(min(n/3, 60), min(n/5, 300))
	s.heldOut, s.taught = usable[:held], usable[held:]
	s.study = s.taught[:min(studyRows, len(s.taught)/3)]
	searched := min(len(s.taught)-len(s.study), max(64, min(n/10, 200)))
	search := s.taught[len(s.taught)-searched:]
	for i := range searchBatches {
		s.search = append(s.search, search[i*searched/searchBatches:(i+1)*searched/searchBatches])
	}
	return s, nil
}

// withoutTwins keeps the first of rows that differ only in what a model would not notice: in fields
// that the chain never shows it, such as an id, or with the same answer in a sentence's punctuation.
// So none is an example for its twin, and no interval counts one piece of evidence twice.
func withoutTwins(v eval.Variant, rows []eval.Row) (kept []eval.Row) {
	template := v.Graph.InputTemplate()
	vars, _ := v.Graph.ReadVars(v.Vars) // a case will meet the error
	unpunctuated := strings.NewReplacer(".", " ", ",", " ", "!", " ", "?", " ", "…", " ", "。", " ", "！", " ", "？", " ")
	seen := map[string]bool{}
	for _, row := range rows {
		question := chains.Text(row.Input)
		if text, err := template.Render(&chains.Scope{Input: row.Input, Previous: row.Input, HasPrevious: true, Vars: vars}); template != nil && err == nil {
			question = text
		}
		keys := []string{fmt.Sprintf("%q %q", eval.Folded(question), row.Files)}
		if row.Expected != nil {
			keys = append(keys, fmt.Sprintf("%q %q %q", eval.Folded(unpunctuated.Replace(question)), row.Files, eval.Folded(row.Expected)))
		}
		if !slices.ContainsFunc(keys, func(key string) bool { return seen[key] }) {
			kept = append(kept, row)
		}
		for _, key := range keys {
			seen[key] = true
		}
	}
	return kept
}

// knownTo tells the rows that a chain may already show a model as examples: those that it lists, as a tuned one does, and those in its variables.
func knownTo(graph *chains.Graph, vars map[string]string) func(eval.Row) bool {
	var around []string // texts that may have a row's input inside them
	for _, task := range graph.ModelTasks() {
		if task.Examples == nil {
			continue
		}
		if task.Examples.Expr != nil {
			around = slices.AppendSeq(around, maps.Values(vars))
		}
		for _, example := range task.Examples.Listed {
			if task.Prompt != nil || task != graph.Tasks[0] {
				around = append(around, example.Input)
			}
		}
	}
	// Words alone are compared, since CSV and JSON each quote a text in their own way.
	inside := suffixarray.New([]byte(wordsOf(strings.Join(around, "\n"))))
	isListed := eval.ListedIn(graph)
	return func(row eval.Row) bool {
		words := wordsOf(chains.Text(row.Input))
		return isListed(row) || strings.TrimSpace(words) != "" && len(inside.Lookup([]byte(words), 1)) > 0
	}
}

// wordsOf gives a text's words, each with a space on both sides.
func wordsOf(text string) string {
	text = strings.ReplaceAll(strings.ToLower(text), `\n`, " ")
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return " " + strings.Join(words, " ") + " "
}
