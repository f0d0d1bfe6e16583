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
		line, err := c.person.answer(ctx, prompt)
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

func describeInquiry(q engine.Question) []styledLine {
	lines := []styledLine{{bold, "?"}}
	for i, line := range splitLines(Exact(strings.ReplaceAll(q.Text, "\r\n", "\n"))) {
		if i == 0 {
			lines[0].text += " " + line
		} else {
			lines = append(lines, styledLine{plain, "  " + line})
		}
	}
	// Where a choice is a number, a position would be mistaken for it.
	numeric := slices.ContainsFunc(q.Choices, func(choice string) bool { _, err := strconv.Atoi(choice); return err == nil })
	for i, choice := range q.Choices {
		mark := fmt.Sprintf("%d)", i+1)
		if numeric {
			mark = "-"
		}
		lines = append(lines, styledLine{cyan, "  " + mark + " " + PrintableLine(choice)})
	}
	for _, line := range splitLines(Exact(q.Plan)) {
		lines = append(lines, styledLine{plain, "  │ " + line})
	}
	var schema bytes.Buffer
	if !isForm(q) && json.Compact(&schema, q.Schema) == nil {
		lines = append(lines, styledLine{dim, "  The answer must fit " + PrintableLine(schema.String())})
	}
	return lines
}
