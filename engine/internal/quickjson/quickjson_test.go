package quickjson

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

type sample struct {
	Text    string `json:"text"`
	Count   *int   `json:"count"`
	Choices [1]struct {
		Done bool `json:"done"`
	} `json:"choices"`
	Raw   json.RawMessage `json:"raw"`
	Lines []string        `json:"lines"`
	Data  []byte          `json:"data"`
	Other any             `json:"other"`
}

func FuzzUnmarshalAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"text":"é\n\u00e9\ud83d\ude00","count":3,"lines":["a",""],"data":"AQI=","other":{"a":[1.5,null]},"raw":{"b": 1}}`,
		`{"TEXT":"\ud83d alone","choices":[{"done":true},{"done":false}],"unknown":[[]]}`, "{\"text\":\"\xff\"}",
		`{"text":null,"count":null,"choices":[],"raw":null}`, `{"count":1.5}`, `{"text":1}`, `{"text":"cut`, `{} {}`, ``, "{\"text\":\"\t\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want sample
		got := sample{Text: "left from the last use"}
		wantErr, err := json.Unmarshal(data, &want), Unmarshal(data, &got)
		if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v; want %+v, %v", data, got, err, want, wantErr)
		}
	})
}

func TestDeepNestingIsAnErrorAndNoCrash(t *testing.T) {
	if err := Unmarshal([]byte(`{"unknown":`+strings.Repeat("[", 20<<20)), new(sample)); err == nil || !strings.Contains(err.Error(), "depth") {
		t.Errorf("got %v", err)
	}
}

func FuzzMarshalKeepsAnyText(f *testing.F) {
	for _, seed := range []string{"", "plain text, longer than a word", "\"\\\x00\x1f\x7f<&>\u2028é😀", "cut \xe2\x82 short\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want string
		quick, err := Marshal(text, 0)
		standard, _ := json.Marshal(text)
		if err != nil || json.Unmarshal(quick, &got) != nil || json.Unmarshal(standard, &want) != nil || got != want {
			t.Errorf("%q gave %s, %v; want %s", text, quick, err, standard)
		}
	})
}
