package mcpclient

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
)

const (
	maxMessageBytes = 16 << 20
	// What a server may send between two of our requests.
	maxUnaskedBytes = 4 * maxMessageBytes
	maxUnaskedLines = 100_000
)

var (
	errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessageBytes>>20)
	errFlood    = errors.New("it flooded the connection, and was disconnected")
)

// A meter ends a link whose server sends without end.
type meter struct {
	bytes, lines atomic.Int64
	fail         func(error)
}

func (m *meter) reset() {
	m.bytes.Store(0)
	m.lines.Store(0)
}

// A metered is a stream of messages that counts against a meter.
type metered struct {
	io.ReadCloser
	meter *meter
}

func (r metered) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.meter.bytes.Add(int64(n)) > maxUnaskedBytes || r.meter.lines.Add(int64(bytes.Count(p[:n], []byte("\n")))) > maxUnaskedLines {
		r.meter.fail(errFlood)
		return 0, errFlood
	}
	return n, err
}
