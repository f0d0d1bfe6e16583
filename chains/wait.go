package chains

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxWaitSeconds is a year. More is likely a Unix time, as some rate-limit headers give.
const maxWaitSeconds = 366 * 24 * 60 * 60

// httpDate is the form of a time in a Retry-After header.
const httpDate = "Mon, 02 Jan 2006 15:04:05 GMT"

// A Delay is what a wait task with no expr waits for: a length of time, or a moment.
type Delay struct {
	For   time.Duration
	Until time.Time
}

// String gives the delay as it follows the word "wait".
func (d Delay) String() string {
	if d.Until.IsZero() {
		return d.For.String()
	}
	return "until " + d.Until.Format(time.RFC3339)
}

// WaitsUntil gives the end of a wait task that starts at the scope's time. It may have passed.
func (t *Task) WaitsUntil(scope *Scope) (time.Time, error) {
	delay := t.Delay
	if t.Expr != nil {
		value, err := t.Expr.Eval(scope)
		if err != nil {
			return time.Time{}, err
		}
		if delay, err = readDelay(value); err != nil {
			return time.Time{}, err
		}
	}
	if delay.Until.IsZero() {
		return scope.Now.Add(delay.For), nil
	}
	return delay.Until, nil
}

func readDelay(value any) (Delay, error) {
	text := strings.TrimSpace(Text(value))
	if text == "" {
		return Delay{}, errors.New("expr gave nothing to wait for: add a fallback, as in VALUE ?? 30")
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "nN") { // neither NaN nor Inf
		if seconds > maxWaitSeconds {
			return Delay{}, fmt.Errorf("expr gave %.40s seconds, which is more than a year: if that is a Unix time, write int(VALUE) - now().Unix()", text)
		}
		return Delay{For: time.Duration(max(seconds, 0) * float64(time.Second))}, nil
	}
	if length, err := time.ParseDuration(text); err == nil {
		return Delay{For: length}, nil
	}
	for _, layout := range []string{time.RFC3339, httpDate} {
		if moment, err := time.Parse(layout, text); err == nil {
			return Delay{Until: moment}, nil
		}
	}
	return Delay{}, fmt.Errorf(`expr gave %.80q, which cannot be waited for: give seconds, a duration such as "1m30s", or a time such as "2030-01-31T09:00:00Z"`, text)
}

func (s *stepDraft) compileDelay() {
	s.Delay.For = s.duration(s.pointer+"/duration", s.file.Duration)
	if text := s.file.Until; text != "" {
		var err error
		if s.Delay.Until, err = time.Parse(time.RFC3339, text); err != nil {
			s.errorf(s.pointer+"/until", `write a date, a time and a zone, such as "2030-01-31T09:00:00Z", or compute it in "expr"`, "%q is not a time", text)
		}
	}
	if s.Handler == Wait {
		s.Needs |= NeedClock
	}
}

func (s *stepDraft) checkWait() {
	given := 0
	for _, field := range []string{s.file.Duration, s.file.Until, s.file.Expr} {
		if field != "" {
			given++
		}
	}
	if given != 1 {
		s.errorf(s.pointer+"/handler", `write "duration": "30s", "until": "2030-01-31T09:00:00Z", or an "expr" that gives seconds, a duration or a time`,
			`a wait task needs just one of "duration", "until" and "expr"`)
	}
	if s.Timeout > 0 && s.Delay.For >= s.Timeout {
		s.warnf(s.pointer+"/timeout", `the length of the wait is its "duration"; remove "timeout"`, "the task times out before its wait is over")
	}
}
