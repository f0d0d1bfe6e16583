package llm

// A StoredError is a model's error as a record gives it back.
type StoredError struct {
	Text string
	// These say that it was an [ErrOverflow], an [ErrNoAccess], an [ErrUnpriced] or an [ErrNoTools].
	Overflow, NoAccess, Unpriced, NoTools bool
}

func (e StoredError) Error() string { return e.Text }

// Is implements what [errors.Is] asks for.
func (e StoredError) Is(target error) bool {
	return e.Overflow && target == ErrOverflow || e.NoAccess && target == ErrNoAccess ||
		e.Unpriced && target == ErrUnpriced || e.NoTools && target == ErrNoTools
}
