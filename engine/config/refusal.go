package config

import "fmt"

// A Refusal is a fault in what was asked for, such as a name that is taken, and not one of the disk.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Refusef makes a [Refusal].
func Refusef(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }
