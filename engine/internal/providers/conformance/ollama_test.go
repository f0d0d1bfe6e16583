package conformance

import (
	"fmt"
	"testing"

	"github.com/catena/catena/engine/llm"
)

// ollamaWith is a model trained on 256k tokens. shown is more fields of /api/show, and running the models of /api/ps.
func ollamaWith(model, shown, running string) dialect {
	d := ollama()
	d.model = model
	d.describe = func(path string) string {
		return map[string]string{
			"/api/tags": fmt.Sprintf(`{"models":[{"name":%q}]}`, model),
			"/api/ps":   `{"models":[` + running + `]}`,
			"/api/show": `{` + shown + `"capabilities":["completion","tools","thinking"],"model_info":{"general.architecture":"x","x.context_length":262144}}`,
		}[path]
	}
	return d
}

func TestOllamaIsLoadedWithTheWindowThatItWasGiven(t *testing.T) {
	const modelfile = `"parameters":"stop   \"num_ctx 9\"\nnum_ctx                        16384",`
	for _, c := range []struct {
		name, shown, running, variable string
		set, want                      int
	}{
		{name: "none", want: 32768},
		{name: "the Modelfile's", shown: modelfile, variable: "64000", want: 16384},
		{name: "more than it was trained on", shown: `"parameters":"num_ctx 1.048576e+06",`, want: 262144},
		{name: "the variable's", variable: "64000", want: 64000},
		{name: "loaded larger", running: `{"name":"m:latest","context_length":131072}`, want: 131072},
		{name: "loaded smaller", running: `{"name":"m:latest","context_length":4096}`, want: 32768},
		{name: "another is loaded", running: `{"name":"m:70b","context_length":131072}`, want: 32768},
		{name: "the user's", shown: modelfile, running: `{"name":"m:latest","context_length":131072}`, set: 9000, want: 9000},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newServer(t, ollamaWith("m", c.shown, c.running))
			t.Setenv("OLLAMA_HOST", s.URL)
			t.Setenv("OLLAMA_CONTEXT_LENGTH", c.variable)
			s.opts.Context = c.set
			equal(t, "window", s.ask(says("ok"), llm.Request{}).Window, c.want)
			equal(t, "num_ctx", int(decode(s.body).at("options", "num_ctx").number()), c.want)
			models, err := s.pool.Router(s.opts).Models(t.Context())
			if err != nil || models[0].Window != c.want {
				t.Errorf("listed: %v, %v", models, err)
			}
		})
	}
}

func TestACloudModelHasItsWholeWindow(t *testing.T) {
	for _, d := range []dialect{
		ollamaWith("m", `"remote_host":"https://ollama.com:443",`, ""), ollamaWith("m:cloud", "", ""), ollamaWith("m:120b-cloud", "", ""),
	} {
		s := newServer(t, d)
		equal(t, d.model, s.ask(says("ok"), llm.Request{}).Window, 262144)
		equal(t, "num_ctx is sent", decode(s.body).at("options", "num_ctx").exists(), false)
	}
}

func TestAModelThatDoesNotFitInMemoryGetsASmallerWindow(t *testing.T) {
	fits := 10000.0
	d := ollamaWith("m", "", "")
	d.refusalStatus = 500
	d.check = func(_ *server, req node) string {
		return pick(req.at("options", "num_ctx").number() > fits, "llama-server process has terminated: cudaMalloc failed: out of memory", "")
	}
	var once llm.Request
	once.Retry.MaxAttempts = 1
	s := newServer(t, d)
	o := s.mend(says("ok"), once)
	equal(t, "window", o.Window, 8192)
	holds(t, o.notices, "box/m does not fit in memory", "so it gets 8192")
	equal(t, "the next request's window", s.ask(says("ok"), once).Window, 8192)

	s.opts.Context = 20000
	_, err := s.try(says("ok"), once)
	holds(t, fmt.Sprint(err), "out of memory", "catena model set-context m")
	equal(t, "requests with the user's window", len(s.refusals), 1)

	s.opts.Context, fits = 0, 0
	_, err = s.try(says("ok"), once)
	holds(t, fmt.Sprint(err), "out of memory", "Free some memory")
	fits = 1 << 20
	equal(t, "the window once there is memory", s.ask(says("ok"), once).Window, 32768)
}

func TestOllamaIsSentAThinkingValueThatTheModelLists(t *testing.T) {
	for _, c := range []struct {
		values string
		level  llm.Think
		want   string // the value and the output limit
	}{
		{`"low","medium","high"`, "off", `"low" 4396`},
		{`"low","medium","high"`, "xhigh", `"high" 300`},
		{`"low","medium","high"`, "", `null 300`},
		{`false,"low","medium","xhigh"`, "off", `false 300`},
		{`false,"low","medium","xhigh"`, "high", `"xhigh" 300`},
		{`false,"low","medium","xhigh"`, "minimal", `"low" 300`},
		{`false,true`, "low", `true 300`},
		{`true`, "off", `true 4396`},
	} {
		s := newServer(t, ollamaWith("m", `"thinking":{"values":[`+c.values+`]},`, ""))
		s.ask(says("ok"), llm.Request{Think: c.level, MaxTokens: 300})
		req := decode(s.body)
		equal(t, c.values+" "+string(c.level), encode(req.at("think").value)+" "+encode(req.at("options", "num_predict").value), c.want)
	}
}
