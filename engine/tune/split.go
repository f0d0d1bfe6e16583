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

// A split gives each row one use. Of rows with equal inputs only the first has any, so that
// none is an example for its twin, and no interval counts one piece of evidence twice.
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
	// repeats and known count the rows that were left out: as twins, and as the chain's own examples.
	repeats, known int
}

// splitRows orders the rows by a hash of the seed and the input, so the order of the file does not matter.
func splitRows(rows []eval.Row, seed uint64, isKnown func(eval.Row) bool) (s split, _ error) {
	byHash := map[string]eval.Row{}
	for _, row := range rows {
		hash := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", seed, folded(row.Input), row.Files))
		switch _, seen := byHash[string(hash[:])]; {
		case seen:
			s.repeats++
		case isKnown(row):
			s.known++
		default:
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

// folded is a value's text without regard to case and spacing.
func folded(value any) string {
	return strings.Join(strings.Fields(strings.ToLower(chains.Text(value))), " ")
}

// knownTo tells the rows that a chain may already show a model as examples: those that it lists, as a tuned one does, and those in its variables.
func knownTo(graph *chains.Graph, vars map[string]string) func(eval.Row) bool {
	tasks, questions := graph.ModelTasks(), map[string]bool{}
	var around []string // texts that may have a row's input inside them
	for _, task := range tasks {
		if task.Examples == nil {
			continue
		}
		if task.Examples.Expr != nil {
			around = slices.AppendSeq(around, maps.Values(vars))
		}
		for _, example := range task.Examples.Listed {
			questions[folded(example.Input)] = true
			if task.Prompt != nil || task != graph.Tasks[0] {
				around = append(around, example.Input)
			}
		}
	}
	// Words alone are compared, since CSV and JSON each quote a text in their own way.
	inside := suffixarray.New([]byte(wordsOf(strings.Join(around, "\n"))))
	return func(row eval.Row) bool {
		words := wordsOf(chains.Text(row.Input))
		if questions[folded(row.Input)] || strings.TrimSpace(words) != "" && len(inside.Lookup([]byte(words), 1)) > 0 {
			return true
		}
		return slices.ContainsFunc(tasks, func(task *chains.Task) bool {
			if task.Examples == nil {
				return false
			}
			question, err := task.Prompt.Render(&chains.Scope{Input: row.Input})
			return err == nil && questions[folded(question)]
		})
	}
}

// wordsOf gives a text's words, each with a space on both sides.
func wordsOf(text string) string {
	text = strings.ReplaceAll(strings.ToLower(text), `\n`, " ")
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return " " + strings.Join(words, " ") + " "
}
