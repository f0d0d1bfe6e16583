package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A Session is a conversation, or the holder of one run that is not a turn.
// Times in the database are Unix microseconds, which both drivers store alike.
type Session struct {
	ID           string `gorm:"primaryKey"`
	Dir          string
	Conversation bool `gorm:"index:sessions_by_age,priority:1"`
	// Title is empty until the first turn.
	Title   string
	Updated int64 `gorm:"index:sessions_by_age,priority:2"`
	// Choices are the person's options for the session.
	Choices map[string]string `gorm:"serializer:json"`
}

// An activeSession is the one that `chat` goes on with in a folder.
type activeSession struct {
	Dir       string `gorm:"primaryKey"`
	SessionID string
}

// NewID returns a name for a session or a run that is short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// CreateSession stores a new session.
func (j *Journal) CreateSession(s Session) error {
	return j.failed("write to", j.db.Create(&s).Error)
}

// SetChoices replaces a session's choices.
func (j *Journal) SetChoices(id string, choices map[string]string) error {
	return j.failed("write to", j.db.Model(&Session{ID: id}).Updates(&Session{Choices: choices}).Error)
}

// SetTitle replaces a session's title. It needs no lock: a writer only ever fills in a title that is empty.
func (j *Journal) SetTitle(id, title string) error {
	return j.failed("write to", j.db.Model(&Session{ID: id}).Update("title", title).Error)
}

// Session finds a session by its id.
func (j *Journal) Session(id string) (s Session, err error) {
	err = j.take(&s, "session", id)
	return s, err
}

func (j *Journal) take(row any, what, id string) error {
	err := j.db.Take(row, "id = ?", id).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return fmt.Errorf("%s %q: %w", what, id, ErrNotFound)
	}
	return j.failed("read", err)
}

// ActiveSession returns the id of a folder's active session, or "".
func (j *Journal) ActiveSession(dir string) (string, error) {
	var active activeSession
	err := j.db.Limit(1).Find(&active, "dir = ?", dir).Error
	return active.SessionID, j.failed("read", err)
}

// SetActiveSession makes a session the active one of a folder.
func (j *Journal) SetActiveSession(dir, id string) error {
	return j.failed("write to", j.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&activeSession{dir, id}).Error)
}

// A SessionQuery picks a page of conversations.
type SessionQuery struct {
	Dir    string // "" for all
	Cursor string // from the page before
	Limit  int    // 0 for all
	// Open names sessions to list even if they have had no turn.
	Open []string
}

// Sessions lists conversations, newest first, and gives the cursor of the next page, if any.
func (j *Journal) Sessions(q SessionQuery) (list []Session, next string, err error) {
	db := j.db.Where("conversation = ? AND (title <> '' OR id IN ?)", true, q.Open).Order("updated DESC, id DESC")
	if q.Dir != "" {
		db = db.Where("dir = ?", q.Dir)
	}
	if q.Cursor != "" {
		text, id, _ := strings.Cut(q.Cursor, "-")
		updated, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, "", fmt.Errorf("%q is not a cursor from an earlier page", q.Cursor)
		}
		db = db.Where("(updated, id) < (?, ?)", updated, id)
	}
	if q.Limit > 0 {
		db = db.Limit(q.Limit + 1)
	}
	if err := db.Find(&list).Error; err != nil {
		return nil, "", j.failed("read", err)
	}
	if q.Limit > 0 && len(list) > q.Limit {
		list = list[:q.Limit]
		last := list[q.Limit-1]
		next = fmt.Sprintf("%d-%s", last.Updated, last.ID)
	}
	return list, next, nil
}
