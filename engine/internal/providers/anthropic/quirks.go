package anthropic

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// quirks are the changes that refusals have called for.
type quirks struct {
	modelQuirks
	// These hold for one request.
	noReplay, noFormat, noFast bool
}

// modelQuirks are kept for a model, once a request with them has been answered.
type modelQuirks struct {
	dropStale         bool // have the server drop thinking whose conversation has since changed
	noTemperature     bool
	noEagerInput      bool
	refused           thinkingTypes
	noXhigh, noEffort bool
	maxTokens         int // 0 if no limit was refused
}

// adapt returns the quirks that answer a refusal, or the same ones.
func (q quirks) adapt(sent *request, refusal *wire.Error) quirks {
	reason := strings.ToLower(refusal.Reason)
	switch {
	case sent.Speed != "" && (refusal.Kind == wire.RateLimited || wire.ContainsAny(reason, "speed", "fast")):
		q.noFast = true // the faster tier has limits of its own
	case refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity:
	case strings.Contains(reason, "block_binding") && !q.dropStale:
		q.dropStale = true
	case strings.HasPrefix(reason, "messages.") && strings.Contains(reason, "thinking"):
		q.noReplay = true
	case strings.Contains(reason, "temperature"):
		q.noTemperature = true
	case strings.Contains(reason, "eager_input_streaming"): // gateways that check each field
		q.noEagerInput = true
	case wire.ContainsAny(reason, "thinking.type", adaptive, betweenTools):
		q.refused.add(sent.Thinking.Type)
	case wire.ContainsAny(reason, "output_config.format", "output format", "grammar", "too complex"):
		q.noFormat = true
	case sent.Output.Effort == "xhigh" && strings.Contains(reason, "effort"):
		q.noXhigh = true
	case sent.Output.Effort != "" && wire.ContainsAny(reason, "effort", "output_config"):
		q.noEffort = true
	case refusal.Kind == wire.Rejected && strings.Contains(reason, "max_tokens"):
		if limit := limitIn(reason); limit < sent.MaxTokens {
			q.maxTokens = limit
		}
	}
	return q
}

// limitIn reads "max_tokens: 32000 > 8192, which is the maximum", or gives a limit that most models take.
func limitIn(reason string) int {
	_, rest, _ := strings.Cut(reason, "max_tokens: ")
	var asked, limit int
	if _, err := fmt.Sscanf(rest, "%d > %d", &asked, &limit); err != nil || limit < 1 {
		return modestMaxTokens
	}
	return limit
}

// tell says what the person asked for and a refusal took away.
func (q quirks) tell(sink wire.Sink, level llm.Think, sent *request) {
	if q.noFast {
		sink.Notice("The faster tier of " + sent.Model + " was not available, so it answered at the usual speed.")
	}
	switch {
	case level == "" || level == "off":
	case q.noEffort, q.refused.adaptive && q.refused.enabled:
		sink.Notice(wire.LevelNotice(sent.Model, level, ""))
	case q.noXhigh && level == "xhigh":
		sink.Notice(wire.LevelNotice(sent.Model, level, llm.Think(sent.Output.Effort)))
	}
}
