// Package openai speaks the Chat Completions and Responses APIs, to OpenAI and
// to the many servers that imitate it.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// maxBody bounds a response that is read whole.
const maxBody = 32 << 20

type protocol struct {
	dialect       Dialect // if empty, the host decides
	onlyResponses bool

	studio atomic.Bool // the server is LM Studio

	mu      sync.Mutex
	learned map[string]quirks // by model
}

// New returns the protocol for one server.
func New() wire.Protocol { return &protocol{learned: map[string]quirks{}} }

// New returns the protocol for one server of this dialect.
func (d Dialect) New() wire.Protocol { return &protocol{dialect: d, learned: map[string]quirks{}} }

var errWebPage = &wire.Error{Kind: wire.NotFound, Reason: "the server answered with a web page"}

func post(ctx context.Context, at wire.Endpoint, path string, body any) (*http.Response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, &wire.Error{Reason: fmt.Sprintf("the request cannot be encoded: %v", err)}
	}
	return send(ctx, at, http.MethodPost, path, encoded)
}

func send(ctx context.Context, at wire.Endpoint, method, path string, body []byte) (*http.Response, error) {
	if strings.Trim(at.URL.Path, "/") == "" {
		path = "v1/" + path
	}
	req, err := http.NewRequestWithContext(ctx, method, at.URL.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	return at.Client().Do(req)
}

func (p *protocol) Models(ctx context.Context, at wire.Endpoint) ([]wire.Model, error) {
	resp, err := send(ctx, at, http.MethodGet, "models", nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var list struct {
		Data []struct {
			listedModel
			Owner string `json:"owned_by"`
		}
	}
	err = json.NewDecoder(io.LimitReader(resp.Body, maxBody)).Decode(&list)
	// One server's field has another type elsewhere, and is then just not known.
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!odd || len(list.Data) == 0) {
		return nil, &wire.Error{Reason: fmt.Sprintf("the list of models cannot be read: %v", err)}
	}
	wire.Drain(resp.Body)
	dialect := p.dialectAt(at)
	var loaded map[string]int
	if len(list.Data) > 0 && list.Data[0].Owner == studioOwner {
		p.studio.Store(true)
		loaded = loadedWindows(ctx, at)
	}
	models := make([]wire.Model, 0, len(list.Data))
	for _, m := range list.Data {
		m.ContextLength = cmp.Or(loaded[m.ID], m.ContextLength)
		if m.ID != "" && m.chats(dialect) {
			model := m.model(dialect)
			model.SelfHosted = slices.Contains([]string{studioOwner, "llamacpp", "vllm", "sglang"}, m.Owner)
			models = append(models, model)
		}
	}
	return models, nil
}

// Describe lets an unlisted model pass: lists leave out aliases, and some
// servers have none or keep it from restricted keys.
func (p *protocol) Describe(ctx context.Context, at wire.Endpoint, name string) (wire.Model, error) {
	models, err := p.Models(ctx, at)
	if err != nil {
		// A server that is down or still loading will know better later.
		if cause := wire.AsError(err); cause.Kind == wire.Unreachable || cause.Status == http.StatusServiceUnavailable {
			return wire.Model{}, err
		}
	}
	if i := slices.IndexFunc(models, func(m wire.Model) bool { return m.Name == name }); i >= 0 {
		return models[i], nil
	}
	return assumed(name, p.dialectAt(at)), nil
}

// Chat reports a flagged prompt as the model's refusal, which it is to the person.
func (p *protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	chat := p.chat
	if p.studio.Load() {
		chat = p.chatWithStudio
	}
	result, err := chat(ctx, at, req, sink)
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Flagged {
		return wire.Result{Stop: llm.StopRefusal, Refusal: failure.Reason}, nil
	}
	return result, err
}

// chat sends the request again, changed, for as long as the server names
// something in it that can be left out or spelt another way.
func (p *protocol) chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	p.mu.Lock()
	q, known := p.learned[req.Model.Name]
	p.mu.Unlock()
	if !known {
		q = quirksOf(p.dialectAt(at), req.Model.Name)
	}
	if q.responses || p.onlyResponses {
		return p.respond(ctx, at, req, q, sink)
	}
	return p.complete(ctx, at, req, q, sink)
}

func (p *protocol) complete(ctx context.Context, at wire.Endpoint, req *wire.Request, q quirks, sink wire.Sink) (wire.Result, error) {
	for {
		if q.noImages && req.NeedsImages {
			return wire.Result{}, wire.ErrNoVision
		}
		if q.noTools && req.NeedsTools {
			return wire.Result{}, wire.ErrNoTools
		}
		body := newRequest(req, q, at.URL.Host)
		encoded, err := json.Marshal(body)
		if err != nil {
			return wire.Result{}, &wire.Error{Reason: fmt.Sprintf("the request cannot be encoded: %v", err)}
		}
		resp, err := send(ctx, at, http.MethodPost, "chat/completions", encoded)
		if err != nil {
			adapted := q.adapt(body, wire.AsError(err))
			if adapted == q || req.Labels && adapted.noSchema != q.noSchema {
				return wire.Result{}, err
			}
			q = adapted
			if q.responses {
				return p.respond(ctx, at, req, q, sink)
			}
			continue
		}
		p.learn(req, q, sink)
		result, err := readReply(resp, at.URL.Host, sink)
		_ = resp.Body.Close()
		return result, err
	}
}

// learn keeps the changes that led to an answer.
func (p *protocol) learn(req *wire.Request, q quirks, sink wire.Sink) {
	p.mu.Lock()
	p.learned[req.Model.Name] = q
	p.mu.Unlock()
	q.announce(req, sink)
}
