package journal

import (
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/catena/catena/engine"
)

// A Run is one run of a chain.
type Run struct {
	ID        string `gorm:"primaryKey"`
	SessionID string `gorm:"index"`
	Chain     string
	// Launch is the digest of the blob that holds the chain's text and the run's flags.
	Launch string `gorm:"column:plan"`
	// Outcome is empty while the run goes on, and if its process died.
	Outcome engine.Outcome
	Started int64 `gorm:"index"`
	Ended   int64
	Totals  `gorm:"embedded"`
}

// Run finds a run by its id.
func (j *Journal) Run(id string) (r Run, err error) {
	err = j.take(&r, "run", id)
	return r, err
}

// Launches gives the digest of the launch of each run that a session has records of, by the
// run's id. In a fork, those include the original's runs.
func (j *Journal) Launches(session string) (map[string]string, error) {
	recorded := j.db.Model(&entry{}).Select("run_id").Where("session_id = ?", session)
	rows, err := j.db.Model(&Run{}).Select("id", "plan").Where("id IN (?)", recorded).Rows()
	if err != nil {
		return nil, j.failed("read", err)
	}
	defer rows.Close()
	launches := map[string]string{}
	for rows.Next() {
		var run, digest string
		if err := rows.Scan(&run, &digest); err != nil {
			return nil, j.failed("read", err)
		}
		launches[run] = digest
	}
	return launches, j.failed("read", rows.Err())
}

// CountRuns counts a session's own runs.
func (j *Journal) CountRuns(session string) (count int64, err error) {
	err = j.db.Model(&Run{}).Where("session_id = ?", session).Count(&count).Error
	return count, j.failed("read", err)
}

// LastActive gives the time of a run's end or, if it has none, of its last record that can be read.
func (j *Journal) LastActive(run Run) (time.Time, error) {
	if run.Outcome != "" {
		return time.UnixMicro(run.Ended), nil
	}
	var last entry
	if err := j.db.Order("id DESC").Limit(1).Find(&last, "session_id = ? AND run_id = ?", run.SessionID, run.ID).Error; err != nil {
		return time.Time{}, j.failed("read", err)
	}
	active := time.UnixMicro(run.Started)
	p := j.parser()
	for line := range strings.Lines(last.Records) {
		// A rerun starts with copies of older records.
		if record, err := p.parseRecord(line); err == nil && record.Time.After(active) {
			active = record.Time
		}
	}
	return active, nil
}

// A ListedRun is a run and what its session says of it.
type ListedRun struct {
	Run
	Dir string
	// Conversation says that the run is a turn of one.
	Conversation bool
}

func (j *Journal) listedRuns() *gorm.DB {
	return j.db.Model(&Run{}).Select("runs.*, sessions.dir, sessions.conversation").Joins("CROSS JOIN sessions ON sessions.id = session_id")
}

// ListedRun finds a run by its id.
func (j *Journal) ListedRun(id string) (ListedRun, error) {
	var run ListedRun
	found := j.listedRuns().Find(&run, "runs.id = ?", id)
	if found.Error == nil && found.RowsAffected == 0 {
		return run, fmt.Errorf("run %q: %w", id, ErrNotFound)
	}
	return run, j.failed("read", found.Error)
}

// Runs lists the latest runs in a folder, or in all if that is "", newest first. A limit of 0 lists all.
func (j *Journal) Runs(dir string, limit int) ([]ListedRun, error) {
	return j.latest(j.listedRuns(), dir, limit)
}

// CaseKey is the choice that marks the session of an eval's case.
const CaseKey = "eval-case"

// RunsButCases is [Journal.Runs] without the cases of evals.
func (j *Journal) RunsButCases(dir string, limit int) ([]ListedRun, error) {
	return j.latest(j.listedRuns().Where("instr(coalesce(sessions.choices, ''), ?) = 0", `"`+CaseKey+`":`), dir, limit)
}

func (j *Journal) latest(runs *gorm.DB, dir string, limit int) (list []ListedRun, err error) {
	db := runs.Where("? IN ('', dir)", dir).Order("started DESC")
	if limit > 0 {
		db = db.Limit(limit)
	}
	err = db.Find(&list).Error
	return list, j.failed("read", err)
}
