// Package similar ranks texts by their likeness to another, with no model and no knowledge of any language.
//
// A text is a vector of its words and of their runs of three characters, which let
// "refunds" and "refnud" meet "refund". A term weighs more the fewer texts have it, so
// the words of a template that all share count for nothing. Likeness is the
// cosine of two vectors.
//
// A resumed run must choose as its first pass did, on any machine. So weights are whole
// numbers, whose sums depend on no order, and a change to the ranking is a change to
// the requests of stored runs.
package similar

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// An Index ranks a fixed list of texts. Any number of goroutines may use one at once.
type Index struct {
	holders map[string][]holder // by term
	lengths []float64           // of each text's vector
}

// A holder is a text that has a term.
type holder struct{ text, weight int32 }

// NewIndex reads the texts.
func NewIndex(texts []string) *Index {
	x := &Index{holders: map[string][]holder{}, lengths: make([]float64, len(texts))}
	for i, text := range texts {
		for term, count := range termsOf(text) {
			x.holders[term] = append(x.holders[term], holder{int32(i), count})
		}
	}
	squares := make([]int64, len(texts))
	for _, holders := range x.holders {
		for i, h := range holders {
			weight := x.weight(h.weight, len(holders)) // until here it was the count
			holders[i].weight = weight
			squares[h.text] += int64(weight) * int64(weight)
		}
	}
	for i, sum := range squares {
		x.lengths[i] = math.Sqrt(float64(max(sum, 1)))
	}
	return x
}

// weight is that of a term which stands count times in a text, and in so many of the index's texts.
func (x *Index) weight(count int32, holders int) int32 {
	const precision = 256
	rarity := math.Log(float64(len(x.lengths)+1) / float64(holders+1))
	return int32(math.Round(precision * math.Sqrt(rarity) * (1 + math.Log(float64(count)))))
}

// Nearest gives the places of the k texts most like the query, the most similar first. Of equals, the earlier wins.
func (x *Index) Nearest(query string, k int) []int {
	products := make([]int64, len(x.lengths))
	for term, count := range termsOf(query) {
		holders := x.holders[term]
		weight := int64(x.weight(count, len(holders)))
		for _, h := range holders {
			products[h.text] += weight * int64(h.weight)
		}
	}
	places, likeness := make([]int, len(products)), make([]float64, len(products))
	for i, product := range products {
		places[i], likeness[i] = i, float64(product)/x.lengths[i]
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(cmp.Compare(likeness[b], likeness[a]), a-b) })
	return places[:min(k, len(places))]
}

// termsOf counts the terms of a text. A whole word has a space on each side.
func termsOf(text string) map[string]int32 {
	counts := map[string]int32{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(norm.NFKC.String(text)), separatesWords) {
		padded := []rune(" " + word + " ")
		countRuns(counts, padded, 3)
		if len(padded) > 3 {
			counts[string(padded)]++
		}
		if strings.ContainsFunc(word, joinsWords) {
			countRuns(counts, []rune(word), 1)
			countRuns(counts, []rune(word), 2)
		}
	}
	return counts
}

func countRuns(counts map[string]int32, word []rune, length int) {
	for i := 0; i+length <= len(word); i++ {
		counts[string(word[i:i+length])]++
	}
}

func separatesWords(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So)
}

// joinsWords holds for emoji, and the scripts in which what stands between spaces may be several short words.
func joinsWords(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So)
}
