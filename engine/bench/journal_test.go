package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
)

// tick is a tool that counts. It does not claim to be read-only, so each call is committed before it is made.
type tick struct{ calls *int }

func (tick) Spec() tools.Spec {
	return tools.Spec{Toolset: "bench", Name: "tick", Parameters: json.RawMessage(`{"type":"object"}`)}
}

func (tick) Describe(*tools.Env, tools.Call) (tools.Action, error) {
	return tools.Action{Title: "tick", Kind: tools.Other}, nil
}

func (t tick) Run(context.Context, *tools.Env, tools.Call) (tools.Result, error) {
	*t.calls++
	return tools.Result{}, nil
}

// openSession gives a session on a chain, in a home of its own, under a policy that allows everything.
func openSession(b *testing.B, chain string, own ...tools.Tool) *session.Session {
	dir := b.TempDir()
	check(b, os.WriteFile(filepath.Join(dir, "chain.json"), []byte(chain), 0o600))
	check(b, os.WriteFile(filepath.Join(dir, "policy.json"), []byte(`{"default_action": "allow"}`), 0o600))
	home := session.OpenAt(b.TempDir())
	b.Cleanup(func() { check(b, home.Close()) })
	s, err := home.NewSession(session.Options{Dir: dir, Purpose: config.ForRun, Chain: "chain.json", Policy: "policy.json", Tools: own})
	check(b, err)
	return s
}

type row struct {
	ID   int64
	Text string
}

func BenchmarkJournalledStep(b *testing.B) {
	b.Run("catena", func(b *testing.B) {
		calls := 0
		s := openSession(b, fmt.Sprintf(`{"tasks": [{"id": "tick", "handler": "tools", "tools": {"name": "bench", "tool_name": "tick"},
		  "transition": {"branches": [{"operator": "edge_traversed_at_least", "edge": "tick->tick", "when": "%d", "goto": "end"},
		    {"operator": "default", "goto": "tick"}]}}]}`, steps-1), tick{&calls})
		for b.Loop() {
			_, err := s.Run(b.Context(), "")
			check(b, err)
		}
		if reportPerStep(b); calls != b.N*steps {
			b.Fatalf("%d calls in %d runs", calls, b.N)
		}
	})
	b.Run("insert through gorm", func(b *testing.B) {
		insertRows(b, func(db *gorm.DB, text string) error { return db.Create(&row{Text: text}).Error })
	})
	b.Run("insert prepared", func(b *testing.B) {
		insertRows(b, func(db *gorm.DB, text string) error {
			_, err := db.ConnPool.ExecContext(b.Context(), "INSERT INTO rows (text) VALUES (?)", text)
			return err
		})
	})
}

// insertRows commits one row a step, about as long as a step's records, with the journal's settings.
func insertRows(b *testing.B, insert func(*gorm.DB, string) error) {
	dsn := filepath.Join(b.TempDir(), "bare.db") + "?_journal_mode=WAL&_synchronous=NORMAL&_txlock=immediate"
	db, err := gorm.Open(sqlite.Open(dsn), &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, PrepareStmt: true})
	check(b, err)
	check(b, db.Exec("CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT)").Error)
	pool, err := db.DB()
	check(b, err)
	defer pool.Close()
	text := strings.Repeat("x", 600)
	for b.Loop() {
		for range steps {
			check(b, insert(db, text))
		}
	}
	reportPerStep(b)
}
