package chains

import (
	"math"
	"math/big"
	"strings"
)

// An Allowance is a number of lanes, or a share of them.
type Allowance struct {
	count int
	share *big.Rat // exact, since 29% of 100 is below 29 in floating point
}

// Of gives the allowance among so many lanes, rounded down.
func (a *Allowance) Of(lanes int) int {
	if a.share == nil {
		return a.count
	}
	scaled := new(big.Int).Mul(a.share.Num(), big.NewInt(int64(lanes)))
	return int(scaled.Quo(scaled, a.share.Denom()).Int64())
}

// parseAllowance reads a count, a percentage, or a share between 0 and 1.
func parseAllowance(text string) (*Allowance, bool) {
	text, isPercentage := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, ok := parseFinite(strings.TrimSpace(text))
	if !ok || number < 0 || number > math.MaxInt32 {
		return nil, false
	}
	if !isPercentage && number == math.Trunc(number) {
		// "1.0" may mean one lane or all of them.
		return &Allowance{count: int(number)}, number != 1 || !strings.Contains(text, ".")
	}
	share, _ := new(big.Rat).SetString(Text(number)) // it is in plain decimal
	if isPercentage {
		share.Quo(share, big.NewRat(100, 1))
	}
	return &Allowance{share: share}, share.Cmp(big.NewRat(1, 1)) <= 0
}

// compileFailures reads what a task does about lanes that fail.
func (s *stepDraft) compileFailures() {
	s.Collect = s.file.OnError == "collect"
	written := Text(s.file.MaxFailures)
	if written == "" {
		return
	}
	pointer := s.pointer + "/max_failures"
	allowance, ok := parseAllowance(written)
	switch {
	case !ok:
		s.errorf(pointer, `write a count such as 3, or a share such as "5%"`, "%q is neither a count nor a share", written)
	case s.file.OnError == "fail":
		s.errorf(pointer, `remove "on_error"`, `"max_failures" collects failures, and "on_error" says to fail at the first`)
	}
	s.MaxFailures, s.Collect = allowance, true
}
