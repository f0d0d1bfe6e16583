package main

import (
	"testing"
	"time"
)

func TestAnAgeIsADurationThatMayStartWithDays(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0s": 0, "0": 0, "90m": 90 * time.Minute, "30d": 720 * time.Hour, "1d12h": 36 * time.Hour,
	} {
		if got, ok := parseAge(text); !ok || got != want {
			t.Errorf("%q gave %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "30", "d", "-1d", "-1h", "1d-1h", "1w", "30days", "1h1d", "200000d"} {
		if got, ok := parseAge(text); ok {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
