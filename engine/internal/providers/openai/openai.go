// Package openai speaks the Chat Completions API, to OpenAI and to the many
// servers that imitate it.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// maxBody bounds a response that is read whole.
const maxBody = 32 << 20

type protocol struct {
	mu      sync.Mutex
	learned map[string]quirks // by model
}

// New returns the protocol for one server.
func New() wire.Protocol { return &protocol{learned: map[string]quirks{}} }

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

// listedModel has the window under each name that a server gives it.
type listedModel struct {
	ID               string `json:"id"`
	ContextLength    int    `json:"context_length"`
	ContextWindow    int    `json:"context_window"`
	MaxContextLength int    `json:"max_context_length"`
	MaxModelLen      int    `json:"max_model_len"`
	Meta             struct {
		Context int `json:"n_ctx"`
	} `json:"meta"`
}

func (*protocol) Models(ctx context.Context, at wire.Endpoint) ([]wire.Model, error) {
	resp, err := send(ctx, at, http.MethodGet, "models", nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var list struct{ Data []listedModel }
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxBody)).Decode(&list); err != nil {
		return nil, &wire.Error{Reason: fmt.Sprintf("the list of models cannot be read: %v", err)}
	}
	wire.Drain(resp.Body)
	models := make([]wire.Model, len(list.Data))
	for i, m := range list.Data {
		models[i] = assumed(m.ID)
		models[i].Window = cmp.Or(m.MaxModelLen, m.Meta.Context, m.ContextLength, m.ContextWindow, m.MaxContextLength)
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
	return assumed(name), nil
}

func assumed(name string) wire.Model { return wire.Model{Name: name, Tools: true, Vision: true} }

// Chat sends the request again, changed, for as long as the server names
// something in it that can be left out or spelt another way.
func (p *protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	p.mu.Lock()
	q, known := p.learned[req.Model.Name]
	p.mu.Unlock()
	if !known {
		q = quirksOf(at.URL.Hostname(), req.Model.Name)
	}
	for {
		body := newRequest(req, q, at.URL.Host)
		encoded, err := json.Marshal(body)
		if err != nil {
			return wire.Result{}, &wire.Error{Reason: fmt.Sprintf("the request cannot be encoded: %v", err)}
		}
		resp, err := send(ctx, at, http.MethodPost, "chat/completions", encoded)
		if err != nil {
			adapted := q.adapt(body, wire.AsError(err))
			if adapted == q {
				return wire.Result{}, err
			}
			q = adapted
			continue
		}
		// Only changes that led to an answer are kept.
		p.mu.Lock()
		p.learned[req.Model.Name] = q
		p.mu.Unlock()
		q.announce(req, sink)
		result, err := readReply(resp, at.URL.Host, sink)
		_ = resp.Body.Close()
		return result, err
	}
}
