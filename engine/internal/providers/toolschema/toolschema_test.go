package toolschema

import (
	"fmt"
	"strings"
	"testing"
)

func TestSchemasAreRewritten(t *testing.T) {
	for _, c := range []struct {
		dialect  Dialect
		in, want string
	}{
		{Arguments, `{"type":"object","properties":{"z":{"type":["string","null"],"minLength":1},"id":{"type":"integer"}},"required":["z"]}`, ""},
		{Arguments, `{"allOf":[{"properties":{"a":true},"required":["a"]},{"properties":{"b":false},"required":["a"]}]}`,
			`{"properties":{"a":{}},"required":["a"],"type":"object"}`},
		{Arguments, `{"oneOf":[{"properties":{"k":{"const":"a"},"x":{}},"required":["k","x"]},{"properties":{"k":{"const":"b"}},"required":["k"]}]}`,
			`{"type":"object","properties":{"k":{"anyOf":[{"enum":["a"],"type":"string"},{"enum":["b"],"type":"string"}]},"x":{}},"required":["k"]}`},
		{Arguments, `{"type":"object","properties":{"a":{"minimum":0,"exclusiveMinimum":true},"b":{"$ref":"#/properties/a"},"c":{"$ref":"#"}}}`,
			`{"type":"object","properties":{"a":{"exclusiveMinimum":0},"b":{"exclusiveMinimum":0},"c":{"type":"object"}}}`},
		{GeminiOutput, `{"type":["array","null"],"uniqueItems":true}`,
			`{"anyOf":[{"type":"array","items":{}},{"type":"null"}],"description":"(uniqueItems: true)"}`},
		{AnthropicOutput, `{"properties":{"n":{"type":"integer","maximum":5}},"required":["n","gone"]}`,
			`{"properties":{"n":{"type":"integer","description":"(maximum: 5)"}},"required":["n"],"type":"object","additionalProperties":false}`},
		{AnthropicOutput, `{"type":"object"}`, "its schema leaves a value's shape open"},
	} {
		out, err := new(Cache).Adapt([]byte(c.in), c.dialect)
		got := string(out)
		if err != nil {
			got = err.Error()
		}
		if c.want == "" {
			c.want = c.in
		}
		if got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}

func TestReferencesThatMultiplyAreRefused(t *testing.T) {
	var defs []string
	for i := range 30 {
		defs = append(defs, fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	_, err := new(Cache).Adapt([]byte(`{"$ref":"#/$defs/d0","$defs":{`+strings.Join(defs, ",")+`}}`), Arguments)
	if err == nil || !strings.Contains(err.Error(), "256 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestASchemaIsRewrittenOnce(t *testing.T) {
	var cache Cache
	schema := []byte(`{"properties":{"a":{"type":"array"}}}`)
	if allocations := testing.AllocsPerRun(10, func() { _, _ = cache.Adapt(schema, Arguments) }); allocations > 0 {
		t.Errorf("a later request costs %v allocations", allocations)
	}
}
