package openai

import (
	"io"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// A liveBody takes any bytes as a sign of life. While a model reasons in silence,
// servers send keepalive events or mere comments, which the decoder drops.
type liveBody struct {
	io.ReadCloser
	sink wire.Sink
}

func (b liveBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if n > 0 {
		b.sink.Alive()
	}
	return n, err
}
