package files

import (
	"context"
	"fmt"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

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
	note         string // for the caller
}

func (d draft) changesNothing() bool { return d.old.exists && d.raw == d.old.raw }

// A writeReport is the result of a rewrite.
type writeReport struct {
	Path         string `json:"path"`
	Written      bool   `json:"written"`
	Bytes        int    `json:"bytes"`
	Replacements int    `json:"replacements,omitempty"`
	Note         string `json:"note,omitempty"`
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
	doc, err := t.load(ctx, r)
	if err != nil {
		return nil, err
	}
	d, err := w.draft(r, t, doc)
	if err != nil {
		return nil, err
	}
	change := d.change()
	change.Basis, change.Unkept = r.basis(d.old), w.unkept(r, d)
	if change.Unkept != "" {
		change.Old = new(opening(*change.Old))
	}
	return change, nil
}

func (w *rewrite) run(ctx context.Context, r *request) (tools.Result, error) {
	t, err := r.takeTurn(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	defer t.release()
	doc, err := t.load(ctx, r)
	if err != nil {
		return tools.Result{}, err
	}
	d, err := w.draft(r, t, doc)
	if err != nil {
		return tools.Result{}, err
	}
	if err := w.checkApproved(r, d); err != nil {
		return tools.Result{}, err
	}
	saved, written, err := t.commit(ctx, r, d)
	if err != nil {
		return tools.Result{}, err
	}
	report := writeReport{Path: r.name, Written: written, Bytes: len(saved.raw), Replacements: d.replacements, Note: d.note}
	if !written {
		report.Replacements, report.Note = 0, "Nothing changed: the file holds this text already. Its encoding and line endings are kept."
	}
	result, err := toolkit.JSON(report)
	result.Saw = r.version(saved)
	if w.replacement == nil {
		result.Saw.Whole = true
		return result, err
	}
	result.Saw.From = d.old.digest()
	if r.fromModel {
		t.recordEdit(result.Saw.From, result.Saw.Digest)
	}
	return result, err
}

// commit saves a draft unless there is no need, and reports whether the file changed.
func (t *tracker) commit(ctx context.Context, r *request, d draft) (saved content, written bool, err error) {
	if !d.changesNothing() {
		saved, err = t.saveUndoably(ctx, r, d)
		return saved, saved != d.old, err // an editor may tidy the change away
	}
	if r.env.Workspace.Writer == nil || r.onDisk(d.old) {
		return d.old, false, nil
	}
	saved, err = t.saveUndoably(ctx, r, d) // so far the text is only in the editor
	return saved, true, err
}

func (w *rewrite) draft(r *request, t *tracker, doc document) (draft, error) {
	if doc.conflict {
		return draft{}, r.errEditorConflict()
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
	if !doc.exists {
		return draft{raw: w.text}, r.checkNewFolders()
	}
	raw, err := r.inFormOf(doc.content, w.text)
	return draft{old: doc.content, raw: raw}, err
}

func (r *request) errEditorConflict() error {
	return fmt.Errorf("%s changed on disk while the editor holds unsaved changes to it; ask the user to save or reload it", r.name)
}

func (r *request) errJustChanged() error {
	return fmt.Errorf("%s changed just as it was to be written, so nothing was; make the call again", r.name)
}
