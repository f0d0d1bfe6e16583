package journal

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine"
)

// longSession stores more records than are read ahead, and gives their texts.
func longSession(t *testing.T) (j *Journal, texts []string) {
	t.Helper()
	j = mustOpen(t, t.TempDir())
	w := j.Writer("s")
	for i := range 2*handfulsAhead*handfulSize + 1 {
		texts = append(texts, strconv.Itoa(i))
		if err := w.Add(Record{Run: "r", Time: time.Now(), Event: engine.Printed{Text: texts[i]}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(j.CreateSession(Session{ID: "s"}), w.Commit()); err != nil {
		t.Fatal(err)
	}
	return j, texts
}

func TestReadingAheadGivesAllBeforeADamagedRecordInOrder(t *testing.T) {
	j, want := longSession(t)
	if err := appendEntry(j.db, entry{SessionID: "s", RunID: "r", Records: "damaged\n"}); err != nil {
		t.Fatal(err)
	}
	records := j.ReadAhead(Selection{Session: "s"})
	defer records.Close()
	var got []string
	err := records.Each(func(r Record) { got = append(got, r.Event.(engine.Printed).Text) })
	if !slices.Equal(got, want) || err == nil || !strings.Contains(err.Error(), "malformed record") {
		t.Errorf("got %d of %d records, and %v", len(got), len(want), err)
	}
}

func TestReadingAheadEndsWhenClosedEarly(t *testing.T) {
	j, _ := longSession(t)
	records := j.ReadAhead(Selection{Session: "s"})
	<-records.handfuls
	records.Close()
	if _, open := <-records.handfuls; open {
		t.Error("it still reads")
	}
}
