package chains

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/catena/catena/schemas"
)

// A SourceError is the failure of a template or an expression at run time, with the place where that is written.
//
// Its text leaves out the file. A chain reads that text as last_error and may send it
// to a model, so it must stay the same when the chain's file is moved or laid out anew.
type SourceError struct {
	err    error
	cause  error // err without its place in the field
	field  writtenField
	offset int
}

func (e *SourceError) Error() string { return e.err.Error() }
func (e *SourceError) Unwrap() error { return e.err }

// Diagnostic gives the error for a person, with its file, line and source.
func (e *SourceError) Diagnostic() schemas.Diagnostic {
	return e.field.doc.ErrorAt(e.field.pointer, e.offset, "", e.cause.Error())
}

// A writtenField is where a template or an expression stands. One that is in no chain has no doc.
type writtenField struct {
	doc     *schemas.Document
	pointer string
}

func (s *site) field() writtenField {
	if s.chainVars == nil {
		return writtenField{}
	}
	return writtenField{s.chainVars.doc, s.pointer}
}

// blame places an error in the field: at its start, unless the error knows better.
func (f writtenField) blame(err error) error {
	if err == nil || f.doc == nil {
		return err
	}
	placed := &SourceError{err: err, cause: err, field: f}
	if inner, ok := errors.AsType[*offsetError](err); ok {
		placed.cause, placed.offset = inner.cause, inner.offset
	}
	return placed
}

// An offsetError is an error with its place in the text of a field, which its message names.
type offsetError struct {
	message string
	cause   error
	offset  int
}

func (e *offsetError) Error() string { return e.message }
func (e *offsetError) Unwrap() error { return e.cause }

// Errorf makes a [SourceError] of what is wrong with the value that the expression gave.
// If it wraps an error, that alone is the message of its Diagnostic.
func (e *Expr) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return e.field.blame(&offsetError{message: err.Error(), cause: cmp.Or(errors.Unwrap(err), err)})
}
