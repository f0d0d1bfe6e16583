package chains

import (
	"fmt"
	"time"
)

// toGoTypes gives arguments to those of Sprig's functions that look at a Go
// type, and take one that they do not know for 0 or for the present.
func toGoTypes(name string, args []any) (err error) {
	for i, arg := range args {
		switch {
		case i == 0 && (name == "ago" || name == "htmlDate" || name == "htmlDateInZone" || name == "unixEpoch"),
			i == 1 && (name == "date" || name == "dateInZone" || name == "dateModify"):
			args[i], err = timeOf(arg)
		case name == "duration", name == "durationRound" && isNumber(arg):
			args[i], err = int64Of(arg)
		case name == "slice" && i > 0:
			args[i], err = int64Of(arg)
		case name == "kindOf", name == "kindIs", name == "typeOf", name == "typeIs", name == "typeIsLike":
			args[i] = approximate(arg)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func int64Of(value any) (int64, error) {
	number, err := exactNumber(value)
	if err == nil && !number.BigInt().IsInt64() {
		err = fmt.Errorf("%s is too large", describeValue(value))
	}
	return number.IntPart(), err
}

// timeOf takes a time, Unix seconds or RFC 3339 text.
func timeOf(value any) (time.Time, error) {
	if isNumber(value) {
		seconds, err := int64Of(value)
		return time.Unix(seconds, 0).UTC(), err
	}
	switch v := value.(type) {
	case time.Time:
		return v, nil
	case string:
		if when, err := time.Parse(time.RFC3339, v); err == nil {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a time: give Unix seconds or RFC 3339 text, or read it with toDate", describeValue(value))
}
