package chains

import (
	"errors"
	"strings"
)

// maxSearchWork bounds a search for one text in another. Go's cannot be stopped,
// and in text that repeats itself it takes as long as the product of their sizes.
const maxSearchWork = 250e9

func checkSearch(text, sought string) error {
	if float64(len(text)-len(sought))*float64(len(sought)) > maxSearchWork {
		return errors.New("the sizes of the text and of what is sought in it, multiplied, are more than the limit of 250 billion; search for less")
	}
	return nil
}

// trimCharacters takes linear time, where Go's Trim searches the characters anew for each one of the text.
func trimCharacters(text, characters string, spend func(int) error) (string, error) {
	unwanted := map[rune]bool{}
	var err error
	for _, c := range characters {
		if err = spend(1); err != nil {
			return "", err
		}
		unwanted[c] = true
	}
	trimmed := strings.TrimFunc(text, func(c rune) bool {
		if err == nil {
			err = spend(1)
		}
		return err == nil && unwanted[c]
	})
	return trimmed, err
}
