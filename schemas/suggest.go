package schemas

import "strings"

// maxSuggestedBytes bounds the work of comparing two words.
const maxSuggestedBytes = 64

// Suggest returns `did you mean "x"?` for the candidate that word most likely
// misspells, or "" if none is close.
func Suggest(word string, candidates []string) string {
	if meant, ok := Nearest(word, candidates); ok {
		return didYouMean(meant)
	}
	return ""
}

func didYouMean(word string) string { return "did you mean " + quote(word) + "?" }

// Nearest returns the candidate that [Suggest] names. It prefers a few typing
// slips, and then the only candidate that word begins, as "chat" begins
// "chat_completion".
func Nearest(word string, candidates []string) (meant string, ok bool) {
	if word == "" || len(word) > maxSuggestedBytes {
		return "", false
	}
	lower := strings.ToLower(word)
	limit := min(len(word)/3, 3)
	var completions []string
	for _, candidate := range candidates {
		if candidate == word || candidate == "" {
			continue
		}
		other := strings.ToLower(candidate)
		if d := distance(lower, other, limit); d <= limit {
			meant, ok, limit = candidate, true, d-1
		}
		if len(completions) < 2 && len(word) >= 3 && strings.HasPrefix(other, lower) {
			completions = append(completions, candidate)
		}
	}
	if !ok && len(completions) == 1 {
		return completions[0], true
	}
	return meant, ok
}

// distance counts the bytes to add, drop, change or swap to turn a into b. It
// gives up with limit+1 as soon as that is certain.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case max(len(a)-len(b), len(b)-len(a)) > limit:
		return limit + 1
	case a == "" || b == "":
		return len(a) + len(b)
	case limit == 0:
		return 1
	}
	rest := min(distance(a[1:], b[1:], limit-1), distance(a[1:], b, limit-1), distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return rest + 1
}
