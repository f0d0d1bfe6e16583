package shell

import "strings"

// Alternatives lists the first few texts that the {a,b} groups of a word stand
// for, and none if it has no such group.
func Alternatives(word string) (texts []string) {
	const mostTries = 128
	queue := []string{word}
	for i := 0; i < len(queue) && i < mostTries; i++ {
		before, choices, after := cutGroup(queue[i])
		if choices == "" {
			if i > 0 {
				texts = append(texts, queue[i])
			}
			continue
		}
		for choice := range strings.SplitSeq(choices, ",") {
			if len(queue) < mostTries {
				queue = append(queue, before+choice+after)
			}
		}
	}
	return texts
}

// cutGroup finds the first group that holds a comma and no other group.
func cutGroup(text string) (before, choices, after string) {
	start := -1
	for i := range len(text) {
		switch {
		case text[i] == '{':
			start = i
		case text[i] == '}' && start >= 0:
			if choices = text[start+1 : i]; strings.Contains(choices, ",") {
				return text[:start], choices, text[i+1:]
			}
			start = -1
		}
	}
	return text, "", ""
}
