package chains

import "testing"

func TestANumberIsReadOnlyIfItIsUnambiguous(t *testing.T) {
	for text, want := range map[string]string{
		"42": "42", " -7.\n": "-7", "\u22123": "-3", "+5": "5", "1,200": "1200", "$1,250.00": "1250", "-$5": "-5", ".5": "0.5", "1e3": "1000",
		"**8**": "8", `"8"`: "8", "The answer is 42.": "42", "score: 7/10": "7", "4 out of 5": "4", "85%": "85", "Done. 5": "5",
		"There are 3 files.": "3", "I'd rate it 7/10. It reads well.": "7", "7 - clear and short": "7", "```\n8\n```": "8", "Score 8": "8",
		"12345678901234567890": "12345678901234567890", `{"score": 8}`: "8",
		"": "", "high": "", "NaN": "", "3 4": "", "1 200": "", "1,5": "", "1.2.3": "", "1.200,50": "", "3-4": "", "3/4": "", "12/10": "",
		"Score (1-10): 8": "", "Of the 3 files, 2 fail": "", "not 5": "", "It isn't 5": "", "more than 5": "", ">5": "", "5+": "", "5 million": "",
		"Out of 10: N/A": "", "Rating (max 10): N/A": "", "I need the 2 files to answer.": "", "Question 3 is unanswerable.": "",
		"HTTP 429 Too Many Requests": "", "Error 404": "", "Error: 404": "",
		"5k": "", "v2": "", "GPT-4": "", "two, maybe 3": "", "2½": "", "2026-12-31": "", "10:30": "", "1e9999999": "", "0x10": "", "- 5": "",
	} {
		if got, err := ReadNumber(text); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%q is read as %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestABranchComparesAllOfANumbersDigits(t *testing.T) {
	above := Branch{Operator: GreaterThan, When: "9007199254740992"}
	if !above.MatchesToken("9007199254740993") || above.MatchesToken("9007199254740992") {
		t.Error("the comparison is rounded")
	}
}
