package session_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// database opens the rig's journal behind Catena's back.
func (r *rig) database() *sql.DB {
	driver := "sqlite3"
	if slices.Contains(sql.Drivers(), "sqlite") {
		driver = "sqlite"
	}
	db, err := sql.Open(driver, filepath.Join(r.homeDir, "local.db"))
	r.check(err)
	return db
}

func (r *rig) exec(statement string, args ...any) {
	r.Helper()
	db := r.database()
	defer db.Close()
	_, err := db.Exec(statement, args...)
	r.check(err)
}

// stored returns the journal's records, a line each.
func (r *rig) stored() []string {
	db := r.database()
	defer db.Close()
	var all string
	r.check(db.QueryRow("SELECT group_concat(records, '') FROM (SELECT records FROM entries ORDER BY id)").Scan(&all))
	return slices.Collect(strings.Lines(all))
}

// cut leaves the journal of the one run as a crash after these records would have.
func (r *rig) cut(records []string) {
	r.exec(`DELETE FROM entries; DELETE FROM approvals; UPDATE runs SET outcome = '';
		INSERT INTO entries (session_id, run_id, records) SELECT session_id, id, ? FROM runs`, strings.Join(records, ""))
}

func count(records []string, eventType, holding string) (n int) {
	for _, record := range records {
		if strings.HasPrefix(record, eventType+" ") && strings.Contains(record, holding) {
			n++
		}
	}
	return n
}

// What models were sent holds a second copy, which later requests share.
func TestEachMessageIsStoredOnce(t *testing.T) {
	r := newRig(t, func(q request) reply { return reply{text: "answer to " + strings.ToUpper(q.last())} })
	r.write("AGENTS.md", strings.Repeat("house rules ", 2000))
	s, home := r.open("", session.Options{})
	r.say(s, "title")
	r.say(s, "second prompt")
	for range 20 {
		r.say(s, "more")
	}
	r.check(home.Close())

	isSent := func(line string) bool { return strings.HasPrefix(line, "sent ") }
	lines := r.stored()
	if last := strings.Join(lines[len(lines)/2:], ""); strings.Contains(last, "second prompt") {
		t.Error("late requests store an early message again")
	}
	all := strings.Join(slices.DeleteFunc(lines, isSent), "")
	for _, text := range []string{"second prompt", "answer to SECOND PROMPT"} {
		if n := strings.Count(all, text); n != 1 {
			t.Errorf("%q is stored %d times", text, n)
		}
	}
	data, err := os.ReadFile(filepath.Join(r.homeDir, "local.db"))
	r.check(err)
	if n := bytes.Count(data, []byte("house rules")); n == 0 || n > 2*2000 {
		t.Errorf("the project's notes are stored %.1f times", float64(n)/2000)
	}
}

func TestAnEventIsStoredBeforeItIsShown(t *testing.T) {
	r := newRig(t, readThenAnswer)
	r.write("a.txt", "A")
	shown := map[string]int{}
	s, _ := r.open("", session.Options{Show: func(record session.Record) {
		kind := record.Event.Type()
		if shown[kind]++; !strings.HasSuffix(kind, "_delta") && count(r.stored(), kind, "") < shown[kind] {
			t.Errorf("%s was shown before it was stored", kind)
		}
	}})
	r.say(s, "go")
	if shown["call_ended"] != 1 || count(r.stored(), "text_delta", "") != 0 {
		t.Errorf("shown: %v; deltas stored: %d", shown, count(r.stored(), "text_delta", ""))
	}
}

func TestAFailedWriteStopsTheRunBeforeItActs(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() == "touch" {
			return use("local_shell_local_shell", `{"command":"echo x >> log"}`)
		}
		return reply{text: "fine"}
	})
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, "hello")
	r.exec(`CREATE TRIGGER full BEFORE INSERT ON entries WHEN new.records LIKE '%call_started%'
		BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END`)
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "touch"}})
	r.wantError(err, "local.db", "free some disk space")
	if r.read("log") != "" {
		t.Fatal("the command ran though its start was not recorded")
	}

	r.exec("DROP TRIGGER full")
	result, err := s.Resume(t.Context())
	r.check(err)
	if result.Text != "fine" || r.read("log") != "x\n" {
		t.Errorf("the resumed run gave %q and logged %q", result.Text, r.read("log"))
	}
}

func TestADatabaseThatIsNotOursToChangeIsRefusedUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		make func(*rig)
		want string
	}{
		"newer":   {func(r *rig) { r.exec("CREATE TABLE future (x); PRAGMA user_version = 99") }, "upgrade catena"},
		"foreign": {func(r *rig) { r.exec("CREATE TABLE kv (key, value)") }, "another program's"},
		"damaged": {func(r *rig) {
			r.check(os.WriteFile(filepath.Join(r.homeDir, "local.db"), bytes.Repeat([]byte("junk"), 999), 0o600))
		}, "move it aside"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			c.make(r)
			before, err := os.ReadFile(filepath.Join(r.homeDir, "local.db"))
			r.check(err)
			s, home := r.open("", session.Options{})
			_, err = s.Prompt(t.Context(), engine.Prompt{{Text: "hi"}})
			r.wantError(err, "local.db", c.want)
			r.check(home.Close())
			if after, _ := os.ReadFile(filepath.Join(r.homeDir, "local.db")); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}
