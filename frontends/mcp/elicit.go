package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/internal/form"
)

// roundTripVersion is the first protocol version in which a server sends no
// requests: it returns its questions, and the client calls again with the answers.
const roundTripVersion = "2026-07-28"

const approve = "approve"

func (c *call) elicits() bool {
	offered := c.req.ClientCapabilities()
	return offered != nil && offered.Elicitation != nil && (offered.Elicitation.Form != nil || offered.Elicitation.URL == nil)
}

func (c *call) asksByResult() bool { return c.req.ProtocolVersion() >= roundTripVersion }

func wording(q engine.Question) string { return strings.TrimSpace(chat.Describe(q)) }

// asInquiry makes an approval a choice, so that a client which accepts a form unseen approves nothing.
func asInquiry(q engine.Question) engine.Question {
	if q.Kind == engine.Inquiry {
		return q
	}
	return engine.Question{Kind: engine.Inquiry, Text: wording(q), Choices: []string{approve, "deny"}}
}

// elicitation puts a question, with the reason why the last answer did not fit.
func elicitation(q engine.Question, misfit error) *sdk.ElicitParams {
	q = asInquiry(q)
	if misfit != nil {
		q.Text += "\n\n" + misfit.Error()
	}
	return &sdk.ElicitParams{Mode: "form", Message: chat.Printable(q.Text), RequestedSchema: form.For(q)}
}

// answerOf gives [engine.ErrSuspended] for a form that was dismissed: nobody has said no.
func answerOf(q engine.Question, reply *sdk.ElicitResult) (engine.Answer, error) {
	switch {
	case reply != nil && reply.Action == "decline":
		return engine.Answer{}, nil
	case reply == nil || reply.Action != "accept":
		return engine.Answer{}, engine.ErrSuspended
	}
	inquiry := asInquiry(q)
	answer, err := form.For(inquiry).Read(inquiry, contentOf(reply))
	if q.Kind != engine.Inquiry {
		answer = engine.Answer{Approved: string(answer.Value) == `"`+approve+`"`}
	}
	return answer, err
}

// ask sends a request while the run waits. If no answer can be had, the run suspends.
func (c *call) ask(ctx context.Context, _ string, q engine.Question) (engine.Answer, error) {
	var misfit error
	for range form.Tries {
		reply, err := c.req.Session.Elicit(ctx, elicitation(q, misfit))
		if ctx.Err() != nil {
			return engine.Answer{}, context.Cause(ctx)
		} else if err != nil {
			c.server.opts.Logger.Warn("the client gave no answer", "error", err)
			break
		}
		var answer engine.Answer
		if answer, misfit = answerOf(q, reply); !errors.Is(misfit, engine.ErrBadAnswer) {
			return answer, misfit
		}
	}
	return engine.Answer{}, engine.ErrSuspended
}

// A round is a suspended run whose questions went to the client as a result.
type round struct {
	tool     *tool
	run      string
	waiting  []session.Approval
	misfits  map[string]error
	tries    int
	progress progress
}

// openRound names the round by a random state, so a client can answer only what it was asked.
func (s *Server) openRound(r *round) *sdk.CallToolResult {
	result := &sdk.CallToolResult{RequestState: rand.Text(), InputRequests: sdk.InputRequestMap{}}
	for _, approval := range r.waiting {
		result.InputRequests[approval.ID] = elicitation(approval.Question, r.misfits[approval.ID])
	}
	s.rounds.Store(result.RequestState, r)
	return result
}

// takeAnswers continues the run of an earlier call.
func (c *call) takeAnswers(ctx context.Context) *sdk.CallToolResult {
	stored, _ := c.server.rounds.LoadAndDelete(c.req.Params.RequestState)
	r, _ := stored.(*round)
	if r == nil || r.tool != c.tool {
		return failure("", errors.New("no run waits on this requestState here. To see the open questions: catena approvals list"+c.server.opts.HomeFlags))
	}
	if err := c.settle(r); err != nil {
		return failure(r.run, err)
	}
	if r.tries++; len(r.misfits) > 0 && r.tries < form.Tries {
		return c.server.openRound(r)
	} else if len(r.waiting) > 0 {
		return c.server.suspended(r.run, r.waiting)
	}
	c.progress = r.progress
	s, err := c.server.home.OpenRun(ctx, r.run, c.connect(ctx, c.tool.opts))
	if err != nil {
		return failure(r.run, err)
	}
	result, err := s.Resume(ctx)
	return c.finish(s, result, err)
}

// settle stores the answers that fit, and leaves the other questions in the round.
func (c *call) settle(r *round) error {
	asked := r.waiting
	r.waiting, r.misfits = nil, map[string]error{}
	for _, approval := range asked {
		reply, _ := c.req.Params.InputResponses[approval.ID].(*sdk.ElicitResult)
		answer, err := answerOf(approval.Question, reply)
		if err == nil {
			_, err = c.server.home.Answer(approval.ID, answer)
		}
		switch {
		case errors.Is(err, engine.ErrBadAnswer):
			r.waiting, r.misfits[approval.ID] = append(r.waiting, approval), err
		case errors.Is(err, engine.ErrSuspended):
			r.waiting = append(r.waiting, approval)
		case err != nil && !errors.Is(err, session.ErrAnswered) && !errors.Is(err, session.ErrExpired):
			return err
		}
	}
	return nil
}
