package eval

import (
	"math"
	"math/rand/v2"
	"testing"
)

const trials = 4000

func draws(n int, draw func() float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}

func coin(random *rand.Rand, rate float64) float64 {
	if random.Float64() < rate {
		return 1
	}
	return 0
}

// share gives the part of many trials in which something holds.
func share(holds func() bool) float64 {
	count := 0
	for range trials {
		if holds() {
			count++
		}
	}
	return float64(count) / trials
}

func (e Estimate) covers(truth float64) bool { return e.Low <= truth && truth <= e.High }

// The intervals are worked out from Wilson's formula.
func TestYesAndNoGiveWilsonsInterval(t *testing.T) {
	for _, c := range []struct {
		right, rows int
		low, high   float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		scores := make([]float64, c.rows)
		for i := range c.right {
			scores[i] = 1
		}
		if got := EstimateOf(scores); math.Abs(got.Low-c.low) > 1e-4 || math.Abs(got.High-c.high) > 1e-4 {
			t.Errorf("%d of %d: %+v", c.right, c.rows, got)
		}
	}
}

func TestIntervalsCoverTheTrueRate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{12, 60, 150} {
		for _, rate := range []float64{0.1, 0.35, 0.5, 0.9} {
			covered := share(func() bool { return EstimateOf(draws(rows, func() float64 { return coin(random, rate) })).covers(rate) })
			if covered < 0.92 || covered > 0.985 {
				t.Errorf("%d rows at %v: covered %v", rows, rate, covered)
			}
		}
		covered := share(func() bool {
			return EstimateOf(draws(rows, func() float64 { return math.Sqrt(random.Float64()) })).covers(2.0 / 3)
		})
		if covered < 0.94 || rows > 100 && covered > 0.97 {
			t.Errorf("%d rows of graded scores: covered %v", rows, covered)
		}
	}
}

func TestIntervalsOfGradedScoresAllowForRareFailures(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for _, rows := range []int{10, 20, 60} {
		for _, failing := range []float64{0.03, 0.05, 0.1} {
			const grade = 0.98
			covered := share(func() bool {
				return EstimateOf(draws(rows, func() float64 { return grade * coin(random, 1-failing) })).covers(grade * (1 - failing))
			})
			if covered < 0.91 {
				t.Errorf("%d rows, of which %v fail: covered %v", rows, failing, covered)
			}
		}
		all := func(score float64) Estimate { return EstimateOf(draws(rows, func() float64 { return score })) }
		if good, perfect := all(0.98), all(1); good.Low >= perfect.Low {
			t.Errorf("%d rows: %+v is surer than %+v", rows, good, perfect)
		}
	}
}

func TestRepeatsOfARowCountOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var result Result
	covered := share(func() bool {
		result.Cases = result.Cases[:0]
		for range 40 {
			rate := 0.05 + 0.9*coin(random, 0.5) // a row is easy or hard
			for repeat := range 5 {
				result.Cases = append(result.Cases, Case{Repeat: repeat + 1, Score: coin(random, rate)})
			}
		}
		return EstimateOf(result.Scores()).covers(0.5)
	})
	if covered < 0.93 || covered > 0.975 {
		t.Errorf("covered %v", covered)
	}
}

func TestNoiseIsNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, rows := range []int{2, 5, 20, 100} {
		for _, others := range []int{1, 4} {
			scores := func() []float64 { return draws(rows, func() float64 { return coin(random, 0.5) }) }
			claimed := share(func() (claims bool) {
				first := scores()
				for range others {
					c := Compare(first, scores(), others)
					claims = claims || c.IsGain() || c.IsLoss()
				}
				return claims
			})
			if claimed > 0.06 {
				t.Errorf("%d rows, %d other variants: claimed %v", rows, others, claimed)
			}
		}
	}
}

func TestComparisonCoversAndFindsARealGain(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	compare := func() Comparison {
		return Compare(draws(100, func() float64 { return coin(random, 0.5) }), draws(100, func() float64 { return coin(random, 0.75) }), 1)
	}
	if covered := share(func() bool { c := compare(); return c.Low <= 0.25 && 0.25 <= c.High }); covered < 0.935 || covered > 0.97 {
		t.Errorf("covered %v", covered)
	}
	if found := share(func() bool { return compare().IsGain() }); found < 0.9 {
		t.Errorf("found %v", found)
	}
}

// By the exact sign test, six wins and no loss are the fewest that chance gives less than 5% of the time.
func TestFiveWinsAreTooFew(t *testing.T) {
	for rows := 6; rows <= 200; rows++ {
		other := make([]float64, rows)
		for wins := 1; wins <= 6; wins++ {
			other[wins-1] = 1
			if c := Compare(make([]float64, rows), other, 1); c.IsGain() != (wins == 6) || c.Better != wins {
				t.Errorf("%d wins in %d rows: %+v", wins, rows, c)
			}
		}
	}
}
