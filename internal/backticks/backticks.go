// Package backticks gives the marks of Markdown code that its text cannot close.
package backticks

import "strings"

// Fence gives the line that opens and closes a code block of the text.
func Fence(text string) string { return Beyond(text, 3) }

// Beyond gives a row of backticks that is longer than any in the text.
func Beyond(text string, atLeast int) string {
	length, row := atLeast, 0
	for i := range len(text) {
		if row++; text[i] != '`' {
			row = 0
		}
		length = max(length, row+1)
	}
	return strings.Repeat("`", length)
}
