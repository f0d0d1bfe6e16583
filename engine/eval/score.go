package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/session"
)

// A scorer holds a spec's expressions, of which any may be nil.
type scorer struct{ given, expect, score *chains.Formula }

func newScorer(spec Spec) (s scorer, err error) {
	if spec.Expect+spec.Score+spec.Judge+spec.Verify == "" {
		return s, errors.New("nothing says what is right: give --expect, --score, --judge or --verify, as in --expect row.label")
	}
	if s.given, err = compileFormula("given", spec.Given); err != nil {
		return s, fmt.Errorf("--given: %w", err)
	}
	if s.expect, err = compileFormula("expect", spec.Expect); err != nil {
		return s, fmt.Errorf("--expect: %w", err)
	}
	if s.score, err = compileFormula("score", spec.Score); err != nil {
		return s, fmt.Errorf("--score: %w", err)
	}
	if s.score != nil && s.expect == nil && s.score.Reads("expected") {
		return s, errors.New("--score reads expected, which needs --expect")
	}
	return s, nil
}

func (s scorer) prepare(rows []Row) ([]Row, error) {
	if err := s.checkColumns(rows); err != nil {
		return nil, err
	}
	rows = slices.Clone(rows)
	for i := range rows {
		if err := s.fill(&rows[i]); err != nil {
			return nil, fmt.Errorf("row %d: %w", rows[i].Number, err)
		}
	}
	if err := s.checkExpected(rows); err != nil {
		return nil, err
	}
	return rows, markTwins(rows)
}

func (s scorer) fill(row *Row) (err error) {
	names := map[string]any{"row": row.Fields}
	switch row.Input = row.Fields["input"]; {
	case s.given != nil:
		if row.Input, err = s.given.Eval(names); err != nil {
			return fmt.Errorf("--given: %w", err)
		}
		if row.Input == nil {
			return errors.New("--given gives null, which is no input")
		}
	case row.Input == nil && row.Files != nil:
		row.Input = ""
	case row.Input == nil:
		return fmt.Errorf(`it has no "input": say what the chain gets, as in --given row.COLUMN. Its columns are %s`,
			strings.Join(slices.Sorted(maps.Keys(row.Fields)), ", "))
	}
	if s.expect == nil {
		return nil
	}
	if row.Expected, err = s.expect.Eval(names); err != nil {
		return fmt.Errorf("--expect: %w", err)
	}
	if row.Expected == nil {
		return errors.New("--expect gives null: fill the row in, or delete it")
	}
	return nil
}

// A mark is one scorer's view of a case.
type mark struct {
	score float64
	note  string
}

// and gives the lower score, with the words of both.
func (m mark) and(other mark) mark {
	return mark{min(m.score, other.score), strings.TrimSpace(m.note + "\n" + other.note)}
}

func (r *Runner) score(ctx context.Context, c Case, result session.Result, dir string) (mark, error) {
	output, secrets := result.Output, result.Secrets()
	total, row := mark{score: 1}, c.Row
	if r.scorer.expect != nil && r.scorer.score == nil && r.judge == nil {
		// The note is made from the redacted output, in which a secret cannot be cut in two.
		if len(differences("output", row.Expected, Align(row.Expected, output))) > 0 {
			total = mark{0, strings.Join(differences("output", row.Expected, Align(row.Expected, c.Output)), "\n")}
		}
	}
	if r.scorer.score != nil {
		if text, isText := output.(string); isText {
			output = strings.TrimSpace(text) // as in a match: a model often ends with a line break
		}
		value, err := r.scorer.score.Eval(map[string]any{"output": output, "expected": row.Expected, "row": row.Fields})
		if err != nil {
			return mark{}, fmt.Errorf("--score: %w\nThe output was %s, in run %s", secrets.Error(err), brief(c.Output), c.Run)
		}
		score, ok := asScore(value)
		if !ok {
			return mark{}, fmt.Errorf("--score must give true, false or a number from 0 to 1, and gave %s in run %s", secrets.Text(brief(value)), c.Run)
		}
		total = total.and(mark{score: score})
	}
	if r.spec.Verify != "" {
		verified, err := r.verifyCase(ctx, dir, row.Files, secrets)
		if err != nil {
			return mark{}, err
		}
		total = total.and(verified)
	}
	if r.judge != nil {
		judged, err := r.askJudge(ctx, c)
		if err != nil {
			return mark{}, fmt.Errorf("--judge: %w", err)
		}
		total = total.and(judged)
	}
	return total, nil
}

func asScore(value any) (score float64, ok bool) {
	switch value {
	case true:
		return 1, true
	case false:
		return 0, true
	}
	if _, isText := value.(string); isText {
		return 0, false
	}
	score, err := strconv.ParseFloat(chains.Text(value), 64)
	return score, err == nil && score >= 0 && score <= 1
}
