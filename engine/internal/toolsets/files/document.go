package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// A document is a file as the person sees it: the editor's text if there is an
// editor, else the disk's.
type document struct {
	content
	// conflict says that the disk changed under the editor's unsaved text.
	conflict bool
}

// A tracker is what the process knows of one path. Calls on the path take turns with it.
type tracker struct {
	turn chan struct{}
	// buffer is the digest of the editor's last answer, and diskThen that of
	// the disk when the editor first gave that answer.
	buffer, diskThen string
	asked            bool
	// lineage holds the digests that the latest run of edits led through, oldest first.
	lineage []string
}

var trackers sync.Map // by absolute path

func (r *request) takeTurn(ctx context.Context) (*tracker, error) {
	entry, _ := trackers.LoadOrStore(r.path, &tracker{turn: make(chan struct{}, 1)})
	t := entry.(*tracker)
	select {
	case t.turn <- struct{}{}:
		return t, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *tracker) release() { <-t.turn }

// loadText returns an existing text file's content and its decoded text.
func (r *request) loadText(ctx context.Context) (content, string, error) {
	t, err := r.takeTurn(ctx)
	if err != nil {
		return content{}, "", err
	}
	defer t.release()
	doc, err := t.load(ctx, r)
	if err != nil {
		return content{}, "", err
	}
	if !doc.exists {
		return content{}, "", r.missing()
	}
	text := doc.text()
	if hasNUL(text) {
		return content{}, "", fmt.Errorf("%s is a binary file of %d bytes, not text", r.name, len(doc.raw))
	}
	return doc.content, text, nil
}

func (t *tracker) load(ctx context.Context, r *request) (document, error) {
	disk, err := readDisk(r.path)
	if err != nil {
		return document{}, toolkit.PathError(r.name, err)
	}
	editor := r.env.Workspace.Reader
	if editor == nil || !disk.plain() {
		return document{content: disk}, nil
	}
	text, err := editor.ReadFile(ctx, r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return document{content: disk}, nil
	}
	if err != nil {
		return document{}, fmt.Errorf("the editor could not read %s: %w", r.name, err)
	}
	// Zed reads a missing file as an empty one.
	return t.reconcile(content{raw: text, exists: disk.exists || text != ""}, disk), nil
}

// reconcile tells unsaved text, which wins, from text that the editor still
// holds after a command changed the file.
func (t *tracker) reconcile(buffer, disk content) document {
	inEditor, onDisk := content{raw: buffer.raw, exists: true}.digest(), disk.digest()
	if !t.asked || inEditor != t.buffer || inEditor == onDisk {
		t.asked, t.buffer, t.diskThen = true, inEditor, onDisk
	}
	switch {
	case onDisk == t.diskThen:
		return document{content: buffer}
	case t.diskThen != inEditor && buffer.raw != "":
		return document{content: disk, conflict: true}
	case disk.exists:
		disk.raw = buffer.restyle(disk.raw)
	}
	return document{content: disk}
}

// save writes once, through the editor or else to disk, and returns what the file then holds.
func (t *tracker) save(ctx context.Context, r *request, raw string) (content, error) {
	written := content{raw: raw, exists: true}
	editor := r.env.Workspace.Writer
	if editor == nil {
		if err := writeDisk(r.path, raw); err != nil {
			return content{}, toolkit.PathError(r.name, err)
		}
		return written, nil
	}
	if err := editor.WriteFile(ctx, r.path, raw); err != nil {
		return content{}, fmt.Errorf("the editor could not write %s: %w", r.name, err)
	}
	// The editor may have tidied the text. If reading back fails, the write still stands.
	t.asked = false
	if doc, err := t.load(ctx, r); err == nil && doc.exists {
		return doc.content, nil
	}
	return written, nil
}

func (r *request) version(c content) *tools.FileVersion {
	return &tools.FileVersion{Path: r.path, Digest: c.digest()}
}
