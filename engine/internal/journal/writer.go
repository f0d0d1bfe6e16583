package journal

import (
	"bytes"
	"encoding/json"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/catena/catena/engine"
)

// A Writer appends to one session, whose lock its user holds. It gathers
// changes until Commit stores them all or none. It is not safe for concurrent use.
type Writer struct {
	journal *Journal
	db      *gorm.DB
	session string
	stored  map[string]bool // digests of blobs
	settled bool            // the session is known to have no open question

	setting       engine.Setting // the latest that was stored
	settingDigest string

	run     string
	lines   bytes.Buffer
	changes []func(*gorm.DB) error
}

// Writer returns a writer for a session.
func (j *Journal) Writer(session string) *Writer {
	db := j.db.Session(&gorm.Session{PrepareStmt: true})
	return &Writer{journal: j, db: db, session: session, stored: map[string]bool{}}
}

// Blob stores a value as JSON, unless it is there already, and returns its digest.
func (w *Writer) Blob(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	digest := digestOf(data)
	if !w.stored[digest] {
		w.changes = append(w.changes, func(tx *gorm.DB) error {
			return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&blob{digest, string(data)}).Error
		})
		w.keep(digest)
	}
	return digest, nil
}

// Setting is [Writer.Blob] for what a step is told, which must not change afterwards.
// That is mostly what the last turn was told, and comparing is quicker than encoding.
func (w *Writer) Setting(setting engine.Setting) (_ string, err error) {
	if !w.stored[w.settingDigest] || !reflect.DeepEqual(setting, w.setting) {
		w.setting = setting
		w.settingDigest, err = w.Blob(setting)
	}
	return w.settingDigest, err
}

// CreateRun stores a new run, and gives the session a title if it has none.
func (w *Writer) CreateRun(run Run, title string) {
	w.exec("INSERT INTO runs (id, session_id, chain, plan, outcome, started, ended) VALUES (?, ?, ?, ?, '', ?, 0)",
		run.ID, w.session, run.Chain, run.Plan, run.Started)
	w.exec("UPDATE sessions SET updated = ?, title = iif(title = '', ?, title) WHERE id = ?", run.Started, title, w.session)
}

// Add appends a record. The records of one commit are of one run.
func (w *Writer) Add(r Record) error {
	const setOutcome = "UPDATE runs SET outcome = ?, ended = ? WHERE id = ?"
	switch e := r.Event.(type) {
	case engine.RunStarted, engine.Cleared:
		w.withdrawApprovals()
	case engine.Asked:
		if e.ID != "" {
			w.openApproval(r, e)
		}
	case Began:
		w.keep(e.Setting)
	case Loaded:
		w.keep(e.Bundle)
	case FileChanging:
		w.keep(e.Before)
	case engine.RunResumed:
		w.exec(setOutcome, "", 0, r.Run)
	case engine.RunEnded:
		w.exec(setOutcome, string(e.Outcome), r.Time.UnixMicro(), r.Run)
		if e.Outcome != engine.Waiting {
			w.withdrawApprovals()
		}
	}
	w.run = r.Run
	whole := w.lines.Len()
	err := appendRecord(&w.lines, r)
	if err != nil {
		w.lines.Truncate(whole)
	}
	return err
}

// exec goes straight to gorm's prepared statement: building it anew would cost a fifth of a commit.
func (w *Writer) exec(statement string, args ...any) {
	w.changes = append(w.changes, func(tx *gorm.DB) error {
		_, err := tx.Statement.ConnPool.ExecContext(tx.Statement.Context, statement, args...)
		return err
	})
}

// Commit stores what has been gathered, or on an error forgets it.
func (w *Writer) Commit() (err error) {
	if w.lines.Len() > 0 {
		w.exec("INSERT INTO entries (session_id, run_id, records) VALUES (?, ?, ?)", w.session, w.run, w.lines.String())
	}
	changes := w.changes
	w.changes = nil
	const keepBuffer = 64 << 10
	if w.lines.Reset(); w.lines.Cap() > keepBuffer {
		w.lines = bytes.Buffer{}
	}
	switch len(changes) {
	case 0:
	case 1:
		err = changes[0](w.db)
	default:
		err = w.db.Transaction(func(tx *gorm.DB) error {
			for _, change := range changes {
				if err := change(tx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		clear(w.stored)
		w.settled = false
	}
	return w.journal.failed("write to", err)
}
