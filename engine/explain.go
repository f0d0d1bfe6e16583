package engine

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/schemas"
)

// An itemError knows which item of a map an error arose in. Its text is the error's own.
type itemError struct {
	error
	index int
	item  any
}

func (e *itemError) Unwrap() error { return e.error }

// inItem keeps the item for [explained]. Of maps within maps the innermost counts.
func (s *step) inItem(l laneSpec, err error) error {
	_, hasSource := errors.AsType[*chains.SourceError](err)
	_, hasItem := errors.AsType[*itemError](err)
	if !hasSource || hasItem || s.task.Handler != chains.Map {
		return err
	}
	return &itemError{err, l.index, l.input}
}

type explainedError struct {
	text string
	err  error
}

func (e *explainedError) Error() string { return e.text }
func (e *explainedError) Unwrap() error { return e.err }

// explained words the failure of a template or an expression for a person: with
// its file and line, the source, and the item. It is for errors that leave the
// interpreter, since those that a chain can read must keep their text.
func explained(err error) error {
	source, hasSource := errors.AsType[*chains.SourceError](err)
	_, isExplained := errors.AsType[*explainedError](err)
	if !hasSource || isExplained || isHalt(err) {
		return err
	}
	found := source.Diagnostic()
	text := placed(err, source, found) + found.Excerpt()
	if in, ok := errors.AsType[*itemError](err); ok {
		text += fmt.Sprintf("\nitem %d: %s", in.index, startOf(in.item))
	}
	return &explainedError{text, err}
}

// collected gives the text that stands for a failed lane's output. It may reach
// a model or a spreadsheet, so it is one line and names the file without its folder.
func (s *step) collected(err error) string {
	source, hasSource := errors.AsType[*chains.SourceError](err)
	_, isExplained := errors.AsType[*explainedError](err)
	if !hasSource || isExplained || !s.features.PlacesErrors {
		return err.Error()
	}
	found := source.Diagnostic()
	found.File = filepath.Base(found.File)
	return placed(err, source, found)
}

// placed gives an error's text with the place in the file instead of that in the field.
func placed(err error, source *chains.SourceError, found schemas.Diagnostic) string {
	before, isLast := strings.CutSuffix(err.Error(), source.Error())
	if !isLast {
		before += "; "
	}
	return fmt.Sprintf("%s%s: %s", before, found.Pos, found.Message)
}

// startOf gives an item on one line. It cuts between words, since half of a secret would not be hidden.
func startOf(item any) string {
	const most = 200
	text := chains.Text(item)
	if len(text) > most {
		text = text[:strings.LastIndexAny(text[:most], " \n\",")+1] + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
