package openai

import (
	"slices"
	"strings"
	"unicode"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// noThought is the API's word for the level "off".
const noThought = "none"

var efforts = [...]string{noThought, "minimal", "low", "medium", "high", "xhigh"}

// refusedEfforts marks, by their places in efforts, those that a model does not take.
type refusedEfforts [len(efforts)]bool

func (r refusedEfforts) takes(think llm.Think) bool {
	at := slices.Index(efforts[:], effortOf(think))
	return at < 0 || !r[at]
}

// nearest is the effort to send for a level, or "" for none at all.
func (r refusedEfforts) nearest(think llm.Think) string {
	if r.takes(think) {
		return effortOf(think)
	}
	return string(wire.NearestLevel(think, r.takes))
}

func effortOf(think llm.Think) string {
	if think == "off" {
		return noThought
	}
	return string(think)
}

// after adds what the refusal of one effort shows: which others would fail too,
// if it lists those that are taken or refuses the field itself.
func (r refusedEfforts) after(sent, reason string) refusedEfforts {
	taken, listed := listedEfforts(reason)
	noField := !listed && wire.ContainsAny(reason, "unsupported parameter", "unknown parameter", "unrecognized", "unknown field",
		"extra_forbidden", "not enabled", "not support thinking", "` is not supported", "does not support parameter")
	for i, effort := range efforts {
		r[i] = r[i] || effort == sent || noField || listed && !slices.Contains(taken, effort)
	}
	return r
}

// listedEfforts returns the words that follow a refusal's "supported values".
func listedEfforts(reason string) (words []string, listed bool) {
	for _, lead := range []string{"supported values", "must be one of", "input should be"} {
		if _, list, found := strings.Cut(reason, lead); found {
			return strings.FieldsFunc(list, func(r rune) bool { return !unicode.IsLetter(r) }), true
		}
	}
	return nil, false
}

func (q quirks) effort(req *wire.Request) string {
	if q.toolsStopThought && len(req.Tools) > 0 {
		return noThought
	}
	return q.refused.nearest(req.Think)
}

// outputLimit is the limit to send, or 0 for none.
func (q quirks) outputLimit(req *wire.Request) int {
	limit := req.MaxTokens
	if effort := q.effort(req); effort != "" && effort != noThought {
		limit = req.LimitWithThought()
	}
	if q.tooManyTokens > 0 && limit >= q.tooManyTokens { // the server's own limit is the tighter
		return 0
	}
	return limit
}

// announceEffort tells the person of a level other than the one they asked for.
func (q quirks) announceEffort(req *wire.Request, sink wire.Sink) {
	switch sent := q.effort(req); {
	case sent == effortOf(req.Think):
	case sent == noThought:
		sink.Notice(req.Model.Name + " does not think while it has tools, since its server has no Responses API.")
	case sent != "" || req.Think != "off": // a model that takes no level seldom thinks
		sink.Notice(wire.LevelNotice(req.Model.Name, req.Think, llm.Think(sent)))
	}
}
