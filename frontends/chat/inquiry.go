package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// inquire asks a chain's own question until the answer fits. The end of input declines it.
func (c *Console) inquire(ctx context.Context, q engine.Question) (engine.Answer, error) {
	if isForm(q) {
		return c.fillIn(ctx, q)
	}
	prompt := "Answer: "
	// A chain's own question needs one of its choices; a model can read anything.
	isPlan, fromModel := q.Plan != "" && c.opts.Mode != Script, c.view.isAskingModel()
	if isPlan {
		prompt = "Answer, or say what to change: "
	} else if fromModel && len(q.Choices) > 0 {
		prompt = "Answer, by number or in your own words: "
	}
	for {
		line, err := c.person.answer(ctx, query{prompt: prompt, takesText: true})
		if errors.Is(err, io.EOF) {
			return engine.Answer{}, nil
		} else if err != nil {
			return engine.Answer{}, err
		}
		answer, err := q.Read(line)
		if !errors.Is(err, engine.ErrBadAnswer) {
			return answer, err
		}
		switch _, notNumber := strconv.Atoi(strings.TrimSpace(line)); {
		case isPlan && len(strings.Fields(line)) > 1:
			c.followUp = line
			return q.Read(session.DiscussPlan)
		case fromModel && notNumber != nil && strings.TrimSpace(line) != "":
			return engine.Answer{By: engine.ByPerson, Reason: "Instead of choosing, they wrote: " + line}, nil
		}
		c.sayMisfit(err)
	}
}

func describeInquiry(q engine.Question) sheet {
	title, rest, _ := strings.Cut(strings.ReplaceAll(q.Text, "\r\n", "\n"), "\n")
	s := sheet{title: Exact(title), plan: Exact(strings.ReplaceAll(q.Plan, "\r\n", "\n"))}
	s.add(plain, "  ", rest)
	// Where a choice is a number, a position would be mistaken for it.
	numeric := slices.ContainsFunc(q.Choices, func(choice string) bool { _, err := strconv.Atoi(choice); return err == nil })
	for i, text := range q.Choices {
		c := choice{label: PrintableLine(text), word: strconv.Itoa(i + 1), legend: fmt.Sprintf("%d)", i+1)}
		if numeric {
			c.word, c.legend = text, unnumbered
		}
		s.choices = append(s.choices, c)
	}
	var schema bytes.Buffer
	if !isForm(q) && json.Compact(&schema, q.Schema) == nil {
		s.notes = []string{"The answer must fit " + PrintableLine(schema.String())}
	}
	return s
}

// unnumbered is the legend of a choice that no position stands for.
const unnumbered = "-"
