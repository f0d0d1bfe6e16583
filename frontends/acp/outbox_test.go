package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// chunks reads the next write of an outbox as "kind:text" for each frame.
func chunks(t *testing.T, r io.Reader) (list []string) {
	t.Helper()
	batch := make([]byte, 1<<20)
	n, err := r.Read(batch)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(batch[:n]) {
		var frame struct{ Params struct{ Update chunkUpdate } }
		if err := json.Unmarshal(line, &frame); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		list = append(list, frame.Params.Update.Update+":"+frame.Params.Update.Content.Text)
	}
	return list
}

func TestFirstPieceGoesAtOnceAndTheRestJoinWhileTheEditorIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		out := newOutbox(w, nil, func(err error) { t.Error(err) })
		defer out.close(time.Second)
		u, start := newUpdates(out, "s"), time.Now()
		out.text(u.message, "a")
		synctest.Wait()
		out.text(u.message, `"b\`)
		out.text(u.message, "é\n")
		out.text(u.thought, "d")
		out.text(u.message, "e")
		got := strings.Join(append(chunks(t, r), chunks(t, r)...), "|")
		if want := "agent_message_chunk:a|agent_message_chunk:\"b\\é\n|agent_thought_chunk:d|agent_message_chunk:e"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if waited := time.Since(start); waited != 0 {
			t.Errorf("the frames waited %v", waited)
		}
	})
}

func TestEditorThatDoesNotReadHoldsUpARunUntilItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer r.Close()
		out := newOutbox(w, nil, func(error) {})
		u := newUpdates(out, "s")
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for out.waitForRoom(ctx); ctx.Err() == nil; out.waitForRoom(ctx) {
				out.text(u.message, strings.Repeat("x", 1000))
			}
		}()
		synctest.Wait()
		if len(out.pending) > 2*backlogPause {
			t.Errorf("%d bytes are queued", len(out.pending))
		}
		cancel()
		out.close(time.Second)
	})
}

func TestPanicBecomesAnError(t *testing.T) {
	var log bytes.Buffer
	a := &agent{log: slog.New(slog.NewTextHandler(&log, nil))}
	_, err := a.guard(func() (any, error) { panic(errors.New("boom")) })
	if err == nil || !strings.Contains(toRPCError(err).Message, "boom") || !strings.Contains(log.String(), "goroutine") {
		t.Errorf("got %v, and logged %q", err, log.String())
	}
}

func BenchmarkTextDelta(b *testing.B) {
	out := newOutbox(io.Discard, nil, func(err error) { b.Error(err) })
	defer out.close(time.Second)
	shown := newTranscript(out, "s", &capabilities{})
	shown.begin(live)
	record := session.Record{Event: engine.TextDelta{Text: "token "}}
	for b.Loop() {
		out.waitForRoom(b.Context())
		shown.show(record)
	}
}
