package chains

const (
	// operationsPerPoll is about a millisecond's work.
	operationsPerPoll = 10_000
	// bytesPerOperation is the text that takes as long to pass over as one operation does.
	bytesPerOperation = 64
)

// A meter counts the work of a computation, and asks at intervals whether it
// should stop. It reads no clock, so a replay asks at the same points.
type meter struct {
	stopped func() error // may be nil
	spent   int          // since it last asked
}

func (m *meter) spend(operations int) error {
	m.spent += operations
	if m.spent < operationsPerPoll || m.stopped == nil {
		return nil
	}
	m.spent = 0
	return m.stopped()
}
