package journal

import (
	"encoding/json"
	"strings"

	"gorm.io/gorm"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// Totals are what a run has paid for, over all its passes. They are written in
// the commit of the records that they count, so that a listing need read none.
type Totals struct {
	Input      int   `gorm:"column:input_tokens;not null;default:0"`
	Output     int   `gorm:"column:output_tokens;not null;default:0"`
	CacheRead  int   `gorm:"not null;default:0"`
	CacheWrite int   `gorm:"not null;default:0"`
	NanoUSD    int64 `gorm:"column:nano_usd;not null;default:0"`
	// Unpriced says that the cost of some request is unknown.
	Unpriced bool `gorm:"not null;default:false"`
}

// Usage gives the totals as one sum.
func (t Totals) Usage() llm.Usage {
	if t == (Totals{}) {
		return llm.Usage{}
	}
	return llm.Usage{Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheWrite: t.CacheWrite, USD: llm.Cost{Nano: t.NanoUSD, Known: !t.Unpriced}}
}

func addToTotals(tx *gorm.DB, run string, paid llm.Usage) error {
	return tx.Exec(`UPDATE runs SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,
		cache_read = cache_read + ?, cache_write = cache_write + ?, nano_usd = nano_usd + ?, unpriced = unpriced OR ? WHERE id = ?`,
		paid.Input, paid.Output, paid.CacheRead, paid.CacheWrite, paid.USD.Nano, !paid.Cost().Known, run).Error
}

// count adds what a record has paid for to its run's totals.
func (w *Writer) count(r Record) {
	if paid := engine.PaidIn(r.Event); paid != (llm.Usage{}) {
		w.change(func(tx *gorm.DB) error { return addToTotals(tx, r.Run, paid) })
	}
}

// SetLaunch replaces a run's launch with the blob that has a digest.
func (w *Writer) SetLaunch(run, digest string) {
	w.change(func(tx *gorm.DB) error { return tx.Model(&Run{}).Where("id = ?", run).Update("plan", digest).Error })
}

// addTotals counts the tokens of the runs that earlier formats have stored. Their cost stays unknown.
func addTotals(tx *gorm.DB) error {
	if err := tx.AutoMigrate(&Run{}); err != nil {
		return err
	}
	totals := map[string]llm.Usage{}
	for after, more := int64(0), true; more; {
		// A fork holds copies of its original's entries.
		own := tx.Model(&entry{}).Select("entries.id", "run_id", "records").
			Joins("JOIN runs ON runs.id = run_id AND runs.session_id = entries.session_id")
		page, full, err := pageOf(own.Where("entries.id > ?", after).Order("entries.id"), pageSize)
		if err != nil {
			return err
		}
		for _, e := range page {
			for line := range strings.Lines(e.Records) {
				totals[e.RunID] = totals[e.RunID].Plus(usageOnLine(line))
			}
			after = e.ID
		}
		more = full
	}
	for run, paid := range totals {
		if err := addToTotals(tx, run, paid); err != nil {
			return err
		}
	}
	return nil
}

// usageOnLine reads no more of a reply than its usage, which follows its message. So it
// needs none of the blobs that the message may quote, and a damaged record stops no upgrade.
func usageOnLine(line string) (usage llm.Usage) {
	const key = `"usage":`
	if at := strings.LastIndex(line, key); at >= 0 && typeOf(line) == (engine.Replied{}).Type() {
		_ = json.NewDecoder(strings.NewReader(line[at+len(key):])).Decode(&usage)
	}
	return usage
}
