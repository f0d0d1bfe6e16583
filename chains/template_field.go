package chains

import (
	"encoding/json"
	"fmt"
	"reflect"
	"text/template/parse"
	"time"
)

// follow reads a path of fields. args go to the last, if that is a method.
func (r *renderer) follow(value any, path []string, args []any, node parse.Node) (any, error) {
	for i, name := range path {
		var given []any
		if i == len(path)-1 {
			given, args = args, nil
		}
		var err error
		switch method := methodOf(value, name); {
		case method.IsValid():
			value, err = r.callMethod(name, method, given)
		case len(given) > 0 && !isAbsent(value):
			err = notAFunction(node)
		default:
			value = r.member(value, name, node)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(args) > 0 {
		return nil, notAFunction(node)
	}
	return plainValue(value), nil
}

func methodOf(value any, name string) reflect.Value {
	switch value.(type) {
	case nil, map[string]any, []any, string, *missing, unset, shellText:
		return reflect.Value{}
	}
	return reflect.ValueOf(value).MethodByName(name)
}

// member gives an object's field or a list's item, or else what stands for its absence.
func (r *renderer) member(owner, key any, node parse.Node) any {
	if isAbsent(owner) {
		return owner
	}
	if isAbsent(key) {
		return key
	}
	if value, found := lookUp(owner, key); found {
		return plainValue(value)
	}
	if name, ok := key.(string); ok && r.mayBeUnset(owner, name) {
		return unset{}
	}
	return &missing{node: node, owner: owner, key: key}
}

func lookUp(owner, key any) (value any, found bool) {
	if object, ok := objectOf(owner); ok {
		if isNumber(key) {
			key = Text(key)
		}
		name, ok := key.(string)
		value, found = object[name]
		return value, found && ok
	}
	if name, ok := key.(string); ok {
		if record := reflect.Indirect(reflect.ValueOf(owner)); record.Kind() == reflect.Struct {
			if field := record.FieldByName(name); field.IsValid() && field.CanInterface() {
				return field.Interface(), true
			}
		}
		return nil, false
	}
	i, ok := smallWhole(key)
	if list, isList := owner.([]any); isList && ok && 0 <= i && i < len(list) {
		return list[i], true
	}
	if text, isText := owner.(string); isText && ok && 0 <= i && i < len(text) {
		return int(text[i]), true
	}
	return nil, false
}

// objectOf also takes a command's result, which is a map under another name.
func objectOf(value any) (map[string]any, bool) {
	if object, ok := value.(map[string]any); ok {
		return object, true
	}
	v, object := reflect.ValueOf(value), reflect.TypeFor[map[string]any]()
	if v.Kind() != reflect.Map || !v.CanConvert(object) {
		return nil, false
	}
	return v.Convert(object).Interface().(map[string]any), true
}

// plainValue gives the lists, objects, strings and numbers of Go's other types
// as those of JSON, so that the renderer has one form of each to handle.
func plainValue(value any) any {
	switch value.(type) {
	case nil, string, int, float64, bool, json.Number, []any, map[string]any, json.RawMessage, time.Time:
		return value
	}
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	_, isObject := objectOf(value)
	if _, hasText := value.(fmt.Stringer); hasText || isObject {
		return value
	}
	switch {
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return int(v.Int())
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plainValue(v.Index(i).Interface())
		}
		return list
	case v.Kind() == reflect.Map:
		object := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			object[fmt.Sprint(key)] = plainValue(item.Interface())
		}
		return object
	}
	return value
}

// describeValue names a value in an error.
func describeValue(value any) string {
	if _, ok := objectOf(value); ok {
		return "an object"
	}
	if isNumber(value) {
		return fmt.Sprintf("the number %.40s", Text(value))
	}
	switch v := value.(type) {
	case nil, unset:
		return "null"
	case bool:
		return Text(v)
	case []any:
		return fmt.Sprintf("a list of %d", len(v))
	case string, fmt.Stringer:
		return fmt.Sprintf("the text %.40q", Text(v))
	}
	return "an object"
}
