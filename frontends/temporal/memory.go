package temporal

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// A memory is what a workflow hands on when it continues as new. The next one
// runs the chain from its start, and answers finished effects from here.
type memory struct {
	// Record holds the effects of a run. Of a page it holds only what the items share.
	Record *record `json:"record"`
	Feed   []entry `json:"feed,omitempty"`
	// Questions holds all that were asked, in order.
	Questions []*question `json:"questions,omitempty"`
	// Waiting is what the memo says.
	Waiting bool `json:"waiting,omitempty"`
	// Paged are the maps that have had pages, whose ids hold a position in this list.
	Paged []engine.Address `json:"paged,omitempty"`
	// Pages are the ids of those under way.
	Pages map[string]bool `json:"pages"`
	// Earlier is what the earlier try has left of its batches, if this is a second one.
	Earlier earlierTry `json:"earlier,omitzero"`
	Reused  reuse      `json:"reused,omitzero"`

	// Items are those that a page has started.
	Items []*item   `json:"items,omitempty"`
	Usage llm.Usage `json:"usage,omitzero"`
	Began time.Time `json:"began,omitzero"`
}

// A record holds facts about places in a run, as JSON under "KIND ADDRESS".
type record struct {
	Facts map[string]json.RawMessage `json:"facts"`
	// Seen holds, by path, the digests of the files that calls have read or written.
	Seen map[string]string `json:"seen"`

	// The rest is for second tries. Requests holds, by a fact's key, the digest of what was asked for.
	Requests map[string]string `json:"requests,omitempty"`
	Acted    bool              `json:"acted,omitempty"`
	Earlier  stock             `json:"earlier,omitzero"`
	// Changed is Acted for the calls that this try has made itself.
	Changed bool `json:"changed,omitempty"`
	// Diverged says that a change was made again in another way, so later calls may no longer give what they gave.
	Diverged bool `json:"diverged,omitempty"`
	failures failures
}

func newRecord() *record {
	return &record{Facts: map[string]json.RawMessage{}, Seen: map[string]string{}}
}

// The kinds of fact, beside the types of the events that have been emitted.
const (
	featuresFact = "features"
	settingFact  = "setting"
	chainFact    = "chain"
	clockFact    = "clock"
	replyFact    = "reply"
	rulingFact   = "ruling"
	questionFact = "question"
	resultFact   = "result"
	forkFact     = "fork"
	limitFact    = "limit"
	pageFact     = "page"
	// A stopped page was cancelled by its run. A repeat is a call that an earlier try may have made, and an answer one that it got.
	stoppedPageFact = "stopped_page"
	repeatFact      = "repeat"
	answerFact      = "answer"
)

// key names a fact by its kind and by what it is about: an address, or a name.
func key[S ~string](kind string, about S) string { return kind + " " + string(about) }

func settingKey(need chains.Needs) string { return settingFact + " " + strconv.Itoa(int(need)) }

func recalled[T any](r *record, key string) (fact T, found bool) {
	data, found := r.Facts[key]
	if found {
		must(json.Unmarshal(data, &fact))
	}
	return fact, found
}

// settings gives what workers have said, without an error, of each mix of needs.
func (r *record) settings() map[string]json.RawMessage {
	known := map[string]json.RawMessage{}
	for need := range chains.NeedTools << 1 {
		if o, found := recalled[outcome[json.RawMessage]](r, settingKey(need)); found && o.Error == "" {
			known[settingKey(need)] = r.Facts[settingKey(need)]
		}
	}
	return known
}

// adopt adds facts, and changes none that a lane may have acted on.
func (r *record) adopt(facts map[string]json.RawMessage) {
	for key, fact := range facts {
		if r.Facts[key] == nil {
			r.Facts[key] = fact
		}
	}
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	must(err)
	return data
}

// must is for JSON that a workflow wrote itself. A panic fails only the
// workflow's task, so the run waits, whole, for a worker that can read it.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("the workflow's own data: %w", err))
	}
}

// size is about the length of the memory's JSON.
func (m *memory) size() int {
	size := m.Record.size() + m.Earlier.Bytes
	for _, e := range m.Feed {
		size += len(e.Record)
	}
	for _, item := range m.Items {
		size += len(item.Output) + item.Record.size()
	}
	return size
}

func (r *record) size() (size int) {
	if r != nil {
		for key, fact := range r.Facts {
			size += len(key) + len(fact)
		}
	}
	return size
}
