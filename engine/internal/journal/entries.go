package journal

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
)

// pageSize is how many entries are read at once.
const pageSize = 256

// An entry holds the records of one commit, a line each. One row for all of
// them makes a step cost one insert.
type entry struct {
	ID        int64  `gorm:"primaryKey;autoIncrement:false"`
	SessionID string `gorm:"index"`
	RunID     string
	Records   string
}

// A Selection picks records of one session.
type Selection struct {
	Session string
	Run     string            // "" for all
	Wanted  func(string) bool // by event type; nil for all
}

// Read visits records in the order in which they were written.
func (j *Journal) Read(s Selection, visit func(Record)) error {
	for after := int64(0); ; {
		page, err := j.entriesAfter(s, after)
		if err != nil {
			return j.failed("read", err)
		}
		for _, e := range page {
			if err := e.visit(s.Wanted, visit); err != nil {
				return j.failed("read", err)
			}
			after = e.ID
		}
		if len(page) < pageSize {
			return nil
		}
	}
}

// entriesAfter reads a page at a time, so that a slow visitor never holds the connection.
func (j *Journal) entriesAfter(s Selection, after int64) (page []entry, err error) {
	db := j.db.Table("entries").Select("id", "run_id", "records").Where("session_id = ? AND id > ?", s.Session, after)
	if s.Run != "" {
		db = db.Where("run_id = ?", s.Run)
	}
	rows, err := db.Order("id").Limit(pageSize).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() { // by hand, at half the cost of Find
		var e entry
		if err := rows.Scan(&e.ID, &e.RunID, &e.Records); err != nil {
			return nil, err
		}
		page = append(page, e)
	}
	return page, rows.Err()
}

func (e entry) visit(wanted func(string) bool, visit func(Record)) error {
	// Zeros from a lost sector could hide records inside a line that is passed over.
	if strings.IndexByte(e.Records, 0) >= 0 {
		return fmt.Errorf("malformed entry %d", e.ID)
	}
	for line := range bytes.Lines([]byte(e.Records)) {
		record, err := parseRecord(line, wanted)
		if err != nil {
			return err
		}
		if record.Run = e.RunID; record.Event != nil {
			visit(record)
		}
	}
	return nil
}

// ReadBack visits the records of some types, newest first, across the sessions
// of a folder, or of all if that is "". It stops when visit returns false.
func (j *Journal) ReadBack(dir string, types []string, visit func(Session, Record) bool) error {
	wanted := func(kind string) bool { return slices.Contains(types, kind) }
	for before := int64(math.MaxInt64); ; {
		var page []struct {
			Entry entry `gorm:"embedded"`
			Dir   string
		}
		err := j.db.Table("entries").Select("entries.*, sessions.dir").Joins("CROSS JOIN sessions ON sessions.id = session_id").
			Where("entries.id < ? AND ? IN ('', dir)", before, dir).Order("entries.id DESC").Limit(pageSize).Find(&page).Error
		if err != nil || len(page) == 0 {
			return j.failed("read", err)
		}
		for _, row := range page {
			var records []Record
			if err := row.Entry.visit(wanted, func(r Record) { records = append(records, r) }); err != nil {
				return j.failed("read", err)
			}
			for _, r := range slices.Backward(records) {
				if !visit(Session{ID: row.Entry.SessionID, Dir: row.Dir}, r) {
					return nil
				}
			}
			before = row.Entry.ID
		}
	}
}
