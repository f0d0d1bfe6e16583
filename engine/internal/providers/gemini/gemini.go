// Package gemini speaks Google's generateContent API. The server caches the
// start of a prompt unasked, so nothing here marks it.
package gemini

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
)

const protocolName = "gemini"

type protocol struct {
	outputLimits sync.Map // model name -> tokens
	learned      sync.Map // model name -> quirks
	schemas      toolschema.Cache
}

// New returns the protocol for one server.
func New() wire.Protocol { return &protocol{} }

// address takes a base URL with or without a version.
func address(at wire.Endpoint, to string) *url.URL {
	if strings.HasPrefix(path.Base(at.URL.Path), "v1") {
		return at.URL.JoinPath(to)
	}
	return at.URL.JoinPath("v1beta", to)
}

func resource(model string) string {
	return "models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
}

type listing struct {
	Name                              string
	InputTokenLimit, OutputTokenLimit int
	SupportedGenerationMethods        []string
	Thinking                          bool
}

func (p *protocol) remember(name string, l listing) wire.Model {
	p.outputLimits.Store(name, l.OutputTokenLimit)
	return wire.Model{Name: name, Window: l.InputTokenLimit, Tools: true, Vision: true, Thinking: l.Thinking}
}

// HasFastTier reports whether a model can be asked for the priority tier.
func HasFastTier(model string) bool { return strings.Contains(model, "gemini-") }

func (p *protocol) Models(ctx context.Context, at wire.Endpoint) ([]wire.Model, error) {
	var models []wire.Model
	for query := (url.Values{"pageSize": {"1000"}}); ; {
		var page struct {
			Models        []listing
			NextPageToken string
		}
		from := address(at, "models")
		from.RawQuery = query.Encode()
		if err := at.GetJSON(ctx, from, nil, &page); err != nil {
			return nil, err
		}
		for _, l := range page.Models {
			if slices.Contains(l.SupportedGenerationMethods, "generateContent") {
				models = append(models, p.remember(strings.TrimPrefix(l.Name, "models/"), l))
			}
		}
		if page.NextPageToken == "" || page.NextPageToken == query.Get("pageToken") {
			return models, nil
		}
		query.Set("pageToken", page.NextPageToken)
	}
}

// Describe lets a model pass that the server does not describe: some proxies
// describe none, and a request will tell if it is really missing.
func (p *protocol) Describe(ctx context.Context, at wire.Endpoint, name string) (wire.Model, error) {
	l := listing{Thinking: true}
	var described listing
	if err := at.GetJSON(ctx, address(at, resource(name)), nil, &described); err == nil {
		l = described
	} else if kind := wire.AsError(err).Kind; kind != wire.NotFound && kind != wire.Rejected {
		return wire.Model{}, err
	}
	return p.remember(name, l), nil
}

// quirks are the changes that refusals have called for.
type quirks struct {
	// These hold for the model.
	refused  levelSet
	noBudget bool
	// These hold for one request.
	noReplay, noSchema, noFast bool
}

// adapt returns the quirks that answer a refusal, or the same ones.
func (q quirks) adapt(sent *request, refusal *wire.Error) quirks {
	switch reason := strings.ToLower(refusal.Reason); {
	case wire.ContainsAny(reason, "service_tier", "service tier", "servicetier"):
		q.noFast = true
	case refusal.Status != http.StatusBadRequest:
	case strings.Contains(reason, "signature"):
		q.noReplay = true
	case sent.Config.Thinking.Level != "" && strings.Contains(reason, "thinking"):
		q.refused.add(sent.Config.Thinking.level())
	case sent.Config.Thinking.Budget != nil && wire.ContainsAny(reason, "thinking", "budget"):
		q.noBudget = true
	case wire.ContainsAny(reason, "response_json_schema", "response_schema", "json mode", "too many states"):
		q.noSchema = true
	}
	return q
}

func (p *protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	to := address(at, resource(req.Model.Name)+":streamGenerateContent")
	to.RawQuery = "alt=sse"
	learned, _ := p.learned.Load(req.Model.Name)
	q, _ := learned.(quirks)
	for {
		reply := &replyReader{sink: sink, offered: req.Tools, kept: native{Host: at.URL.Host}}
		body := p.newRequest(req, q, at.URL.Host)
		err := reply.read(ctx, at, to, *body)
		if err == nil {
			p.learned.Store(req.Model.Name, quirks{refused: q.refused, noBudget: q.noBudget})
			if q.noFast {
				sink.Notice("The faster tier of " + req.Model.Name + " was not available, so it answered at the usual speed.")
			}
			if req.Think != "" && req.Think != "off" && (q.noBudget || q.refused.has(req.Think)) {
				sink.Notice(wire.LevelNotice(req.Model.Name, req.Think, body.Config.Thinking.level()))
			}
			return reply.finish()
		}
		adapted := q.adapt(body, wire.AsError(err))
		if adapted == q || reply.begun {
			return wire.Result{}, err
		}
		q = adapted
	}
}
