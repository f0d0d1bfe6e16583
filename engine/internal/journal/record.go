package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A Record is an event as the journal holds it.
type Record struct {
	Run   string
	Time  time.Time
	Event engine.Event
	// Request is a fingerprint of what the effect was asked to do, or 0.
	Request uint32
}

// A bookkeeping event serves replay alone. No frontend sees one.
type bookkeeping struct{}

func (bookkeeping) internal() {}

// IsInternal reports whether an event serves replay alone.
func IsInternal(e engine.Event) bool {
	switch e.(type) {
	case interface{ internal() }, engine.SecretsFound:
		return true
	}
	return false
}

// Format follows the event that opens a pass over a run. What comes before a run's first is of format 1.
type Format struct {
	engine.Place
	bookkeeping
	Version int `json:"version"`
}

// Began holds what a step was told about the world.
type Began struct {
	engine.Place
	bookkeeping
	Now  time.Time `json:"now,omitzero"`
	Seed uint64    `json:"seed,omitempty"`
	// Setting is the digest of the blob that holds the rest.
	Setting string `json:"setting"`
}

// GenerateFailed holds the error of a model request.
type GenerateFailed struct {
	engine.Place
	bookkeeping
	Error    string `json:"error"`
	Overflow bool   `json:"overflow,omitempty"`
	NoAccess bool   `json:"no_access,omitempty"`
	NoTools  bool   `json:"no_tools,omitempty"`
	// Usage is for a replay to count. The run's total has it from an [engine.Charged].
	Usage llm.Usage     `json:"usage,omitzero"`
	Took  time.Duration `json:"took_ns,omitempty"`
}

// Withheld follows an event that was stored without its secrets, and has the same address and time.
type Withheld struct {
	engine.Place
	bookkeeping
	// Of is that event's type, and Text the part of it that a replay needs whole.
	Of   string          `json:"of"`
	Text redact.Withheld `json:"text"`
}

// Loaded holds the digest of a chain that the run asked for by name, or why there was none.
type Loaded struct {
	engine.Place
	bookkeeping
	Bundle string `json:"bundle,omitempty"`
	Error  string `json:"error,omitempty"`
}

// MessageTaken holds a message that the person sent during a turn, before any hook has seen it.
type MessageTaken struct {
	engine.Place
	bookkeeping
	Prompt engine.Prompt `json:"prompt"`
}

// TimedOut says that a time limit stopped the step at its address.
type TimedOut struct {
	engine.Place
	bookkeeping
}

// AgentVisited takes an address for all that happens in one run of an outside agent.
type AgentVisited struct {
	engine.Place
	bookkeeping
}

// ForkFailed says which lane failed first, and where each lane that failed did.
type ForkFailed struct {
	engine.Place
	bookkeeping
	Lane   int              `json:"lane"`
	Causes []engine.Address `json:"causes"`
}

func (Format) Type() string         { return "format" }
func (Began) Type() string          { return "began" }
func (GenerateFailed) Type() string { return "generate_failed" }
func (Withheld) Type() string       { return "withheld" }
func (Loaded) Type() string         { return "loaded" }
func (MessageTaken) Type() string   { return "message_taken" }
func (TimedOut) Type() string       { return "timed_out" }
func (AgentVisited) Type() string   { return "agent_visited" }
func (ForkFailed) Type() string     { return "fork_failed" }

type decoder func([]byte) (engine.Event, error)

var decoders = func() map[string]decoder {
	all := map[string]decoder{}
	register[engine.RunStarted](all)
	register[engine.RunResumed](all)
	register[engine.RunEnded](all)
	register[engine.StepStarted](all)
	register[engine.StepEnded](all)
	register[engine.Forked](all)
	register[engine.LaneStarted](all)
	register[engine.LaneEnded](all)
	register[engine.Replied](all)
	register[engine.Charged](all)
	register[engine.Retrying](all)
	register[engine.MessageAdded](all)
	register[engine.Printed](all)
	register[engine.Noticed](all)
	register[engine.CallDecided](all)
	register[engine.Asked](all)
	register[engine.Answered](all)
	register[engine.CallStarted](all)
	register[engine.CallEnded](all)
	register[engine.Commanded](all)
	register[engine.Cleared](all)
	register[engine.PromptRefused](all)
	register[engine.PromptFilled](all)
	register[engine.CompactionStarted](all)
	register[engine.Compacted](all)
	register[engine.CallRemarked](all)
	register[engine.TasksUpdated](all)
	register[engine.Steered](all)
	register[engine.Rewound](all)
	register[MessageTaken](all)
	register[Format](all)
	register[engine.SecretsFound](all)
	register[Began](all)
	register[Loaded](all)
	register[Withheld](all)
	register[GenerateFailed](all)
	register[Sent](all)
	register[TimedOut](all)
	register[ForkFailed](all)
	register[AgentVisited](all)
	register[FolderEntered](all)
	register[WorktreeLeft](all)
	register[FileChanging](all)
	register[Undone](all)
	register[FilesLeft](all)
	return all
}()

func register[E engine.Event](all map[string]decoder) {
	var zero E
	all[zero.Type()] = func(data []byte) (engine.Event, error) {
		var event E
		err := json.Unmarshal(data, &event)
		return event, err
	}
}

// DecodeEvent reads an event's JSON. It gives nil for a type that it does not know.
func DecodeEvent(eventType string, data []byte) (engine.Event, error) {
	if decode := decoders[eventType]; decode != nil {
		return decode(data)
	}
	return nil, nil
}

// A record is stored as one line, TYPE TIME REQUEST JSON, so that a reader can
// pass over the types it has no use for without parsing them.
func appendRecord(lines *bytes.Buffer, r Record, quoted batch) error {
	fmt.Fprintf(lines, "%s %d %d ", r.Event.Type(), r.Time.UnixMicro(), r.Request)
	if ended, ok := r.Event.(engine.RunEnded); ok && len(ended.JSON) > partBytes && !bytes.Contains(ended.JSON, []byte("\n")) {
		return appendLargeEnd(lines, ended, quoted)
	}
	encoder := json.NewEncoder(quoter{lines, quoted})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r.Event)
}

// appendLargeEnd writes the output as it is, where an encoder would first copy it whole.
func appendLargeEnd(lines *bytes.Buffer, ended engine.RunEnded, quoted batch) error {
	output := ended.JSON
	ended.JSON = nil
	rest, err := plainjson.Marshal(ended)
	if err != nil {
		return err
	}
	lines.Write(bytes.TrimSuffix(rest, []byte("}")))
	lines.WriteString(`,"json":`)
	_, err = quoter{lines, quoted}.Write(output)
	lines.WriteString("}\n")
	return err
}

// typeOf gives the type of the event on a line.
func typeOf(line string) string {
	kind, _, _ := strings.Cut(line, " ")
	if kind == batchStartedType {
		return engine.RunStarted{}.Type()
	}
	return kind
}

func (p *parser) parseRecord(line string) (r Stored, err error) {
	kind, rest, _ := strings.Cut(line, " ")
	when, rest, _ := strings.Cut(rest, " ")
	request, body, _ := strings.Cut(rest, " ")
	decode := decoders[kind]
	if kind == batchStartedType {
		decode = p.decodeBatchStarted
	}
	micros, timeErr := strconv.ParseInt(when, 10, 64)
	fingerprint, requestErr := strconv.ParseUint(request, 10, 32)
	if decode == nil || timeErr != nil || requestErr != nil {
		return r, errors.New("it does not start with a known type, a time and a fingerprint")
	}
	data, err := p.unquote(body)
	if err != nil {
		return r, err
	}
	r.Time, r.Request, r.Size = time.UnixMicro(micros), uint32(fingerprint), len(data)
	r.Event, err = decode(data)
	return r, err
}
