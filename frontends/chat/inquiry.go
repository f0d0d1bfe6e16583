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
)

// inquire asks a chain's own question until the answer fits. The end of input declines it.
func (c *Console) inquire(ctx context.Context, q engine.Question) (engine.Answer, error) {
	for {
		line, err := c.person.answer(ctx, "Answer: ")
		if errors.Is(err, io.EOF) {
			return engine.Answer{}, nil
		} else if err != nil {
			return engine.Answer{}, err
		}
		answer, err := q.Read(line)
		if !errors.Is(err, engine.ErrBadAnswer) {
			return answer, err
		}
		c.person.screen().line(yellow, "T"+strings.TrimPrefix(Printable(err.Error()), "t"))
	}
}

func describeInquiry(q engine.Question) []styledLine {
	lines := []styledLine{{bold, "?"}}
	for i, line := range splitLines(exact(strings.ReplaceAll(q.Text, "\r\n", "\n"))) {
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
	var schema bytes.Buffer
	if json.Compact(&schema, q.Schema) == nil {
		lines = append(lines, styledLine{dim, "  The answer must fit " + PrintableLine(schema.String())})
	}
	return lines
}
