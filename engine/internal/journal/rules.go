package journal

import (
	"fmt"

	"github.com/catena/catena/policies"
)

// A SavedRule is what an "always" answer left behind for a project.
type SavedRule struct {
	ID      string        `gorm:"primaryKey"`
	Project string        `gorm:"index"`
	Rule    policies.Rule `gorm:"serializer:json"`
	Saved   int64
}

// SaveRules stores rules for a project. One that is there already stays as it is.
func (j *Journal) SaveRules(project string, rules []policies.Rule, now int64) error {
	rows := make([]SavedRule, len(rules))
	for i, rule := range rules {
		const idLength = 10
		id := digestOf(fmt.Appendf(nil, "%q %#v", project, rule))[:idLength]
		rows[i] = SavedRule{id, project, rule, now}
	}
	return j.failed("write to", createIfAbsent(j.db, rows))
}

// SavedRules lists the rules of all projects, oldest first.
func (j *Journal) SavedRules() (list []SavedRule, err error) {
	err = j.db.Order("saved, id").Find(&list).Error
	return list, j.failed("read", err)
}

// RemoveRule deletes a saved rule.
func (j *Journal) RemoveRule(id string) error {
	deleted := j.db.Delete(&SavedRule{}, "id = ?", id)
	if deleted.Error == nil && deleted.RowsAffected == 0 {
		return fmt.Errorf("rule %q: %w", id, ErrNotFound)
	}
	return j.failed("write to", deleted.Error)
}
