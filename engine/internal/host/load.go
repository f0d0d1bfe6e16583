package host

import (
	"encoding/json"
	"errors"
	"net/url"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

type loadedChain struct {
	graph *chains.Graph
	err   error
}

// A chain is loaded once a run, so its address is the same whichever lane asks first.
func loadAddress(name string) engine.Address {
	return engine.Address("").Part("load=" + url.QueryEscape(name))
}

func (l *localLane) Load(name string) (*chains.Graph, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, ok := l.chains[name]; ok {
		return known.graph, known.err
	}
	var chain loadedChain
	if loaded, _, ok := recalled[journal.Loaded](l.Past, loadAddress(name)); ok {
		chain.graph, chain.err = l.Past.chain(loaded)
	} else {
		chain.graph, chain.err = l.loadAnew(name)
	}
	l.chains[name] = chain
	return chain.graph, chain.err
}

func (l *localLane) loadAnew(name string) (*chains.Graph, error) {
	if err := l.Past.Err(); err != nil {
		return nil, storageFailed(err)
	}
	loaded := journal.Loaded{Place: engine.Place{At: loadAddress(name)}}
	graph, err := l.Effects.Load(name)
	if err != nil {
		loaded.Error = err.Error()
		err = errors.New(loaded.Error) // as a replay will give it
	} else if loaded.Bundle, err = l.Log.blob(graph.Bundle()); err != nil {
		return nil, storageFailed(err)
	}
	if logErr := l.Log.Add(loaded); logErr != nil {
		return nil, logErr
	}
	return graph, err
}

func (p *Past) chain(loaded journal.Loaded) (*chains.Graph, error) {
	if loaded.Error != "" {
		return nil, errors.New(loaded.Error)
	}
	var bundle chains.Bundle
	data, err := p.journal.Blob(loaded.Bundle)
	if err == nil {
		err = json.Unmarshal(data, &bundle)
	}
	if err != nil {
		return nil, storageFailed(err)
	}
	graph, findings := chains.Compile(bundle.Chain, bundle.Options())
	return graph, storageFailed(findings.Err())
}

func (r replayer) Load(name string) (*chains.Graph, error) {
	loaded, _, found := recalled[journal.Loaded](r.past, loadAddress(name))
	if !found {
		return nil, errEndOfRecord
	}
	return r.past.chain(loaded)
}
