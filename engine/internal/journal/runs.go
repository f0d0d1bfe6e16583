package journal

import "github.com/catena/catena/engine"

// A Run is one run of a chain.
type Run struct {
	ID        string `gorm:"primaryKey"`
	SessionID string
	Chain     string
	// Plan is the digest of the blob that holds the chain's text and the run's flags.
	Plan string
	// Outcome is empty while the run goes on, and if its process died.
	Outcome engine.Outcome
	Started int64 `gorm:"index"`
	Ended   int64
}

// Run finds a run by its id.
func (j *Journal) Run(id string) (r Run, err error) {
	return r, j.take(&r, "run", id)
}

// Plans gives the digest of the plan of each run of a session, by the run's id.
func (j *Journal) Plans(session string) (map[string]string, error) {
	// Runs have no index by session, and their entries do.
	rows, err := j.db.Raw("SELECT id, plan FROM runs WHERE id IN (SELECT run_id FROM entries WHERE session_id = ?)", session).Rows()
	if err != nil {
		return nil, j.failed("read", err)
	}
	defer rows.Close()
	plans := map[string]string{}
	for rows.Next() {
		var run, plan string
		if err := rows.Scan(&run, &plan); err != nil {
			return nil, j.failed("read", err)
		}
		plans[run] = plan
	}
	return plans, j.failed("read", rows.Err())
}

// A ListedRun is a run and the folder of its session.
type ListedRun struct {
	Run
	Dir string
}

// Runs lists the latest runs in a folder, or in all if that is "", newest first. A limit of 0 lists all.
func (j *Journal) Runs(dir string, limit int) (list []ListedRun, err error) {
	db := j.db.Table("runs").Select("runs.*, sessions.dir").Joins("CROSS JOIN sessions ON sessions.id = session_id").
		Where("? IN ('', dir)", dir).Order("started DESC")
	if limit > 0 {
		db = db.Limit(limit)
	}
	return list, j.failed("read", db.Find(&list).Error)
}
