package files

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// maxLineage is more than the edits to one file that can be under way at once.
const maxLineage = 64

// A rewrite is a change to one file: a replacement within it, or else a whole new text.
type rewrite struct {
	replacement *replacement
	text        string
}

// A draft is a rewrite worked out against the file's present content.
type draft struct {
	old          content
	raw          string
	replacements int
}

func parseWrite(args *toolkit.Args) job {
	return job{path: args.NonEmpty("path"), rewrite: &rewrite{text: args.Required("content")}}
}

func (w *rewrite) preview(ctx context.Context, r *request) (*tools.Change, error) {
	t, err := r.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer t.release()
	d, err := w.draft(ctx, r, t)
	if err != nil {
		return nil, err
	}
	return d.change(), nil
}

func (w *rewrite) run(ctx context.Context, r *request) (tools.Result, error) {
	t, err := r.takeTurn(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	defer t.release()
	d, err := w.draft(ctx, r, t)
	if err != nil {
		return tools.Result{}, err
	}
	saved, err := t.saveUndoably(ctx, r, d)
	if err != nil {
		return tools.Result{}, err
	}
	result, err := toolkit.JSON(struct {
		Path         string `json:"path"`
		Written      bool   `json:"written"`
		Bytes        int    `json:"bytes"`
		Replacements int    `json:"replacements,omitempty"`
	}{r.name, true, len(saved.raw), d.replacements})
	result.Saw = r.version(saved)
	if w.replacement != nil && !r.fromTask {
		t.recordEdit(d.old.digest(), result.Saw.Digest)
	}
	return result, err
}

func (w *rewrite) draft(ctx context.Context, r *request, t *tracker) (draft, error) {
	doc, err := t.load(ctx, r)
	if err != nil {
		return draft{}, err
	}
	if doc.conflict {
		return draft{}, fmt.Errorf("%s changed on disk while the editor holds unsaved changes to it; ask the user to save or reload it", r.name)
	}
	if err := w.checkSeen(r, t, doc.content); err != nil {
		return draft{}, err
	}
	if r.env.Workspace.Writer != nil && !doc.plain() {
		return draft{}, fmt.Errorf("%s is not UTF-8 text, so saving it through the editor could damage it; change it with a command", r.name)
	}
	if w.replacement != nil {
		return w.replacement.apply(r, doc.content)
	}
	d := draft{old: doc.content, raw: w.text}
	if !utf8.ValidString(doc.raw) && strings.ContainsRune(w.text, utf8.RuneError) {
		return d, fmt.Errorf("%s is not UTF-8, and the content has replacement characters where its bytes were; use edit_file on the ASCII parts", r.name)
	}
	if !r.fromTask && doc.raw != "" {
		d.raw = doc.restyle(w.text)
	}
	return d, nil
}

// checkSeen keeps a model from changing text that it has not seen.
func (w *rewrite) checkSeen(r *request, t *tracker, file content) error {
	if r.fromTask || !file.exists {
		return nil
	}
	var seen string
	if r.env.LastSeen != nil {
		seen = r.env.LastSeen(r.path)
	}
	switch now := file.digest(); {
	case seen == now, w.replacement != nil && t.editedSince(seen, now):
		return nil
	case seen == "":
		return fmt.Errorf("%s exists and you have not read it; call read_file first, then make the change", r.name)
	}
	return fmt.Errorf("%s has changed since you read it; read it again with read_file, then make the change", r.name)
}

func (t *tracker) recordEdit(before, after string) {
	if n := len(t.lineage); n == 0 || t.lineage[n-1] != before {
		t.lineage = []string{before}
	}
	t.lineage = append(t.lineage[max(0, len(t.lineage)-maxLineage):], after)
}

// editedSince reports whether only models' replacements led from one version to
// the other. It lets parallel edits all land: the second may take its turn
// before the session has recorded what the first left behind.
func (t *tracker) editedSince(seen, now string) bool {
	return slices.Contains(t.lineage, seen) && t.lineage[len(t.lineage)-1] == now
}

const (
	wholeChangeBytes = 32 << 10
	contextLines     = 3
)

func (d draft) change() *tools.Change {
	after := toLF(content{raw: d.raw}.text())
	if !d.old.exists {
		return &tools.Change{New: after}
	}
	before := toLF(d.old.text())
	if len(before)+len(after) <= 2*wholeChangeBytes {
		return &tools.Change{Old: &before, New: after}
	}
	head, tail := commonEnds(before, after)
	for range contextLines + 1 {
		head = strings.LastIndexByte(before[:head], '\n')
		if head < 0 {
			break
		}
	}
	head++
	tail -= skipLines(before[len(before)-tail:], contextLines+1)
	old := strings.Clone(before[head : len(before)-tail])
	return &tools.Change{Old: &old, New: strings.Clone(after[head : len(after)-tail]), Line: 1 + strings.Count(before[:head], "\n")}
}

// commonEnds returns how many bytes two texts share at the start, and then at the end.
func commonEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
