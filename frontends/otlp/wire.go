package otlp

import "strconv"

// The structs here are OTLP's JSON encoding, which differs from plain protobuf
// JSON in that ids are hex and enums are numbers.

type resource struct {
	Attributes []attribute `json:"attributes"`
}

type scope struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

const (
	kindInternal = 1
	kindClient   = 3
	statusError  = 2
)

type span struct {
	TraceID    string      `json:"traceId"`
	ID         string      `json:"spanId"`
	ParentID   string      `json:"parentSpanId,omitempty"`
	Name       string      `json:"name"`
	Kind       int         `json:"kind"`
	Start      int64       `json:"startTimeUnixNano,string"`
	End        int64       `json:"endTimeUnixNano,string"`
	Attributes []attribute `json:"attributes"`
	Status     status      `json:"status"`
}

type status struct {
	Code int `json:"code,omitempty"`
}

type attribute struct {
	Key   string `json:"key"`
	Value value  `json:"value"`
}

type value struct {
	String string `json:"stringValue,omitempty"`
	Int    string `json:"intValue,omitempty"`
	Array  *array `json:"arrayValue,omitempty"`
}

type array struct {
	Values []value `json:"values"`
}

// text adds an attribute, unless it is empty.
func (s *span) text(key, text string) {
	if text != "" {
		s.Attributes = append(s.Attributes, attribute{key, value{String: text}})
	}
}

func (s *span) number(key string, n int) {
	s.Attributes = append(s.Attributes, attribute{key, value{Int: strconv.Itoa(n)}})
}

func (s *span) listOfOne(key, text string) {
	s.Attributes = append(s.Attributes, attribute{key, value{Array: &array{[]value{{String: text}}}}})
}
