package eval

import "math"

// An Estimate is a mean, and the interval that holds the true one 95% of the time.
type Estimate struct{ Mean, Low, High float64 }

const alpha = 0.05

// EstimateOf takes one score from 0 to 1 for each row. For scores of 0 and 1 it gives Wilson's interval.
//
// Scores in between vary less, and get a narrower one. But rows that agree with each other do not show that all
// rows do, so each end allows for rows that the sample has missed: ones that score 0 below, and 1 above.
func EstimateOf(scores []float64) Estimate {
	if len(scores) == 0 {
		return Estimate{High: 1}
	}
	n := float64(len(scores))
	mean, squares := spread(scores)
	return Estimate{Mean: mean, Low: mean - reachBelow(mean, squares/n, n), High: mean + reachBelow(1-mean, squares/n, n)}
}

// reachBelow is how far under a sample's mean the true one may lie. Scores of only 0 and
// top would have the same mean and variance, so it is Wilson's distance on that scale.
func reachBelow(mean, variance, n float64) float64 {
	if mean <= 0 {
		return 0
	}
	top := mean + variance/mean
	p, z := mean/top, normalQuantile(alpha)
	low := (p + z*z/(2*n) - z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))) / (1 + z*z/n)
	return mean - top*max(low, 0)
}

// A Comparison sets a variant against another on the same rows.
type Comparison struct {
	// Better and Worse count the rows that it won and lost.
	Better int `json:"better"`
	Worse  int `json:"worse"`
	// Difference is its score less the other's, and lies between Low and High.
	Difference float64 `json:"difference"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
}

// IsGain reports whether the variant is better by more than noise.
func (c Comparison) IsGain() bool { return c.Low > 0 }

// IsLoss reports whether the variant is worse by more than noise.
func (c Comparison) IsLoss() bool { return c.High < 0 }

// Compare sets other against first, which have one score for each of the same rows. among is
// how many comparisons are made at once: their intervals then all hold 95% of the time.
//
// It is a t interval of the rows' differences, with one win and one loss added, as Bonett and
// Price (2012) do for paired proportions. Without those, three wins of three would be a certainty.
func Compare(first, other []float64, among int) Comparison {
	var c Comparison
	differences := make([]float64, len(first))
	for i := range first {
		const rounding = 1e-9
		differences[i] = other[i] - first[i]
		if differences[i] > rounding {
			c.Better++
		} else if differences[i] < -rounding {
			c.Worse++
		}
	}
	c.Difference, _ = spread(differences)
	if len(first) < 2 {
		c.Low, c.High = -1, 1
		return c
	}
	centre, squares := spread(append(differences, 1, -1))
	half := tQuantile(alpha/float64(max(among, 1)), len(first)-1) * math.Sqrt(squares) / float64(len(first)+2)
	c.Low, c.High = max(-1, min(c.Difference, centre-half)), min(1, max(c.Difference, centre+half))
	return c
}

// spread gives the mean, and the sum of the squared distances from it.
func spread(values []float64) (mean, squares float64) {
	for _, value := range values {
		mean += value
	}
	mean /= float64(max(len(values), 1))
	for _, value := range values {
		squares += (value - mean) * (value - mean)
	}
	return mean, squares
}

// normalQuantile is the distance that a normal value exceeds, either way, with the given chance.
func normalQuantile(chance float64) float64 { return math.Sqrt2 * math.Erfinv(1-chance) }

// tQuantile is the same for Student's t: exact for 1 and 2 degrees of freedom, and else by Fisher's series.
func tQuantile(chance float64, freedom int) float64 {
	switch within := 1 - chance; freedom {
	case 1:
		return math.Tan(math.Pi / 2 * within)
	case 2:
		return within * math.Sqrt(2/(1-within*within))
	}
	z, v := normalQuantile(chance), float64(freedom)
	s := z * z
	return z * (1 + (s+1)/(4*v) + ((5*s+16)*s+3)/(96*v*v) + (((3*s+19)*s+17)*s-15)/(384*v*v*v))
}
