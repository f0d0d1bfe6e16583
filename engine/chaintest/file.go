package chaintest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/schemas"
)

type testFile struct {
	Chain string      `json:"chain,omitempty"`
	Cases []*testCase `json:"cases"`
}

type testCase struct {
	Name         string              `json:"name"`
	Input        json.RawMessage     `json:"input,omitempty"`
	History      []*llm.Message      `json:"history,omitempty"`
	Vars         json.RawMessage     `json:"vars,omitempty"`
	Policy       string              `json:"policy,omitempty"`
	Surroundings surroundings        `json:"surroundings,omitzero"`
	Script       map[string][]*entry `json:"script,omitempty"`
	Expect       expectation         `json:"expect"`
}

type surroundings struct {
	Time          string            `json:"time,omitempty"`
	Seed          uint64            `json:"seed,omitempty"`
	Settings      map[string]string `json:"settings,omitempty"`
	OS            string            `json:"os,omitempty"`
	Arch          string            `json:"arch,omitempty"`
	ProjectDir    string            `json:"project_dir,omitempty"`
	ProjectNotes  string            `json:"project_notes,omitempty"`
	ProjectSkills string            `json:"project_skills,omitempty"`
}

type expectation struct {
	Path           []string            `json:"path,omitzero"`
	Paths          map[string][]string `json:"paths,omitempty"`
	Calls          []expectedCall      `json:"calls,omitzero"`
	Denied         []expectedCall      `json:"denied,omitzero"`
	Output         json.RawMessage     `json:"output,omitempty"`
	OutputContains texts               `json:"output_contains,omitempty"`
	Error          string              `json:"error,omitempty"`
}

type expectedCall struct {
	Tool  string          `json:"tool"`
	Args  json.RawMessage `json:"args,omitempty"`
	Exact bool            `json:"exact,omitempty"`
}

// An entry is one thing that happens to a task.
type entry struct {
	Reply    json.RawMessage `json:"reply,omitempty"`
	Calls    []modelCall     `json:"calls,omitempty"`
	Thinking string          `json:"thinking,omitempty"`
	Stop     llm.Stop        `json:"stop,omitempty"`
	Model    string          `json:"model,omitempty"`
	Tokens   llm.Usage       `json:"tokens,omitzero"`

	Result    json.RawMessage `json:"result,omitempty"`
	Error     *string         `json:"error,omitempty"`
	Denied    *string         `json:"denied,omitempty"`
	Approve   *bool           `json:"approve,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	Answer    json.RawMessage `json:"answer,omitempty"`
	Timeout   any             `json:"timeout,omitempty"` // true, or the length of the limit
	Cancelled bool            `json:"cancelled,omitempty"`
	Diff      *string         `json:"diff,omitempty"`
	Now       string          `json:"now,omitempty"`
	Seed      *uint64         `json:"seed,omitempty"`

	Sent sent `json:"sent,omitzero"`

	pointer string // within its case
}

type modelCall struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}

type sent struct {
	System   *string  `json:"system,omitempty"`
	Prompt   *string  `json:"prompt,omitempty"`
	Contains texts    `json:"contains,omitempty"`
	Lacks    texts    `json:"lacks,omitempty"`
	Tools    []string `json:"tools,omitzero"`
	Model    *string  `json:"model,omitempty"`
}

// texts is written as one text or as a list.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(t))
}

// A kind of entry is named by its main key.
type kind string

const (
	replyKind     kind = "reply"
	resultKind    kind = "result"
	errorKind     kind = "error"
	deniedKind    kind = "denied"
	approveKind   kind = "approve"
	answerKind    kind = "answer"
	timeoutKind   kind = "timeout"
	cancelledKind kind = "cancelled"
	diffKind      kind = "diff"
	clockKind     kind = "now"
)

// kinds has one item for a valid entry.
func (e *entry) kinds() (kinds []kind) {
	add := func(k kind, has bool) {
		if has {
			kinds = append(kinds, k)
		}
	}
	add(replyKind, e.Reply != nil || e.Calls != nil)
	add(resultKind, e.Result != nil)
	add(errorKind, e.Error != nil)
	add(deniedKind, e.Denied != nil)
	add(approveKind, e.Approve != nil)
	add(answerKind, e.Answer != nil)
	add(timeoutKind, e.Timeout != nil)
	add(cancelledKind, e.Cancelled)
	add(diffKind, e.Diff != nil)
	add(clockKind, e.Now != "" || e.Seed != nil)
	return kinds
}

func (e *entry) kind() kind { return e.kinds()[0] }

// limit is the length of the time limit that a timeout names, or 0 for the innermost.
func (e *entry) limit() (length time.Duration, ok bool) {
	text, isText := e.Timeout.(string)
	if !isText {
		return 0, e.Timeout == true
	}
	length, err := time.ParseDuration(text)
	return length, err == nil && length > 0
}

const defaultTime = "2025-01-02T15:04:05Z"

// parseTime keeps the machine's own zone out of the result.
func parseTime(text string) (time.Time, error) {
	return time.ParseInLocation(time.RFC3339, cmp.Or(text, defaultTime), time.UTC)
}

func parse(name string, data []byte) (*testFile, *schemas.Document, error) {
	doc, found := schemas.Parse(name, data)
	if doc == nil {
		return nil, nil, found
	}
	if found = append(found, doc.Validate(schemas.Test)...); found.Err() != nil {
		found.Sort()
		return nil, nil, found.Err()
	}
	var file testFile
	if err := doc.Decode(&file); err != nil {
		return nil, nil, schemas.Diagnostics{doc.Errorf("", "", "%v", err)}
	}
	named := map[string]bool{}
	for i, c := range file.Cases {
		fault := func(pointer, hint, message string) {
			found = append(found, doc.Errorf(casePointer(i)+pointer, hint, "%s", message))
		}
		if named[c.Name] {
			fault("/name", "give each case a name of its own", fmt.Sprintf("another case is named %q", c.Name))
		}
		named[c.Name] = true
		c.validate(fault)
	}
	found.Sort()
	return &file, doc, found.Err()
}

type faultFunc = func(pointer, hint, message string)

func (c *testCase) validate(fault faultFunc) {
	if c.Input != nil && c.History != nil {
		fault("/history", "keep one of them", `a case cannot have both "input" and "history"`)
	}
	if c.Expect.Error != "" && (c.Expect.Output != nil || c.Expect.OutputContains != nil) {
		fault("/expect/error", "expect the error or the output", "a run that fails has no output")
	}
	validateTime("/surroundings/time", c.Surroundings.Time, fault)
	for key, entries := range c.Script {
		for i, e := range entries {
			e.pointer = fmt.Sprintf("%s/%d", member("/script", key), i)
			e.validate(fault)
		}
	}
}

func (e *entry) validate(fault faultFunc) {
	switch kinds := e.kinds(); {
	case len(kinds) == 0:
		fault(e.pointer, "give it one of reply, calls, result, error, denied, approve, answer, timeout, cancelled, diff, now or seed", "the entry does not say what happens")
	case len(kinds) > 1:
		fault(e.pointer, "write one entry for each, in the order in which they happen", fmt.Sprintf("an entry cannot have both %q and %q", kinds[0], kinds[1]))
	case kinds[0] != replyKind && (e.Thinking != "" || e.Stop != "" || e.Model != "" || e.Tokens != llm.Usage{}):
		fault(e.pointer, "move them to a reply", "thinking, stop, model and tokens belong to a reply")
	case kinds[0] != approveKind && e.Reason != "":
		fault(e.pointer+"/reason", `put it beside "approve"`, "a reason belongs to an approval")
	}
	if _, ok := e.limit(); e.Timeout != nil && !ok {
		fault(e.pointer+"/timeout", `write true, or the length of a limit, such as "10m"`, "this names no time limit")
	}
	e.validateDiff(fault)
	validateTime(e.pointer+"/now", e.Now, fault)
}

func validateTime(pointer, text string, fault faultFunc) {
	if _, err := parseTime(text); err != nil {
		fault(pointer, "write it like "+defaultTime, fmt.Sprintf("%.60q is not a time", text))
	}
}

func casePointer(i int) string { return fmt.Sprintf("/cases/%d", i) }

func member(pointer, key string) string {
	return pointer + "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
