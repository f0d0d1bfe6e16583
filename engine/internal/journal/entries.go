package journal

import (
	"math"
	"slices"

	"gorm.io/gorm"
)

// A page is the entries that are read at once. It ends at either limit.
const (
	pageSize  = 256
	pageBytes = 1 << 20
)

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
	p := j.parser()
	return j.failed("read", j.eachEntry(s, func(e entry) error {
		return p.parseEntry(e, s.Wanted, func(r Stored) { visit(r.Record) })
	}))
}

// eachEntry reads a page at a time, so that a slow visitor never holds the connection.
func (j *Journal) eachEntry(s Selection, visit func(entry) error) error {
	for after := int64(0); ; {
		page, full, err := pageOf(j.entries(s).Where("id > ?", after), pageSize)
		if err != nil {
			return err
		}
		for _, e := range page {
			if err := visit(e); err != nil {
				return err
			}
			after = e.ID
		}
		if !full {
			return nil
		}
	}
}

func (j *Journal) entries(s Selection) *gorm.DB {
	query := j.db.Model(&entry{}).Select("id", "run_id", "records").Where("session_id = ?", s.Session).Order("id")
	if s.Run != "" {
		query = query.Where("run_id = ?", s.Run)
	}
	return query
}

// pageOf reads a query's first entries. A full page may have more after it.
func pageOf(query *gorm.DB, limit int) (page []entry, full bool, err error) {
	rows, err := query.Limit(limit).Rows()
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	size := 0
	for size < pageBytes && rows.Next() {
		var e entry
		if err := rows.Scan(&e.ID, &e.RunID, &e.Records); err != nil { // gorm's scan costs more than the read
			return nil, false, err
		}
		page = append(page, e)
		size += len(e.Records)
	}
	return page, len(page) == limit || size >= pageBytes, rows.Err()
}

// ReadBack visits the records of some types, newest first, across the sessions
// of a folder, or of all if that is "". It stops when visit returns false.
func (j *Journal) ReadBack(dir string, types []string, visit func(Session, Record) bool) error {
	wanted := func(kind string) bool { return slices.Contains(types, kind) }
	p := j.parser()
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
			if err := p.parseEntry(row.Entry, wanted, func(r Stored) { records = append(records, r.Record) }); err != nil {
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
