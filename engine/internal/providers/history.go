package providers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// pairCalls returns a history that every provider accepts, and the ids in it.
// Each call has an id of its own and is followed by one result. System
// messages, empty replies and results that answer nothing are left out.
func pairCalls(history []*llm.Message) ([]*llm.Message, map[string]bool) {
	out := make([]*llm.Message, 0, len(history))
	ids := map[string]bool{}
	var results []*llm.Message
	for i, m := range history {
		switch {
		case m.Role == llm.System, m.Role == llm.ToolRole:
		case len(m.CallTools) > 0:
			results = results[:0]
			for _, later := range history[i+1:] {
				if later.Role == llm.Assistant {
					break
				}
				if later.Role == llm.ToolRole {
					results = append(results, later)
				}
			}
			out = appendAnswered(out, m, results, ids)
		case m.Role != llm.Assistant || m.Content != "":
			out = append(out, m)
		}
	}
	return out, ids
}

func appendAnswered(out []*llm.Message, m *llm.Message, results []*llm.Message, ids map[string]bool) []*llm.Message {
	at := len(out)
	out = append(out, m)
	for i, call := range m.CallTools {
		var result *llm.Message
		if found := slices.IndexFunc(results, func(r *llm.Message) bool { return r.ToolCallID == call.ID }); found >= 0 {
			result = results[found]
			results = slices.Delete(results, found, found+1)
		} else {
			result = llm.InterruptedResult(call)
		}
		id := call.ID
		for n := len(ids); id == "" || ids[id]; n++ { // depends only on what came before, so it is the same next time
			id = fmt.Sprintf("call_r%d", n)
		}
		ids[id] = true
		if id != call.ID {
			renamed, answer := *out[at], *result
			renamed.CallTools = slices.Clone(renamed.CallTools)
			renamed.CallTools[i].ID, answer.ToolCallID = id, id
			out[at], result = &renamed, &answer
		}
		out = append(out, result)
	}
	return out
}

// mergeNeighbours joins each run of user or assistant messages, in place, for
// the chat templates that insist on turns.
func mergeNeighbours(messages []*llm.Message) []*llm.Message {
	out := messages[:0]
	for len(messages) > 0 {
		n := 1
		for n < len(messages) && messages[n].Role == messages[0].Role && messages[0].Role != llm.ToolRole {
			n++
		}
		out, messages = append(out, merge(messages[:n])), messages[n:]
	}
	return out
}

func merge(run []*llm.Message) *llm.Message {
	if len(run) == 1 {
		return run[0]
	}
	merged := *run[len(run)-1] // only the last can hold calls
	merged.Images = nil
	var texts []string
	for _, m := range run {
		texts = append(texts, m.Content)
		merged.Images = append(merged.Images, m.Images...)
	}
	merged.Content = strings.Join(nonEmpty(texts...), "\n\n")
	return &merged
}

func countTokens(messages []*llm.Message) (tokens int) {
	for _, m := range messages {
		tokens += m.Tokens()
	}
	return tokens
}

// trim drops the oldest messages until the rest fit in room, or only the latest
// user message and the last step after it are left.
//
// It drops a quarter of the room at a time. The cut then stays put for many
// requests, and so does the start of the prompt, which the server has cached.
func trim(history []*llm.Message, room int) []*llm.Message {
	excess := countTokens(history) - room
	if excess <= 0 {
		return history
	}
	step := max(room/4, 1)
	goal := (excess + step - 1) / step * step
	lastUser := len(history) - 1
	for lastUser >= 0 && history[lastUser].Role != llm.User {
		lastUser--
	}
	cut, dropped := 0, 0
	for i, m := range history {
		if m.Role == llm.User || m.Role == llm.Assistant && i > lastUser {
			if cut = i; dropped >= goal {
				break
			}
		}
		// The coarse step is not worth any of the turn under way.
		if i == lastUser && dropped >= excess {
			break
		}
		if i != lastUser {
			dropped += m.Tokens()
		}
	}
	if lastUser < 0 || cut <= lastUser {
		return history[cut:]
	}
	return append([]*llm.Message{history[lastUser]}, history[cut:]...)
}
