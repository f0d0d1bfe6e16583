package eval

import (
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine/llm"
)

// A Case is one run of a variant on a row. Its Output, Error and Note have no secrets; its Row is as the user gave it.
type Case struct {
	Row Row `json:"-"`
	// Repeat counts from 1.
	Repeat int `json:"repeat"`
	// Run is the id of the journalled run, which [session.Home.Trace] opens.
	Run    string  `json:"run"`
	Output any     `json:"output"`
	Score  float64 `json:"score"`
	// Error says why the run failed. The score is then 0.
	Error string `json:"error,omitempty"`
	// Note is the scorer's words: what differs, the judge's reason, or the end of a failed command's output.
	Note string `json:"note,omitempty"`
	// Refused holds the titles of the calls that needed an approval, which nobody was there to give.
	Refused []string `json:"refused,omitempty"`
	// Usage and Took are what the run takes without the cache, and leave the scoring out.
	Usage llm.Usage     `json:"usage"`
	Took  time.Duration `json:"took_ns"`
	// Replies counts the run's replies, and Cached those of them that were not paid for again.
	Replies int `json:"replies"`
	Cached  int `json:"cached"`
	// Models are those that replied, as "provider/model".
	Models []string `json:"models,omitempty"`
	// Resumed marks a case that an unfinished eval had already run.
	Resumed bool `json:"-"`

	// lostRequest marks a case that failed with a request. It is not kept, since the server may be well by the next try.
	lostRequest bool
}

// Failed reports whether the run gave no output.
func (c Case) Failed() bool { return c.Error != "" }

// A Result is a variant's cases, by row and then by repeat.
type Result struct {
	Variant Variant
	Cases   []Case
	// Parallel is how many cases could run at once.
	Parallel int

	// scoredPaths are the fields of the output that the score reads.
	scoredPaths [][]string
}

// Scores gives each row's mean score. The repeats of a row say little about other rows, so together they count once.
func (r Result) Scores() (scores []float64) {
	for _, c := range r.Cases {
		if c.Repeat <= 1 {
			scores = append(scores, 0)
		}
		mean := &scores[len(scores)-1]
		*mean += (c.Score - *mean) / float64(max(c.Repeat, 1))
	}
	return scores
}

// A Summary is a variant's line in a report. Its tokens, cost and time are what all its cases take without the cache.
type Summary struct {
	Chain string `json:"chain"`
	// Model is the one that was asked for, or else those that replied.
	Model  string        `json:"model"`
	Cases  int           `json:"cases"`
	Failed int           `json:"failed"`
	Score  float64       `json:"score"`
	Low    float64       `json:"low"`
	High   float64       `json:"high"`
	Tokens int           `json:"tokens"`
	USD    llm.Cost      `json:"usd"`
	Took   time.Duration `json:"-"`
}

// Summary adds the cases up.
func (r Result) Summary() Summary {
	estimate := r.estimate()
	s := Summary{Chain: r.Variant.Name, Model: r.Variant.Model, Cases: len(r.Cases), Score: estimate.Mean, Low: estimate.Low, High: estimate.High}
	var usage llm.Usage
	var models []string
	for _, c := range r.Cases {
		usage, models = usage.Plus(c.Usage), append(models, c.Models...)
		s.Took += c.Took
		if c.Failed() {
			s.Failed++
		}
	}
	if s.Model == "" {
		slices.Sort(models)
		s.Model = strings.Join(slices.Compact(models), ", ")
	}
	s.Tokens, s.USD = usage.Tokens(), usage.Cost()
	return s
}

// A Report is a whole eval.
type Report struct {
	Variants []Summary `json:"variants"`
	// Comparisons[i] sets Variants[i+1] against Variants[0].
	Comparisons []Comparison `json:"comparisons"`
	// Results has the cases of each variant, which are of the same rows in the same order.
	Results []Result `json:"-"`
}

// ReportOf sums up the results of variants on the same rows.
func ReportOf(results ...Result) Report {
	report := Report{Results: results, Comparisons: []Comparison{}}
	for i, result := range results {
		report.Variants = append(report.Variants, result.Summary())
		if i > 0 {
			report.Comparisons = append(report.Comparisons, result.against(results[0], len(results)-1))
		}
	}
	return report
}
