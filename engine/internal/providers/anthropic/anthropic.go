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
	learned  sync.Map // model name -> modelQuirks
	schemas  toolschema.Cache
}

// New returns the protocol for one server.
func New() wire.Protocol { return &protocol{} }

// address takes a base URL with or without the version, as both are common.
func address(at wire.Endpoint, path ...string) *url.URL {
	return at.Root().JoinPath("v1").JoinPath(path...)
}

func header(betas ...string) http.Header {
	h := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if len(betas) > 0 {
		h.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return h
}

func (p *protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	learned, _ := p.learned.Load(req.Model.Name)
	var q quirks
	q.modelQuirks, _ = learned.(modelQuirks)
	for {
		body := p.newRequest(req, q, at.URL.Host)
		reply := &replyReader{sink: sink}
		err := at.PostEvents(ctx, address(at, "messages"), header(body.betas...), body, reply.take)
		if err == nil {
			p.learned.Store(req.Model.Name, q.modelQuirks)
			q.tell(sink, req.Think, body)
			return reply.finish(at.URL.Host)
		}
		adapted := q.adapt(body, wire.AsError(err))
		if adapted == q || len(reply.blocks) > 0 {
			return wire.Result{}, err
		}
		q = adapted
	}
}
