package chains

import "testing"

func TestAnAllowanceIsACountOrAShare(t *testing.T) {
	const refused = -1
	for written, want := range map[string]int{
		"0": 0, "1": 1, "250": 250, "29%": 29, "0.29": 29, "2.5 %": 2, "100%": 100,
		"1.0": refused, "1.5": refused, "101%": refused, "-1": refused, "few": refused, "%": refused,
	} {
		got := refused
		if allowance, ok := parseAllowance(written); ok {
			got = allowance.Of(100)
		}
		if got != want {
			t.Errorf("%q allows %d of 100, want %d", written, got, want)
		}
	}
}
