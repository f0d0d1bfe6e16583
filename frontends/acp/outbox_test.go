package acp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func TestFramesQueueInOrderWhileTheEditorIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		out := newOutbox(w, nil, func(err error) { t.Error(err) })
		defer out.close(time.Second)
		start := time.Now()
		for _, frame := range []string{"a\n", "b\n", "c\n"} {
			fmt.Fprint(out, frame)
			synctest.Wait()
		}
		got := make([]byte, 6)
		if _, err := io.ReadFull(r, got); err != nil || string(got) != "a\nb\nc\n" {
			t.Errorf("got %q, %v", got, err)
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
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for out.waitForRoom(ctx); ctx.Err() == nil; out.waitForRoom(ctx) {
				fmt.Fprintln(out, strings.Repeat("x", 1000))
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
	editor, silence := io.Pipe()
	defer silence.Close()
	a := &agent{conn: sdk.NewConnection(nil, out, editor)}
	shown := newTranscript(a.notify, "s", &capabilities{})
	shown.begin(live)
	record := session.Record{Event: engine.TextDelta{Text: "token "}}
	for b.Loop() {
		out.waitForRoom(b.Context())
		shown.show(record)
	}
}
