package cli

import (
	"bufio"
	"io"

	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

// StreamPrintable passes on the JSON that source writes, in whole characters, as [chat.PrintableJSON] gives it.
func StreamPrintable(w io.Writer, source func(io.Writer) error) error {
	out := bufio.NewWriter(w)
	if err := source(printable{out}); err != nil {
		return err
	}
	return out.Flush()
}

type printable struct{ out io.Writer }

func (p printable) Write(piece []byte) (int, error) {
	_, err := io.WriteString(p.out, chat.PrintableJSON(string(piece)))
	return len(piece), err
}

// StreamJSON is [PrintJSON] for a value that source writes in pieces, as a [schemas.Indenter] takes them.
func StreamJSON(w io.Writer, source func(io.Writer) error) error {
	return StreamPrintable(w, func(out io.Writer) error {
		start := heldStart{out: out}
		if err := source(&start); err != nil {
			return err
		}
		return start.release(new(schemas.Indenter).Indent)
	})
}

// A heldStart holds the start of some JSON until it is known to be too long to indent.
type heldStart struct {
	out    io.Writer
	pieces []string
	size   int
}

func (h *heldStart) Write(piece []byte) (int, error) {
	const joinBelow = 512
	if last := len(h.pieces) - 1; last >= 0 && len(h.pieces[last]) < joinBelow {
		h.pieces[last] += string(piece)
	} else {
		h.pieces = append(h.pieces, string(piece))
	}
	h.size += len(piece)
	if h.size <= schemas.MaxIndentedBytes {
		return len(piece), nil
	}
	return len(piece), h.release(func(compact string) string { return compact })
}

func (h *heldStart) release(layOut func(string) string) error {
	for _, piece := range h.pieces {
		if _, err := io.WriteString(h.out, layOut(piece)); err != nil {
			return err
		}
	}
	h.pieces = nil
	return nil
}
