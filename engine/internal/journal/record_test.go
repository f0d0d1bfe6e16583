package journal

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/catena/catena/engine"
)

// fill sets every field that can be set, so that none is left out of the JSON.
func fill(v reflect.Value, depth int) {
	if !v.CanSet() || depth > 8 {
		return
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":[1,"é"]}`))
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1e9, 5).UTC()))
	case kind == reflect.String:
		v.SetString("a \"b\"\né")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(depth + 1).Convert(v.Type()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth+1)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), depth+1)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, depth+1)
		}
	}
}

func TestEveryRecordReadsAsTheStandardLibraryReadsIt(t *testing.T) {
	for kind, decode := range decoders {
		empty, err := decode([]byte("{}"))
		if err != nil {
			t.Fatal(kind, err)
		}
		full, want := reflect.New(reflect.TypeOf(empty)), reflect.New(reflect.TypeOf(empty))
		fill(full.Elem(), 0)
		var line bytes.Buffer
		if err := appendRecord(&line, Record{Event: full.Elem().Interface().(engine.Event)}, batch{}); err != nil {
			t.Fatal(kind, err)
		}
		if err := json.Unmarshal(line.Bytes()[bytes.IndexByte(line.Bytes(), '{'):], want.Interface()); err != nil {
			t.Fatal(kind, err)
		}
		if got, err := new(parser).parseRecord(line.String()); err != nil || !reflect.DeepEqual(got.Event, want.Elem().Interface()) {
			t.Errorf("%s read as %+v, %v; want %+v", &line, got.Event, err, want.Elem())
		}
	}
}
