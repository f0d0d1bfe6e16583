package journal

import (
	"errors"
	"hash/crc32"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/requestbody"
	"github.com/catena/catena/engine/llm"
)

// Each request of a conversation repeats nearly all of the one before, so a body is stored folded.
// It is cut between its fields and messages. Neighbouring pieces are gathered in groups, each group
// becomes a blob, and a link takes its place: the blob's digest between two linkMarks, which JSON
// never holds. The links are then grouped in the same way, until few are left.
//
// Where a group ends depends on what its pieces hold, not on where they stand. So the same messages
// make the same blobs in the next request, in the next turn, and after earlier ones were shifted out,
// and a request adds only its new messages and a few short lists of links.

const (
	linkMark = "\x02"
	// Below these sizes a body, and a piece of one, cost less in place than as blobs.
	shortestFolded, shortestLinked = 512, 256
	// A group has usualGroup pieces on average, and at most largestGroup.
	usualGroup, largestGroup = 4, 16
)

// Sent holds the tries of the model request at its address, in order. No replay reads it.
type Sent struct {
	engine.Place
	bookkeeping
	// Tries have their bodies folded once they are stored. [Reader.Unfold] gives one back.
	Tries []llm.Sent `json:"tries"`
}

// Type implements [engine.Event].
func (Sent) Type() string { return "sent" }

// foldSent gives the record to store. One that is copied from another session is folded already.
func (w *Writer) foldSent(sent Sent) (Sent, error) {
	f := folder{writer: w}
	sent.Tries = slices.Clone(sent.Tries)
	for i, try := range sent.Tries {
		if strings.Contains(try.Body, linkMark) {
			if err := w.keepLinked(try.Body); err != nil {
				return sent, err
			}
			continue
		}
		sent.Tries[i].Body = f.fold(try.Body)
	}
	if len(f.blobs) > 0 {
		w.change(f.store)
	}
	return sent, nil
}

// keepLinked makes the session a user of every blob that a folded text needs.
func (w *Writer) keepLinked(folded string) error {
	for i, digest := range strings.Split(folded, linkMark) {
		if isLink := i%2 == 1; !isLink || w.stored[digest] {
			continue
		}
		w.keep(digest)
		inner, err := w.journal.Blob(digest)
		if err != nil {
			return err
		}
		if err := w.keepLinked(string(inner)); err != nil {
			return err
		}
	}
	return nil
}

// A folder folds bodies, and gathers the blobs that its writer has not stored yet.
type folder struct {
	writer *Writer
	blobs  []blob
}

func (f *folder) fold(body string) string {
	if len(body) < shortestFolded {
		return body
	}
	var pieces []string
	from := 0
	for _, part := range requestbody.Parts(body) {
		to := part.Offset + len(part.JSON)
		pieces, from = append(pieces, body[from:to]), to
	}
	for i, piece := range pieces {
		if len(piece) >= shortestLinked {
			pieces[i] = f.link(piece)
		}
	}
	for len(pieces) > largestGroup {
		pieces = f.group(pieces)
	}
	return strings.Join(pieces, "") + body[from:]
}

// group gives at most half as many pieces, and one more for the last group, which the next request may extend.
func (f *folder) group(pieces []string) (grouped []string) {
	from := 0
	for i, piece := range pieces {
		size := i + 1 - from
		if size == largestGroup || size > 1 && crc32.ChecksumIEEE([]byte(piece))%usualGroup == 0 {
			grouped, from = append(grouped, f.link(strings.Join(pieces[from:i+1], ""))), i+1
		}
	}
	return append(grouped, strings.Join(pieces[from:], ""))
}

func (f *folder) link(text string) string {
	digest := digestOf([]byte(text))
	if !f.writer.stored[digest] {
		f.writer.stored[digest] = true
		f.blobs = append(f.blobs, blob{digest, text})
	}
	return linkMark + digest + linkMark
}

func (f *folder) store(tx *gorm.DB) error {
	const rowsAtOnce = 200
	for blobs := range slices.Chunk(f.blobs, rowsAtOnce) {
		uses := make([]blobUse, len(blobs))
		for i, b := range blobs {
			uses[i] = blobUse{f.writer.session, b.Digest}
		}
		if err := errors.Join(createIfAbsent(tx, blobs), createIfAbsent(tx, uses)); err != nil {
			return err
		}
	}
	return nil
}

// Unfold gives the body of a try of a [Sent] as it was sent.
func (r *Reader) Unfold(folded string) (string, error) {
	var body strings.Builder
	err := r.unfold(&body, folded)
	return body.String(), err
}

func (r *Reader) unfold(body *strings.Builder, folded string) error {
	for i, piece := range strings.Split(folded, linkMark) {
		if isLink := i%2 == 1; !isLink {
			body.WriteString(piece)
			continue
		}
		inner, err := r.part(piece)
		if err != nil {
			return err
		}
		if err := r.unfold(body, string(inner)); err != nil {
			return err
		}
	}
	return nil
}
