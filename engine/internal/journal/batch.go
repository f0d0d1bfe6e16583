package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// A batch is a run's input that is a long list. It is stored in parts, each a blob, so that
// it is never encoded whole, and the record that starts the run only names the parts.
//
// A map hands the batch's texts on to calls, and they come back in results and in the run's
// output. Where a later record would repeat one, its line has a quote: the digest of a part
// and a range of its bytes, between two quoteMarks, which JSON never holds. A reader puts
// those bytes back before it decodes the line.

const (
	partBytes      = 256 << 10
	shortestQuoted = 128
	quoteMark      = "\x01"
	// batchStartedType is the type on the line of an [engine.RunStarted] whose input is a batch.
	batchStartedType = "batch_started"
)

type batchStarted struct {
	engine.RunStarted
	Parts []string `json:"parts"`
}

func (batchStarted) Type() string { return batchStartedType }

// A batch knows where its long JSON strings are stored, by their digests.
type batch struct {
	parts  []string
	quotes map[[16]byte]quote
}

type quote struct{ part, from, to uint32 }

func quoteKey(text []byte) [16]byte {
	sum := sha256.Sum256(text)
	return [16]byte(sum[:])
}

// UseInput makes the records that follow quote a run's input, if that is a batch, which is
// stored unless it is there already. Add does so for a run that starts.
func (w *Writer) UseInput(input *engine.Value) error {
	w.batch = batch{}
	if input == nil {
		return nil
	}
	items, _ := input.Data.([]any)
	size, from := 0, 0
	for i, item := range items {
		size += len(chains.Text(item)) + len(",")
		endsBatch := i == len(items)-1 && from > 0
		if size < partBytes && !endsBatch {
			continue
		}
		if err := w.storePart(items[from : i+1]); err != nil {
			return err
		}
		size, from = 0, i+1
	}
	return nil
}

func (w *Writer) storePart(items []any) error {
	data, err := engine.Value{Data: items}.MarshalJSON()
	if err != nil {
		return err
	}
	if w.batch.quotes == nil {
		w.batch.quotes = map[[16]byte]quote{}
	}
	for from, to := range longStrings(data) {
		w.batch.quotes[quoteKey(data[from:to])] = quote{uint32(len(w.batch.parts)), uint32(from), uint32(to)}
	}
	w.batch.parts = append(w.batch.parts, w.storeBlob(data))
	return nil
}

// longStrings yields where each string that is worth quoting starts and ends in valid JSON.
func longStrings(data []byte) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from := -1
		for i := 0; i < len(data); i++ {
			switch {
			case data[i] == '\\':
				i++
			case data[i] != '"':
			case from < 0:
				from = i
			default:
				if i+1-from >= shortestQuoted && !yield(from, i+1) {
					return
				}
				from = -1
			}
		}
	}
}

// A quoter takes one whole JSON value in each write, and adds it to some lines.
type quoter struct {
	lines *bytes.Buffer
	batch batch
}

func (q quoter) Write(data []byte) (int, error) {
	written := 0
	if len(q.batch.quotes) > 0 {
		for from, to := range longStrings(data) {
			if at, found := q.batch.quotes[quoteKey(data[from:to])]; found {
				q.lines.Write(data[written:from])
				fmt.Fprintf(q.lines, quoteMark+"%s,%d,%d"+quoteMark, q.batch.parts[at.part], at.from, at.to)
				written = to
			}
		}
	}
	q.lines.Write(data[written:])
	return len(data), nil
}

// unquote gives a record's JSON with what it quotes put back.
func (p *parser) unquote(body string) (data []byte, err error) {
	for {
		before, rest, quotes := strings.Cut(body, quoteMark)
		data = append(data, before...)
		if !quotes {
			return data, nil
		}
		var place string
		place, body, _ = strings.Cut(rest, quoteMark)
		text, err := p.quoted(place)
		if err != nil {
			return nil, err
		}
		data = append(data, text...)
	}
}

func (p *parser) quoted(place string) ([]byte, error) {
	digest, span, _ := strings.Cut(place, ",")
	start, end, _ := strings.Cut(span, ",")
	from, fromErr := strconv.Atoi(start)
	to, toErr := strconv.Atoi(end)
	part, err := p.part(digest)
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return nil, err
	}
	if from < 0 || from > to || to > len(part) {
		return nil, errors.New("it quotes what its batch does not hold")
	}
	return part[from:to], nil
}

func (p *parser) part(digest string) ([]byte, error) {
	if data, found := p.parts.Get(digest); found {
		return data, nil
	}
	data, err := p.journal.Blob(digest)
	if err == nil {
		p.parts.Put(digest, data, len(data))
	}
	return data, err
}

// decodeBatchStarted gives the [engine.RunStarted] that a [batchStarted] was made from.
func (p *parser) decodeBatchStarted(data []byte) (engine.Event, error) {
	var started batchStarted
	if err := json.Unmarshal(data, &started); err != nil {
		return nil, err
	}
	var all []any
	for _, digest := range started.Parts {
		data, err := p.part(digest)
		if err != nil {
			return nil, err
		}
		var part engine.Value
		if err := part.UnmarshalJSON(data); err != nil {
			return nil, err
		}
		items, _ := part.Data.([]any)
		all = append(all, items...)
	}
	started.Input = &engine.Value{Data: all}
	return started.RunStarted, nil
}
