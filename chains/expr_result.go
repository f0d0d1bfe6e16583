package chains

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
)

// plain turns what the expression library gives into the values of a [Scope].
// Lists and objects are copied, so that a result never holds the live "tasks".
func plain(value any) (any, error) {
	switch v := value.(type) {
	case nil, string, int, bool, json.Number:
		return value, nil
	case float64:
		return plainFloat(v)
	case []any:
		return plainList(len(v), func(i int) any { return v[i] })
	case map[string]any:
		return plainObject(v)
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	case time.Duration, time.Month, time.Weekday, *time.Location:
		return Text(v), nil
	}
	return plainTyped(addressed(value))
}

// plainFloat gives a number as it will be once stored and read back.
func plainFloat(number float64) (any, error) {
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return nil, fmt.Errorf("the expression gave %v, which JSON cannot hold; is there a division by zero?", number)
	case number == math.Trunc(number) && math.Abs(number) <= min(maxExactFloat, math.MaxInt):
		return int(number), nil
	}
	return narrow(json.Number(Text(number))), nil
}

func plainList(length int, item func(int) any) (_ any, err error) {
	list := make([]any, length)
	for i := range list {
		if list[i], err = plain(item(i)); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func plainObject(source map[string]any) (_ any, err error) {
	object := make(map[string]any, len(source))
	for key, item := range source {
		if object[key], err = plain(item); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func plainTyped(value any) (any, error) {
	v := reflect.ValueOf(value)
	_, printable := value.(fmt.Stringer)
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && printable, kind == reflect.Map && v.NumMethod() > 0:
		return value, nil // a history, or a command's result
	case kind == reflect.Func:
		return nil, errors.New("the expression gave a function, not a value; a command's fields are in lower case, as in .stdout")
	case kind == reflect.Map:
		object := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			object[Text(key.Interface())] = item.Interface()
		}
		if len(object) < v.Len() {
			return nil, errors.New("the expression gave an object in which two keys have the same text")
		}
		return plainObject(object)
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		return plainList(v.Len(), func(i int) any { return v.Index(i).Interface() })
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("the expression gave a value that JSON cannot hold: %w", err)
	}
	return DecodeStoredJSON(data)
}

// addressed undoes the library's habit of following pointers: a history that
// has passed through ?? or first() comes back as a bare struct.
func addressed(value any) any {
	t := reflect.TypeOf(value)
	if t == nil || t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]() ||
		!reflect.PointerTo(t).Implements(reflect.TypeFor[fmt.Stringer]()) {
		return value
	}
	pointer := reflect.New(t)
	pointer.Elem().Set(reflect.ValueOf(value))
	return pointer.Interface()
}
