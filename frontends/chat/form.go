package chat

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/frontends/internal/form"
)

// isForm reports whether a question is asked a field at a time. A chain's own takes one line, which scripts rely on.
func isForm(q engine.Question) bool { return q.Live && form.For(q).Parts() != nil }

// fillIn asks for each field in turn. The end of input declines the whole.
func (c *Console) fillIn(ctx context.Context, q engine.Question) (engine.Answer, error) {
	blank := form.For(q)
	c.person.remark(dim, "  Ctrl-D declines.")
	for {
		content := map[string]json.RawMessage{}
		for _, part := range blank.Parts() {
			value, err := c.askPart(ctx, part)
			if errors.Is(err, io.EOF) {
				return engine.Answer{}, nil
			} else if err != nil {
				return engine.Answer{}, err
			}
			if value != nil {
				content[part.Name] = value
			}
		}
		answer, err := blank.Read(q, content)
		if err == nil {
			return answer, nil
		}
		c.sayMisfit(err)
	}
}

func (c *Console) askPart(ctx context.Context, part form.Part) (json.RawMessage, error) {
	field := describeInquiry(part.Question)
	field.continues = true
	c.person.present(field)
	prompt := "  Answer"
	if part.Several {
		prompt += ", with commas between several"
	}
	if part.Default != "" {
		prompt += " [" + PrintableLine(part.Default) + "]"
	} else if !part.Required {
		prompt += " (Enter skips)"
	}
	for {
		line, err := c.person.answer(ctx, query{prompt: prompt + ": ", takesText: true})
		if err != nil {
			return nil, err
		}
		value, err := part.Value(line)
		if err == nil {
			return value, nil
		}
		c.sayMisfit(err)
	}
}

func (c *Console) sayMisfit(err error) {
	text := Printable(err.Error())
	if rest, found := strings.CutPrefix(text, "t"); found {
		text = "T" + rest
	}
	c.person.remark(yellow, text)
}
