package journal

import (
	"bytes"
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/catena/catena/engine"
)

// A Writer appends to one session, whose lock its user holds. It gathers
// changes until Commit stores them all or none. It is not safe for concurrent use.
type Writer struct {
	journal *Journal
	session string
	stored  map[string]bool // digests of blobs
	settled bool            // the session is known to have no open question

	run     string
	batch   batch // of that run
	lines   bytes.Buffer
	changes []func(*gorm.DB) error
}

// Writer returns a writer for a session.
func (j *Journal) Writer(session string) *Writer {
	return &Writer{journal: j, session: session, stored: map[string]bool{}}
}

// Blob stores a value as JSON, unless it is there already, and returns its digest.
func (w *Writer) Blob(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return w.storeBlob(data), nil
}

func (w *Writer) storeBlob(data []byte) string {
	digest := digestOf(data)
	if !w.stored[digest] {
		w.change(func(tx *gorm.DB) error { return createIfAbsent(tx, &blob{digest, string(data)}) })
		w.keep(digest)
	}
	return digest
}

// CreateRun stores a new run, and gives the session a title if it has none.
func (w *Writer) CreateRun(run Run, title string) {
	run.SessionID = w.session
	w.change(func(tx *gorm.DB) error { return tx.Create(&run).Error })
	w.change(func(tx *gorm.DB) error {
		return tx.Model(&Session{ID: w.session}).Updates(map[string]any{
			"updated": run.Started,
			"title":   gorm.Expr("iif(title = '', ?, title)", title),
		}).Error
	})
}

// Add appends a record. The records of one commit are of one run.
func (w *Writer) Add(r Record) error {
	switch e := r.Event.(type) {
	case engine.RunStarted:
		w.withdrawApprovals()
		if err := w.UseInput(e.Input); err != nil {
			return err
		}
		if w.batch.parts != nil {
			e.Input = nil
			r.Event = batchStarted{e, w.batch.parts}
		}
	case engine.Cleared, engine.Rewound:
		w.withdrawApprovals()
	case engine.Asked:
		if e.ID != "" {
			w.openApproval(r, e)
		}
	case Began:
		w.keep(e.Setting)
	case Sent:
		folded, err := w.foldSent(e)
		if err != nil {
			return err
		}
		r.Event = folded
	case Loaded:
		w.keep(e.Bundle)
	case FileChanging:
		w.keep(e.Before)
	case engine.RunResumed:
		w.setOutcome(r.Run, "", 0)
	case engine.RunEnded:
		w.setOutcome(r.Run, e.Outcome, r.Time.UnixMicro())
		if e.Outcome != engine.Waiting {
			w.withdrawApprovals()
		}
	}
	if w.lines.Len() >= pageBytes { // an entry is read whole
		w.endEntry()
	}
	w.count(r)
	w.run = r.Run
	whole := w.lines.Len()
	err := appendRecord(&w.lines, r, w.batch)
	if err != nil {
		w.lines.Truncate(whole)
	}
	return err
}

// Gathered gives the bytes of the entry that records are being added to.
func (w *Writer) Gathered() int { return w.lines.Len() }

func (w *Writer) setOutcome(run string, outcome engine.Outcome, ended int64) {
	w.change(func(tx *gorm.DB) error {
		return tx.Model(&Run{}).Where("id = ?", run).Select("outcome", "ended").Updates(Run{Outcome: outcome, Ended: ended}).Error
	})
}

// change adds to what the next commit does.
func (w *Writer) change(apply func(tx *gorm.DB) error) { w.changes = append(w.changes, apply) }

func (w *Writer) endEntry() {
	if w.lines.Len() > 0 {
		e := entry{SessionID: w.session, RunID: w.run, Records: w.lines.String()}
		w.change(func(tx *gorm.DB) error { return appendEntry(tx, e) })
	}
	w.lines = bytes.Buffer{}
}

// Commit stores what has been gathered, or on an error forgets it.
func (w *Writer) Commit() error {
	w.endEntry()
	changes := w.changes
	w.changes = nil
	if len(changes) == 0 {
		return nil
	}
	err := w.journal.db.Transaction(func(tx *gorm.DB) error {
		for _, apply := range changes {
			if err := apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		clear(w.stored)
		w.settled, w.batch = false, batch{}
	}
	return w.journal.failed("write to", err)
}

// appendEntry leaves the id to SQLite, which gives one above all others.
func appendEntry(tx *gorm.DB, e entry) error { return tx.Omit("id").Create(&e).Error }

func createIfAbsent(tx *gorm.DB, rows any) error {
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(rows).Error
}
