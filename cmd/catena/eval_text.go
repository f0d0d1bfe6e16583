package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/frontends/chat"
)

func printEval(out io.Writer, report eval.Report) error {
	rows := [][]string{{"CHAIN", "MODEL", "SCORE", "95% INTERVAL", "CASES", "FAILED", "TOKENS", "COST", "TIME/CASE"}}
	for _, v := range report.Variants {
		rows = append(rows, []string{
			v.Chain, v.Model, fmt.Sprintf("%.1f%%", 100*v.Score), fmt.Sprintf("%.1f%% to %.1f%%", 100*v.Low, 100*v.High),
			strconv.Itoa(v.Cases), strconv.Itoa(v.Failed), strconv.Itoa(v.Tokens), v.USD.String(), timePerCase(v).String(),
		})
	}
	if err := cli.PrintTable(out, rows); err != nil {
		return err
	}
	var b strings.Builder
	for i, comparison := range report.Comparisons {
		if i == 0 {
			fmt.Fprintf(&b, "\nAgainst %s:\n", variantName(report.Variants[0]))
		}
		fmt.Fprintf(&b, "  %s: %s\n", variantName(report.Variants[i+1]), describeComparison(comparison))
	}
	for i, result := range report.Results {
		writeMisses(&b, variantName(report.Variants[i]), result.Cases)
	}
	_, err := io.WriteString(out, chat.Printable(b.String()))
	return err
}

func timePerCase(v eval.Summary) time.Duration {
	each := v.Took / time.Duration(v.Cases)
	if each < time.Second {
		return each.Round(time.Millisecond)
	}
	return each.Round(time.Second / 10)
}

func variantName(v eval.Summary) string {
	if v.Model == "" {
		return v.Chain
	}
	return v.Chain + " with " + v.Model
}

func describeComparison(c eval.Comparison) string {
	verdict := "The difference may be noise."
	if c.IsGain() {
		verdict = "It is better, by more than noise."
	} else if c.IsLoss() {
		verdict = "It is worse, by more than noise."
	}
	return fmt.Sprintf("won %d, lost %d, %+.1f points (%+.1f to %+.1f). %s", c.Better, c.Worse, 100*c.Difference, 100*c.Low, 100*c.High, verdict)
}

// writeMisses shows a variant's worst few cases, those that failed first.
func writeMisses(b *strings.Builder, name string, cases []eval.Case) {
	const most = 3
	misses := slices.DeleteFunc(slices.Clone(cases), func(c eval.Case) bool { return c.Score == 1 })
	if len(misses) == 0 {
		return
	}
	rank := func(c eval.Case) float64 {
		if c.Failed() {
			return -1
		}
		return c.Score
	}
	slices.SortStableFunc(misses, func(a, b eval.Case) int { return cmp.Compare(rank(a), rank(b)) })
	fmt.Fprintf(b, "\n%s missed %d of %d:\n", name, len(misses), len(cases))
	for _, c := range misses[:min(most, len(misses))] {
		fmt.Fprintf(b, "  row %d, run %s: %s\n", c.Row.Number, c.Run, describeMiss(c))
	}
	if len(misses) > most {
		fmt.Fprintf(b, "  and %d more\n", len(misses)-most)
	}
}

func describeMiss(c eval.Case) string {
	switch {
	case c.Failed():
		return "failed: " + oneLine(c.Error)
	case c.Note != "":
		return oneLine(c.Note)
	}
	return fmt.Sprintf("scored %.2g for %s", c.Score, oneLine(chains.Text(c.Output)))
}

// oneLine keeps both ends of a long text, since a traceback says most at its end.
func oneLine(text string) string {
	const half = 80
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) <= 2*half {
		return string(letters)
	}
	return string(letters[:half]) + " … " + string(letters[len(letters)-half:])
}

// evalRemarks says what the scores do not. With brief, the misses have not been shown.
func evalRemarks(report eval.Report, paid llm.Usage, brief bool) string {
	var replies, cached, resumed int
	var refused []string
	var missed, failed *eval.Case
	for _, result := range report.Results {
		for _, c := range result.Cases {
			replies, cached, refused = replies+c.Replies, cached+c.Cached, append(refused, c.Refused...)
			if c.Resumed {
				resumed++
			}
			if c.Score < 1 {
				missed = cmp.Or(missed, &c)
			}
			if c.Failed() {
				failed = cmp.Or(failed, &c)
			}
		}
	}
	var b strings.Builder
	if !brief {
		b.WriteByte('\n')
	}
	fmt.Fprintf(&b, "Paid this time: %d tokens, cost %s. Replies from the cache: %d of %d.\n", paid.Tokens(), paid.Cost(), cached, replies)
	if resumed > 0 {
		fmt.Fprintf(&b, "Cases taken over from an eval that had stopped: %d.\n", resumed)
	}
	if len(refused) > 0 {
		fmt.Fprintf(&b, "warning: calls or questions refused, with nobody to ask: %d. The first: %s\n", len(refused), oneLine(refused[0]))
		b.WriteString("--auto or --policy lets commands run. Files are edited only in a case's own folder, which \"files\" or --verify gives it.\n")
	}
	if brief && failed != nil {
		fmt.Fprintf(&b, "Row %d %s\n", failed.Row.Number, describeMiss(*failed))
	}
	if c := cmp.Or(failed, missed); c != nil {
		fmt.Fprintf(&b, "To see a case: catena runs show %s\nTo keep it as a test: catena runs export %[1]s --test\n", c.Run)
	}
	return b.String()
}
