package journal

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine"
)

func mustOpen(t *testing.T, home string) *Journal {
	t.Helper()
	j, err := Open(home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.Close() })
	return j
}

// storeRun stores a session and a run of one id, with a record and a blob that hold text.
func storeRun(t *testing.T, j *Journal, id, text string, at time.Time) (digest string) {
	t.Helper()
	w := j.Writer(id)
	digest, err := w.Blob(text)
	w.CreateRun(Run{ID: id, Started: 1}, id)
	record := Record{Run: id, Time: at, Event: engine.Printed{Text: text}}
	if err := errors.Join(err, j.CreateSession(Session{ID: id}), w.Add(record), w.Commit()); err != nil {
		t.Fatal(err)
	}
	return digest
}

func TestDeletingGivesTheSpaceBackWhileAnotherProcessIsOpen(t *testing.T) {
	for _, autoVacuum := range []string{"as made", "NONE"} { // format 1 had none
		t.Run(autoVacuum, func(t *testing.T) {
			home := t.TempDir()
			j := mustOpen(t, home)
			if autoVacuum == "NONE" {
				if err := errors.Join(j.db.Exec("PRAGMA auto_vacuum = NONE").Error, j.db.Exec("VACUUM").Error); err != nil {
					t.Fatal(err)
				}
			}
			other := mustOpen(t, home)
			storeRun(t, other, "large", strings.Repeat("x", 1<<20), time.Now())
			storeRun(t, other, "twin", "shared", time.Now())
			shared := storeRun(t, other, "kept", "shared", time.Now())

			if err := errors.Join(j.Delete("large"), j.Delete("twin"), j.Shrink()); err != nil {
				t.Fatal(err)
			}
			if size, err := j.Size(); err != nil || size > 200<<10 {
				t.Errorf("%d bytes are left, %v", size, err)
			}
			var mode int
			if err := j.db.Raw("PRAGMA auto_vacuum").Scan(&mode).Error; err != nil || mode != 1 {
				t.Errorf("auto_vacuum is %d, %v: the next deletion would rebuild the database again", mode, err)
			}
			if data, err := other.Blob(shared); err != nil || string(data) != `"shared"` {
				t.Errorf("the shared blob is %s, %v", data, err)
			}
			storeRun(t, other, "later", "", time.Now())
		})
	}
}

func TestAnInterruptedRunWasLastActiveAtItsLastRecord(t *testing.T) {
	j := mustOpen(t, t.TempDir())
	want := time.UnixMicro(5000)
	storeRun(t, j, "a", "", want)
	run, runErr := j.Run("a")
	if got, err := j.LastActive(run); errors.Join(runErr, err) != nil || !got.Equal(want) {
		t.Errorf("got %v, %v, %v; want %v", got, runErr, err, want)
	}
}
