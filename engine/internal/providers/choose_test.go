package providers

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestWhichModelAnswers(t *testing.T) {
	list := strings.Fields
	for name, c := range map[string]struct {
		opts              Options
		providers, models string
		want              string
	}{
		"the default":                 {Options{DefaultProvider: "gate", DefaultModel: "a"}, "", "", "gate/a"},
		"default with its provider":   {Options{DefaultProvider: "box", DefaultModel: "gate/a"}, "", "", "gate/a"},
		"flag beats config":           {Options{DefaultProvider: "gate", DefaultModel: "a", Model: "b"}, "", "", "gate/b"},
		"task beats flag":             {Options{Model: "gate/a"}, "box", "b", "box/b"},
		"run flag beats task":         {Options{Model: "gate/a", OverrideTasks: true}, "box", "b", "gate/a"},
		"bare name is only a default": {Options{Model: "a", OverrideTasks: true}, "box", "b", "box/b"},
		"provider as a type":          {Options{}, "openai", "a", "gate/a"},
		"vllm on a local server":      {Options{}, "vllm", "a", "gate/a"},
		"type as a prefix":            {Options{}, "", "openai/a", "gate/a"},
		"slash in a model's name":     {Options{DefaultProvider: "box"}, "", "org/c", "box/org/c"},
		"prefix and a slash":          {Options{}, "", "gate/org/c", "gate/org/c"},
		"a gateway's own prefix":      {Options{DefaultProvider: "gate", DefaultModel: "openai/a"}, "", "", "gate/openai/a"},
		"exact names in order":        {Options{}, "box", "A a:7b b a", "box/b"},
		"past a dead server":          {Options{}, "dead absent gate", "a", "gate/a"},
	} {
		t.Run(name, func(t *testing.T) {
			box, gate := newFake(t, ollamaType, says("ok")), newFake(t, openaiType, says("ok"))
			box.models = []installed{{name: "a"}, {name: "b"}, {name: "org/c"}, {name: "openai/a"}}
			gate.models = box.models
			c.opts.Backends = append(box.opts.Backends, Backend{Name: "gate", Type: openaiType, URL: gate.URL + "/v1/"}, Backend{Name: "dead", Type: ollamaType, URL: deadURL})
			box.opts = c.opts
			equal(t, "model", box.ask(llm.Request{Providers: list(c.providers), Models: list(c.models)}).Model, c.want)
		})
	}
}

func TestNothingConfiguredUsesALocalModelWithTools(t *testing.T) {
	f := newFake(t, ollamaType, says("ok"))
	t.Setenv("OLLAMA_HOST", f.Listener.Addr().String())
	f.opts = Options{}
	f.models = []installed{
		{name: "embed", capabilities: []string{"embedding"}},
		{name: "paid:cloud", capabilities: everything, remote: "https://cloud.example"},
		{name: "plain", capabilities: []string{"completion"}},
		{name: "handy", capabilities: everything},
	}
	f.pool.Router(f.opts).Warm(t.Context())
	lookups := f.lookups.Load()
	first, second := f.ask(llm.Request{}), f.ask(llm.Request{})
	equal(t, "model", first.Model, "ollama/handy")
	holds(t, strings.Join(first.notices, ""), "ollama/handy", "catena config set default-model")
	equal(t, "later notices", second.notices, nil)
	equal(t, "lookups after warming", f.lookups.Load(), lookups)

	provider, model, notice, err := NewPool().Router(f.opts).Default(t.Context())
	equal(t, "default", []any{provider, model, notice, err}, []any{"ollama", "handy", first.notices[0], nil})
}

func TestAConfiguredServerIsNotPickedUnasked(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.opts.DefaultModel = ""
	o := f.try(llm.Request{Retry: attempts(5)})
	failsWith(t, o.err, "catena backend add", "catena config set default-model", "catena model pull")
	equal(t, "retries", o.retries, nil)
	equal(t, "connections", f.connections.Load(), 0)

	f.opts.Provider = "box"
	equal(t, "its only model, once asked for", f.ask(llm.Request{}).Model, "box/m")
}

func TestErrorsNameTheFix(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		fix := map[string]string{ollamaType: "catena model pull box/nope", openaiType: "catena model list"}[f.kind]
		failsWith(t, f.try(llm.Request{Models: []string{"nope"}}).err, "model 'nope' not found", fix)
		failsWith(t, f.try(llm.Request{Providers: []string{"bx"}}).err, `"bx"`, "catena backend add bx")

		f.turns = []turn{fails(401, "Incorrect API key: sk-secret-123\x1b[2J")}
		f.opts.Backends[0].APIKey = func() (string, error) { return "sk-secret-123", nil }
		o := f.try(llm.Request{Retry: attempts(3)})
		failsWith(t, o.err, "Incorrect API key: [secret:api_key] [2J", "--api-key-env")
		equal(t, "authorization", f.last().header.Get("Authorization"), "Bearer sk-secret-123")
		equal(t, "retries", o.retries, nil)

		f.opts.Backends[0].APIKey = func() (string, error) { return "", errors.New("MY_KEY is not set") }
		failsWith(t, f.try(llm.Request{}).err, "MY_KEY is not set")

		f.opts.Backends[0].URL = "localhost:1234"
		failsWith(t, f.try(llm.Request{}).err, "http://host:port", "catena backend add box")

		f.opts.Backends[0] = Backend{Name: "box", Type: f.kind, URL: deadURL}
		o = f.try(llm.Request{Retry: attempts(50)})
		failsWith(t, o.err, "cannot reach box at "+deadURL, "catena backend add box")
		equal(t, "retries of a dead server", len(o.retries), 1)
	})
}

func TestTheWindowIsLearntOnceAServerHasLoaded(t *testing.T) {
	for status, want := range map[int]int{http.StatusServiceUnavailable: 131072, http.StatusNotFound: 32768} {
		f := newFake(t, openaiType, says("ok"))
		var asked atomic.Bool
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if asked.Swap(true) {
				f.ServeHTTP(w, r)
			} else {
				w.WriteHeader(status)
			}
		}))
		t.Cleanup(front.Close)
		f.opts.Backends[0].URL = front.URL
		f.pool.Router(f.opts).Warm(t.Context())
		equal(t, "window", f.ask(llm.Request{}).Window, want)
	}
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, f.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	defer front.Close()
	f.opts.Backends[0] = Backend{Name: "box", Type: openaiType, URL: front.URL, APIKey: func() (string, error) { return "secret", nil }}
	f.ask(llm.Request{})
	equal(t, "authorization", f.last().header.Get("Authorization"), "")
}

func TestModelsListsWhatAnswers(t *testing.T) {
	box, gate := newFake(t, ollamaType), newFake(t, openaiType)
	box.models = append(box.models, installed{name: "embed", capabilities: []string{"embedding"}})
	box.opts.Backends = append(box.opts.Backends, Backend{Name: "dead", Type: "vllm", URL: deadURL}, Backend{Name: "gate", Type: "vllm", URL: gate.URL})
	models, err := box.pool.Router(box.opts).Models(t.Context())
	equal(t, "models", models, []ModelInfo{{"box", "m", 32768, true, true, true}, {"gate", "m", 131072, true, false, true}})
	failsWith(t, err, "cannot reach dead")

	_, err = gate.pool.Router(gate.opts).Models(t.Context())
	equal(t, "error about an Ollama that nobody set up", err, nil)
}

func TestLaterRequestsReuseTheConnectionAndAskNothingElse(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{says("ok"), fails(500, "oops"), says("ok")}
		for range 20 {
			f.ask(llm.Request{Models: []string{"absent", "m"}, Retry: attempts(2)})
		}
		if n := f.lookups.Load(); n > 4 {
			t.Errorf("%d lookups", n)
		}
		// net/http may dial once more while a connection is on its way back to the pool.
		if n := f.connections.Load(); n > 5 {
			t.Errorf("%d connections", n)
		}
	})
}
