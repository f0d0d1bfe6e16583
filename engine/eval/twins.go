package eval

import "cmp"

// Rows with the same input are twins. Each counts in a score, since a frequent input matters more. But they get
// the same reply, and so are one piece of evidence: an interval is that of the distinct inputs, stretched to hold the score.

func markTwins(rows []Row) error {
	first := map[string]int{}
	for i, row := range rows {
		key, err := keyOf(row.Input, row.Files)
		if err != nil {
			return err
		}
		rows[i].TwinOf = first[key]
		first[key] = cmp.Or(first[key], row.Number)
	}
	return nil
}

// distinctScores is [Result.Scores] with one mean for a row and its twins.
func (r Result) distinctScores() (means []float64) {
	var counts []float64
	places := map[int]int{} // by the first row's number
	for _, c := range r.Cases {
		number := cmp.Or(c.Row.TwinOf, c.Row.Number)
		place, seen := places[number]
		if !seen || c.Row.TwinOf == 0 && c.Repeat <= 1 {
			place, means, counts = len(means), append(means, 0), append(counts, 0)
			places[number] = place
		}
		counts[place]++
		means[place] += (c.Score - means[place]) / counts[place]
	}
	return means
}

func (r Result) estimate() Estimate {
	mean, distinct := EstimateOf(r.Scores()).Mean, EstimateOf(r.distinctScores())
	return Estimate{Mean: mean, Low: min(mean, distinct.Low), High: max(mean, distinct.High)}
}

func (r Result) against(first Result, among int) Comparison {
	c, distinct := Compare(first.Scores(), r.Scores(), among), Compare(first.distinctScores(), r.distinctScores(), among)
	c.Low, c.High = min(c.Difference, distinct.Low), max(c.Difference, distinct.High)
	return c
}
