package chains

import (
	"errors"
	"reflect"
	"slices"
)

func mutatesMap(name string) bool {
	switch name {
	case "set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite":
		return true
	}
	return false
}

// deepCopy shields a run's values from the functions that change a map in place.
func deepCopy(value any) any {
	return copyWith(value, func(leaf any) any {
		// A command's result is a map under another name.
		if v, object := reflect.ValueOf(leaf), reflect.TypeFor[map[string]any](); v.Kind() == reflect.Map && v.CanConvert(object) {
			return reflect.ValueOf(deepCopy(v.Convert(object).Interface())).Convert(v.Type()).Interface()
		}
		return leaf
	})
}

// setKey is Sprig's set, but refuses to put a map inside itself: printing that
// would overflow the stack and end the process.
func setKey(object map[string]any, key string, value any) (map[string]any, error) {
	if holds(reflect.ValueOf(value), reflect.ValueOf(object)) {
		return nil, errors.New("a dict cannot hold itself")
	}
	object[key] = value
	return object, nil
}

func holds(value, object reflect.Value) bool {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if value.Kind() == reflect.Map && value.UnsafePointer() == object.UnsafePointer() {
		return true
	}
	if value.Kind() == reflect.Map || value.Kind() == reflect.Slice {
		for _, item := range value.Seq2() {
			if holds(item, object) {
				return true
			}
		}
	}
	return false
}

// mergeCopies makes one of Sprig's merges work from copies, for the reason that [setKey] gives.
func mergeCopies(name string) any {
	merge := sprigFunctions()[name].(func(map[string]any, ...map[string]any) (any, error))
	return func(target map[string]any, sources ...map[string]any) (any, error) {
		for i, source := range sources {
			sources[i] = deepCopy(source).(map[string]any)
		}
		return merge(target, sources...)
	}
}

func (r *renderer) dict(pairs ...any) (map[string]any, error) {
	if len(pairs)%2 == 1 {
		pairs = append(pairs, "") // as in Sprig
	}
	object := make(map[string]any, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		key, err := r.text(pair[0])
		if err != nil {
			return nil, err
		}
		if err := r.reserve(fieldBytes + len(key)); err != nil {
			return nil, err
		}
		object[key] = pair[1]
	}
	return object, nil
}

func (r *renderer) set(object map[string]any, key string, value any) (map[string]any, error) {
	if object == nil {
		return nil, errors.New("it takes an object, not null")
	}
	if lengthOf(value) > 0 { // which setKey searches
		if _, err := r.weigh(value); err != nil {
			return nil, err
		}
	}
	if err := r.reserve(fieldBytes + len(key)); err != nil {
		return nil, err
	}
	return setKey(object, key, value)
}

// copy is [deepCopy] within the limits.
func (r *renderer) copy(value any) (any, error) {
	size, err := r.weigh(value)
	if err != nil {
		return nil, err
	}
	if err := r.reserveItems(size.items); err != nil {
		return nil, err
	}
	return deepCopy(value), nil
}

func (r *renderer) merger(name string) any {
	merge := sprigFunctions()[name].(func(map[string]any, ...map[string]any) (any, error))
	return func(target map[string]any, sources ...map[string]any) (any, error) {
		for i, source := range sources {
			copied, err := r.copy(source)
			if err != nil {
				return nil, err
			}
			sources[i] = copied.(map[string]any)
			r.push("", copied)
		}
		return merge(target, sources...)
	}
}
