package trace_test

import (
	"path/filepath"
	"testing"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// growingLoop makes 200 values of 200 KB on average, 40 MB in all.
const growingLoop = `{"tasks": [{"id": "a", "handler": "eval", "expr": "text(previous_output ?? '') + repeat('x', 2000)", "transition": {"branches": [
  {"operator": "edge_traversed_at_least", "edge": "a->a", "when": "199", "goto": "end"}, {"operator": "default", "goto": "a"}]}}]}`

// mapThenAsk has the sum of the lengths of its calls' results as its output.
func mapThenAsk(over, body string) string {
	return `{"tasks": [{"id": "each", "handler": "map", "over": "` + over + `", "next": "go", "run": [` + body + `]},
	  {"id": "go", "handler": "ask", "prompt_template": "Go on?", "next": "sum"}, {"id": "sum", "handler": "eval", "expr": "sum(tasks.each)"}]}`
}

func measured(text string, times int) string {
	call := work("call", text, times)
	return call[:len(call)-1] + `, "next": "length"}, {"id": "length", "handler": "eval", "expr": "len(previous_output)"}`
}

// A gaugedWriter reads a gauge after each so many bytes.
type gaugedWriter struct {
	gauge   *gauge
	written int
}

func (w *gaugedWriter) Write(data []byte) (int, error) {
	const every = 8 << 20
	if w.written/every != (w.written+len(data))/every {
		w.gauge.read()
	}
	w.written += len(data)
	return len(data), nil
}

func TestALoopKeepsNoOldValues(t *testing.T) {
	r := newRig(t)
	running := newGauge(t)
	result := r.run(growingLoop, "", engine.Done, session.Options{Show: func(record session.Record) {
		if record.Event.Address() == "a#100" {
			running.read()
		}
	}})
	running.wantBelow(8, "the run")

	out := gaugedWriter{gauge: newGauge(t)}
	r.check(r.trace(result.Run).WriteJSON(&out))
	out.gauge.wantBelow(12, "its JSON")
	if len(result.Text) != 400_000 || out.written < 80_000_000 {
		t.Errorf("the output has %d bytes, and the JSON %d", len(result.Text), out.written)
	}
}

func TestReadingARunDoesNotHoldItsResults(t *testing.T) {
	const lanes, bytesEach = 400, 80_000
	r := newRig(t)
	run := r.run(mapThenAsk("1..400", measured("'ab'", bytesEach/2)), "", engine.Waiting, session.Options{}).Run

	resuming := newGauge(t)
	result, err := r.resume(run, resuming.read)
	r.check(err)
	resuming.wantBelow(10, "resuming")
	if result.Output != lanes*bytesEach || r.calls.Load() != lanes {
		t.Errorf("the output is %v, after %d calls", result.Output, r.calls.Load())
	}

	out := gaugedWriter{gauge: newGauge(t)}
	r.check(r.trace(run).WriteJSON(&out))
	out.gauge.wantBelow(12, "the JSON")
}

func TestAnOutlineDoesNotGrowWithTheStepsOfALane(t *testing.T) {
	r := newRig(t)
	run := r.run(`{"tasks": [{"id": "each", "handler": "map", "over": "1..500", "run": [{"id": "a", "handler": "noop", "transition": {"branches": [
	  {"operator": "edge_traversed_at_least", "edge": "a->a", "when": "79", "goto": "end"}, {"operator": "default", "goto": "a"}]}}]}]}`, "", engine.Done, session.Options{}).Run

	reading := newGauge(t)
	tree := r.trace(run)
	reading.read()
	reading.wantBelow(14, "a trace of 40,000 steps")
	if steps := tree.Open(tree.Steps[0].Steps[499]).Steps; len(steps) != 80 || steps[79].Outcome != engine.Done {
		t.Errorf("the last lane has %d steps", len(steps))
	}
}

func TestARecordThatGoesMissingStopsAResumeBeforeItCallsAgain(t *testing.T) {
	r := newRig(t)
	question := `{"id": "ask", "handler": "ask", "prompt_template": "Go on?"}`
	call := work("call", "'ab'", 10_000)
	body := call[:len(call)-1] + `, "next": "ask"}, ` + question
	run := r.run(`{"tasks": [{"id": "each", "handler": "map", "over": "1..300", "concurrency": 1, "run": [`+body+`]}]}`, "", engine.Waiting, session.Options{}).Run
	tree := r.trace(run)
	db, err := gorm.Open(sqlite.Open(filepath.Join(r.dir, "home", "local.db")))
	if err != nil {
		t.Skip("this needs SQLite through cgo:", err)
	}
	pool, err := db.DB()
	r.check(err)
	defer func() { r.check(pool.Close()) }()
	// The next pass has scanned the record by its first commit, and is then at its first lane.
	r.check(db.Exec(`CREATE TRIGGER loss AFTER INSERT ON entries BEGIN DELETE FROM entries WHERE records LIKE '%each[150]/call%'; END`).Error)

	_, err = r.resume(run, func() {})
	if err == nil || r.calls.Load() != 300 {
		t.Errorf("the resume made %d more calls, and ended with %v", r.calls.Load()-300, err)
	}
	if err := tree.WriteJSON(&gaugedWriter{gauge: newGauge(t)}); err == nil {
		t.Error("the trace was written without a word")
	}
}
