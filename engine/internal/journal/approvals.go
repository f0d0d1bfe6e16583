package journal

import (
	"gorm.io/gorm"

	"github.com/catena/catena/engine"
)

// An Approval is a question that any process may answer, without the session's lock.
type Approval struct {
	ID        string `gorm:"primaryKey"`
	SessionID string `gorm:"index"`
	RunID     string
	Question  engine.Question `gorm:"serializer:json"`
	Asked     int64
	Expires   int64          // 0 for never
	Answer    *engine.Answer `gorm:"serializer:json"` // nil while it is open
}

// Approval finds a question by its id, answered or not.
func (j *Journal) Approval(id string) (a Approval, err error) {
	err = j.take(&a, "approval", id)
	return a, err
}

// OpenApprovals lists the unanswered questions of a session, or of all if that is "", oldest first.
func (j *Journal) OpenApprovals(session string) (list []Approval, err error) {
	db := j.db.Where("answer IS NULL").Where(&Approval{SessionID: session})
	err = db.Order("asked").Find(&list).Error
	return list, j.failed("read", err)
}

// Settle stores an answer unless the question has one. It returns the question
// with the answer that counts, and whether that is this one.
func (j *Journal) Settle(id string, answer engine.Answer) (a Approval, won bool, err error) {
	update := j.db.Where("id = ? AND answer IS NULL", id).Updates(&Approval{Answer: &answer})
	if update.Error != nil {
		return a, false, j.failed("write to", update.Error)
	}
	a, err = j.Approval(id)
	return a, update.RowsAffected == 1, err
}

func (w *Writer) openApproval(r Record, asked engine.Asked) {
	row := Approval{ID: asked.ID, SessionID: w.session, RunID: r.Run, Question: asked.Question, Asked: r.Time.UnixMicro()}
	if limit := asked.Timeout(); limit > 0 {
		row.Expires = r.Time.Add(limit).UnixMicro()
	}
	w.settled = false
	w.change(func(tx *gorm.DB) error { return tx.Create(&row).Error })
}

// withdrawApprovals drops the questions that no run waits for any more.
func (w *Writer) withdrawApprovals() {
	if !w.settled {
		w.settled = true
		w.change(func(tx *gorm.DB) error {
			return tx.Delete(&Approval{}, "session_id = ? AND answer IS NULL", w.session).Error
		})
	}
}
