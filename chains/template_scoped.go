package chains

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"time"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// scopedFunction gives a template function that reads the scope, or nil. Those
// named after Sprig's take the time and the seed from there, so that a resumed
// run renders the same text.
func (r *renderer) scopedFunction(name string) any {
	switch name {
	case macroText:
		return r.macro
	case macroOperand:
		return r.operand
	case "now":
		return func() time.Time { return r.scope.Now }
	case "ago":
		return func(when any) string { return r.scope.Now.Sub(r.time(when)).Round(time.Second).String() }
	case "date":
		return r.date
	case "htmlDate":
		return func(when any) string { return r.date(time.DateOnly, when) }
	case "dateInZone", "date_in_zone":
		return r.dateInZone
	case "htmlDateInZone":
		return func(when any, zone string) string { return r.dateInZone(time.DateOnly, when, zone) }
	case "durationRound":
		return r.durationRound
	}
	return r.randomFunction(name)
}

func (r *renderer) randomFunction(name string) any {
	switch name {
	case "randAlpha":
		return r.randomText(letters)
	case "randNumeric":
		return r.randomText(digits)
	case "randAlphaNum":
		return r.randomText(letters + digits)
	case "randAscii":
		return r.randomText(letters + digits + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
	case "randInt":
		return func(low, high int) int { return low + r.rand().IntN(high-low) }
	case "randBytes":
		return func(count int) string { return base64.StdEncoding.EncodeToString(r.randomBytes(count)) }
	case "uuidv4":
		return r.uuid
	case "shuffle":
		return r.shuffle
	}
	return nil
}

func (r *renderer) macro(index int) (string, error) {
	return r.source.macros[index].expand(r.scope)
}

func (r *renderer) operand(index int) (any, error) {
	text, err := r.macro(index)
	if _, ok := parseFinite(text); ok {
		if number, err := DecodeJSON([]byte(text)); err == nil {
			return number, nil
		}
	}
	return text, err
}

// time follows Sprig: a number is Unix seconds, and what is no time means now.
func (r *renderer) time(when any) time.Time {
	switch v := when.(type) {
	case time.Time:
		return v
	case *time.Time:
		return *v
	case int:
		return time.Unix(int64(v), 0)
	case int64:
		return time.Unix(v, 0)
	}
	return r.scope.Now
}

func (r *renderer) date(layout string, when any) string {
	return r.time(when).In(r.scope.Now.Location()).Format(layout)
}

func (r *renderer) dateInZone(layout string, when any, zone string) string {
	return sprigFunctions()["dateInZone"].(func(string, any, string) string)(layout, r.time(when), zone)
}

func (r *renderer) durationRound(length any) string {
	if since, ok := length.(time.Time); ok {
		length = int64(r.scope.Now.Sub(since))
	}
	return sprigFunctions()["durationRound"].(func(any) string)(length)
}

func (r *renderer) rand() *rand.Rand {
	if r.random == nil {
		r.random = rand.New(rand.NewPCG(r.scope.Seed, r.source.salt))
	}
	return r.random
}

func (r *renderer) randomText(alphabet string) func(int) string {
	return func(count int) string {
		text := make([]byte, max(count, 0))
		for i := range text {
			text[i] = alphabet[r.rand().IntN(len(alphabet))]
		}
		return string(text)
	}
}

func (r *renderer) randomBytes(count int) []byte {
	data := make([]byte, max(count, 0))
	for i := range data {
		data[i] = byte(r.rand().UintN(256))
	}
	return data
}

func (r *renderer) uuid() string {
	b := r.randomBytes(16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // the version and the variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (r *renderer) shuffle(text string) string {
	runes := []rune(text)
	r.rand().Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
	return string(runes)
}
