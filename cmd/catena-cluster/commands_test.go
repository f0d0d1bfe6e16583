//go:build unix

package main

import (
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine/llm/mockmodel"
)

// The parts share a server, which takes seconds to start.
func TestCommands(t *testing.T) {
	t.Parallel()
	shared := newCluster(t)
	for name, test := range map[string]func(*cluster){
		"no worker": noWorkerThenCancel, "large batch": largeBatch, "model rate": modelRate, "tls": tlsAndKey,
		"no model": noModel, "old worker": oldWorker,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newUser(t)
			c.address, c.env = shared.address, append(c.env, "TEMPORAL_ADDRESS="+shared.address, "TEMPORAL_TASK_QUEUE=it's "+name)
			c.write("echo.json", echoing)
			test(c)
		})
	}
}

func noWorkerThenCancel(c *cluster) {
	c.want(1, `has no namespace "nowhere"`, "runs", "list", "--namespace", "nowhere")
	c.want(2, `run "nothing" not found`, "runs", "show", "nothing")
	run := c.start("run", "--chain", "echo.json", "--input-type", "lines", "--input", "hang\n"+numbers(110))
	run.awaitStderr("no worker has answered on the queue")
	c.check(run.cmd.Process.Signal(os.Interrupt))
	got := run.wait(patience)
	_, id, _ := strings.Cut(strings.TrimSpace(got.stderr), "catena-cluster runs cancel ")
	if got.code != 130 || id == "" {
		c.Fatalf("%+v", got)
	}
	c.want(0, id, "runs", "list")

	c.startWorker()
	c.await("the held request", func() bool {
		return slices.ContainsFunc(c.model.Requests(), func(r mockmodel.Request) bool { return r.Last().Content == "hang" })
	})
	c.want(0, "", "runs", "cancel", id)
	c.want(130, "the run was cancelled", "resume", id)
	c.check(c.model.WaitDropped(c.Context(), 1))
	c.want(0, "cancelled", "runs", "show", id)
	c.want(1, "has already ended", "runs", "cancel", id)
}

func oldWorker(c *cluster) {
	c.startWorker()
	options := client.StartWorkflowOptions{ID: "newer", TaskQueue: "it's old worker"}
	_, err := c.temporal().ExecuteWorkflow(c.Context(), options, "catena.run", map[string]int{"version": 99}, []byte("{}"))
	c.check(err)
	c.start("resume", "newer").awaitStderr("the run has format 99")
	c.want(0, "running", "runs", "list")
}

func noModel(c *cluster) {
	c.write("../home/config.json", "{}")
	noOllama := mockmodel.StartDead()
	defer noOllama.Close()
	c.env = append(c.env, "OLLAMA_HOST="+noOllama.URL)
	c.startWorker().awaitStderr("warning: no model is set")
	events := c.want(1, "no model is set", "run", "--json", "hello")
	if first, _, _ := strings.Cut(events, "\n"); !strings.Contains(first, `"type":"run_started"`) || !strings.Contains(first, `"chain":"agent"`) {
		c.Errorf("the first event is %s", first)
	}
}

func largeBatch(c *cluster) {
	// Even compressed, this is more than one payload or one gRPC message.
	random, noise := stress.Rand(c), make([]byte, 48<<10)
	var input, want strings.Builder
	for i := range 120 {
		for j := range noise {
			noise[j] = byte(random.Uint32())
		}
		fmt.Fprintf(&input, "{\"text\": \"<%x>\"}\n", noise)
		if i == 7 {
			fmt.Fprintln(&want, `{"error":"task \"refuse\": not this one"}`)
		} else {
			fmt.Fprintf(&want, "\"<%s>\"\n", hex.EncodeToString(noise))
		}
	}
	c.write("items.jsonl", input.String())
	c.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "on_error": "collect", "run": [
		{"id": "text", "handler": "eval", "expr": "input.text",
		 "transition": {"branches": [{"if": "index == 7", "goto": "refuse"}, {"operator": "default", "goto": "end"}]}},
		{"id": "refuse", "handler": "raise_error", "prompt_template": "not this one"}]}]}`)
	id := c.want(0, "", "run", "--chain", "chain.json", "--input", "@items.jsonl", "--input-type", "jsonl", "--detach")
	c.startWorker()
	if c.want(4, "1 of 120 items failed", "resume", id, "--output", "out.jsonl") != "" || c.read("out.jsonl") != want.String() {
		c.Errorf("the output has %d bytes, want %d", len(c.read("out.jsonl")), want.Len())
	}
	c.want(0, "119 done, 1 failed", "runs", "show", id)

	c.write("items.txt", "small\n"+strings.Repeat("large", 1<<18))
	c.want(2, `item 2 of 2, which starts "largelarge`, "run", "--chain", "echo.json", "--input", "@items.txt", "--input-type", "lines")
}

// A slow machine only makes the calls further apart.
func modelRate(c *cluster) {
	c.startWorker("--model-rate", "2")
	c.startWorker("--model-rate", "2")
	started := time.Now()
	c.want(0, `"re: 15"`, "run", "--chain", "echo.json", "--input-type", "lines", "--input", numbers(16))
	if took := time.Since(started); took < 5*time.Second {
		c.Errorf("two workers made 16 calls in %v, at a limit of 2 a second", took)
	}
}

// The development server has neither TLS nor keys, so a proxy in front of it does.
func tlsAndKey(c *cluster) {
	const key = "the-right-key-for-this-server"
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.address})
	cleartext := new(http.Protocols)
	cleartext.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorLog = &http.Transport{Protocols: cleartext}, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	defer front.Close()
	c.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))

	list := []string{"runs", "list", "--address", front.Listener.Addr().String()}
	c.want(0, "No runs", append(list, "--tls-ca-path", "ca.pem", "--api-key", key)...)
	c.want(1, "Check --namespace, and the API key", append(list, "--tls-ca-path", "ca.pem", "--api-key", "wrong")...)
	c.want(1, "certificate signed by unknown authority", append(list, "--api-key", key)...)
	c.env = append(c.env, "TEMPORAL_API_KEY="+key, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=ca.pem")
	c.want(0, "No runs", list...)

	c.env = append(c.env, "TEMPORAL_ADDRESS="+front.Listener.Addr().String())
	defer c.startWorker().kill()
	c.write("note.txt", "it is "+key)
	c.want(4, "saw: it is [secret:api_key]", "run", "read note.txt")
}

// BenchmarkWorkers times a batch whose model takes a second, on workers that each make four calls at once.
func BenchmarkWorkers(b *testing.B) {
	const items = 240
	for _, workers := range []int{1, 3} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			c := newCluster(b)
			c.model.Answer(func(r mockmodel.Request) mockmodel.Reply {
				time.Sleep(time.Second)
				return obey(r)
			})
			c.write("echo.json", echoing)
			for range workers {
				c.startWorker("--concurrency", "4")
			}
			for b.Loop() {
				c.want(0, fmt.Sprintf(`"re: %d"]`, items-1), "run", "--chain", "echo.json", "--input-type", "lines", "--input", numbers(items))
			}
			b.ReportMetric(float64(b.N*items)/b.Elapsed().Seconds(), "items/s")
		})
	}
}
