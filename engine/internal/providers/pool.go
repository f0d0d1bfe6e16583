// Package providers turns a request for a model into a clean reply. It chooses
// the backend and model, fits the conversation to the window, retries, and
// mends what models get wrong. Each protocol is a package below this one.
package providers

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/catena/catena/engine/internal/panics"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/llm"
)

// lookupTimeout bounds a question about models, which loads none of them.
const lookupTimeout = 15 * time.Second

// A Pool holds what outlives a turn: connections, and what servers have said.
type Pool struct {
	transport *http.Transport
	told      sync.Map // notices already given
	scaler    scaler
	// life ends when the pool closes, and takes the lookups with it.
	life context.Context
	end  context.CancelFunc

	mu      sync.Mutex
	servers map[serverKey]*server
}

type serverKey struct{ name, kind, url string }

// NewPool returns an empty pool. A process needs one.
func NewPool() *Pool {
	life, end := context.WithCancel(context.Background())
	return &Pool{
		life: life, end: end,
		scaler:  scaler{made: recent.Cache[scaling, llm.Image]{Limit: scaledImageBytes}},
		servers: map[serverKey]*server{},
		transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 64,
			// A first request goes out in one write, and a fast stream comes in with few reads.
			WriteBufferSize: 32 << 10,
			ReadBufferSize:  32 << 10,
			IdleConnTimeout: 5 * time.Minute,
		},
	}
}

// Close ends the lookups, and drops the connections that are not in use.
func (p *Pool) Close() {
	p.end()
	p.transport.CloseIdleConnections()
}

// firstTime reports whether a notice is new to this process.
func (p *Pool) firstTime(notice string) bool {
	_, told := p.told.LoadOrStore(notice, true)
	return !told
}

func (p *Pool) server(key serverKey, newProtocol func() wire.Protocol) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers[key] == nil {
		p.servers[key] = &server{protocol: newProtocol(), pace: newPacer(), models: memo[wire.Model]{life: p.life}, forSchemas: memo[wire.Protocol]{life: p.life}}
	}
	return p.servers[key]
}

// A server is what is remembered of one backend.
type server struct {
	protocol wire.Protocol
	models   memo[wire.Model] // by name; under a router's pickKey, the one picked unasked
	pace     *pacer
	tools    toolMemory
	noLabels sync.Map // the names of models that refuse a list of labels as a schema
	learnt   sync.Map // model name -> its *lessons
	missing  sync.Map // model name -> when it was last not found or not reached

	catalogWindows sync.Map // model name -> the catalogue's window for it, or 0
	catalogTariffs sync.Map // by model
	ollamas        sync.Map // model name -> its *ollama.Behind
	alwaysThinks   sync.Map // the names of models that were seen to think with thinking off

	forSchemas memo[wire.Protocol] // by model name, the protocol of typed requests
}

// A memo keeps the answers of lookups that succeeded.
type memo[T any] struct {
	life    context.Context
	known   sync.Map
	flights singleflight.Group
}

// get shares one lookup among its callers, any of whom may stop waiting.
func (m *memo[T]) get(ctx context.Context, key string, lookup func(context.Context) (T, error)) (T, error) {
	if value, ok := m.known.Load(key); ok {
		return value.(T), nil
	}
	flight := m.flights.DoChan(key, func() (any, error) {
		if value, ok := m.known.Load(key); ok {
			return value, nil
		}
		ctx, cancel := context.WithTimeout(m.life, lookupTimeout)
		defer cancel()
		var value T
		err := panics.Catch(func() (err error) { value, err = lookup(ctx); return err })
		if err == nil {
			m.known.Store(key, value)
		} else if ctx.Err() != nil {
			err = &wire.Error{Kind: wire.Unreachable, Reason: "no answer in " + lookupTimeout.String()}
		}
		return value, err
	})
	select {
	case result := <-flight:
		return result.Val.(T), result.Err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
