// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
)

const protocolName = "anthropic"

type protocol struct {
	listings sync.Map // model name -> listing
	learned  sync.Map // model name -> quirks
	schemas  toolschema.Cache
}

// New returns the protocol for one server.
func New() wire.Protocol { return &protocol{} }

// address takes a base URL with or without the version, as both are common.
func address(at wire.Endpoint, path ...string) *url.URL {
	if strings.HasSuffix(strings.TrimSuffix(at.URL.Path, "/"), "/v1") {
		return at.URL.JoinPath(path...)
	}
	return at.URL.JoinPath("v1").JoinPath(path...)
}

func header(betas ...string) http.Header {
	h := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if len(betas) > 0 {
		h.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return h
}

// quirks are the changes that refusals have called for.
type quirks struct {
	// These hold for the model.
	dropStale     bool // have the server drop thinking whose conversation has since changed
	noTemperature bool
	// These hold for one request.
	noReplay, noFormat, noFast bool
}

// adapt returns the quirks that answer a refusal, or the same ones.
func (q quirks) adapt(sent *request, refusal *wire.Error) quirks {
	reason := strings.ToLower(refusal.Reason)
	switch {
	case sent.Speed != "" && (refusal.Kind == wire.RateLimited || wire.ContainsAny(reason, "speed", "fast")):
		q.noFast = true // the faster tier has limits of its own
	case refusal.Status != http.StatusBadRequest:
	case strings.Contains(reason, "block_binding") && !q.dropStale:
		q.dropStale = true
	case strings.HasPrefix(reason, "messages.") && strings.Contains(reason, "thinking"):
		q.noReplay = true
	case strings.Contains(reason, "temperature"):
		q.noTemperature = true
	case wire.ContainsAny(reason, "output_config.format", "output format", "grammar", "too complex"):
		q.noFormat = true
	}
	return q
}

func (p *protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	learned, _ := p.learned.Load(req.Model.Name)
	q, _ := learned.(quirks)
	for {
		body := p.newRequest(req, q, at.URL.Host)
		reply := &replyReader{sink: sink}
		err := at.PostEvents(ctx, address(at, "messages"), header(body.betas...), body, reply.take)
		if err == nil {
			p.learned.Store(req.Model.Name, quirks{dropStale: q.dropStale, noTemperature: q.noTemperature})
			if q.noFast {
				sink.Notice("The faster tier of " + req.Model.Name + " was not available, so it answered at the usual speed.")
			}
			return reply.finish(at.URL.Host)
		}
		adapted := q.adapt(body, wire.AsError(err))
		if adapted == q || len(reply.blocks) > 0 {
			return wire.Result{}, err
		}
		q = adapted
	}
}
