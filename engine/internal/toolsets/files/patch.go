package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/patch"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// patchTool is apply_patch. A call finds the files that its diff names (this
// file), works out all their new states (patch_draft.go), and only then writes
// (patch_write.go).
type patchTool struct{ tool }

// A patchCall is a diff with its names located.
type patchCall struct {
	changes []fileChange
	// targets are the files that it reads or writes, each once, in the diff's order.
	targets []*target
	byPath  map[string]*target
	// linked are the files that its new links lead to.
	linked []tools.File
}

// A fileChange is one file's part of a diff. from is nil for a new file, and to for a deleted one.
type fileChange struct {
	*patch.File
	from, to *target
}

// A target is one path that a diff touches.
type target struct {
	*request
	file tools.File
	// covered says that a file or link which the diff removes stands where one of its folders will.
	covered bool
	// was and will are its states before and after.
	was, will node
	tracker   *tracker
}

func (patchTool) Describe(env *tools.Env, call tools.Call) (tools.Action, error) {
	p, err := locatePatch(env, call)
	if err != nil {
		return tools.Action{}, err
	}
	action := tools.Action{Title: schemas.FilesToolset + "." + schemas.ApplyPatchTool + ": " + p.subject(), Kind: tools.Edit, Files: []tools.File{}}
	for _, t := range p.targets {
		action.Files = append(action.Files, t.file)
	}
	action.Files = append(action.Files, p.linked...)
	return action, nil
}

func (p *patchCall) subject() string {
	const shown = 3
	var names []string
	for _, t := range p.targets {
		if t.file.Writes {
			names = append(names, t.name)
		}
	}
	switch {
	case len(names) == 0:
		return "no change"
	case len(names) > shown+1:
		return fmt.Sprintf("%s and %d more files", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func (patchTool) Preview(ctx context.Context, env *tools.Env, call tools.Call) (change *tools.Change, _ error) {
	err := withDraft(ctx, env, call, func(p *patchCall) error {
		if len(p.changed()) > 0 {
			change = p.change()
		}
		return nil
	})
	return change, err
}

func (patchTool) Run(ctx context.Context, env *tools.Env, call tools.Call) (result tools.Result, _ error) {
	err := withDraft(ctx, env, call, func(p *patchCall) (err error) {
		switch approved := env.Approved.Change; {
		case approved != nil && approved.Basis != p.basis():
			return errors.New("a file has changed since this diff was shown for approval, so nothing was written; make the call again")
		case approved == nil && p.unkept() != "":
			return fmt.Errorf("nothing was written: %s, and nobody was asked; make the call again", p.unkept())
		}
		if err := p.write(ctx); err != nil {
			return err
		}
		result, err = toolkit.JSON(p.report())
		return err
	})
	return result, err
}

// A patchReport is the result of apply_patch.
type patchReport struct {
	Files []patchedFile `json:"files"`
}

type patchedFile struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

func (p *patchCall) report() patchReport {
	report := patchReport{Files: []patchedFile{}}
	for _, t := range p.changed() {
		status := "changed"
		if !t.was.exists {
			status = "added"
		} else if !t.will.exists {
			status = "deleted"
		}
		report.Files = append(report.Files, patchedFile{t.name, status})
	}
	return report
}

func locatePatch(env *tools.Env, call tools.Call) (*patchCall, error) {
	args := toolkit.ReadArgs(call)
	text := args.Required("diff")
	if err := args.Err(); err != nil {
		return nil, err
	}
	files, err := patch.Parse(text)
	if err != nil {
		return nil, err
	}
	inProject := *env
	inProject.Outside = nil
	base, err := newRequest(&inProject, call, ".")
	if err != nil {
		return nil, err
	}
	base.dir = env.Root // as in git, a diff means the same in any subfolder
	l := locator{base: base, patchCall: &patchCall{byPath: map[string]*target{}}, removed: map[string]bool{}}
	for _, file := range files {
		if file.Old != "" && file.Old != file.New && !file.Copy {
			l.removed[path.Clean(file.Old)] = true
		}
	}
	for _, file := range files {
		if err := l.add(file); err != nil {
			return nil, err
		}
	}
	return l.patchCall, l.checkNesting()
}

// A locator finds the paths that a diff's names will lead to.
type locator struct {
	*patchCall
	base    *request
	removed map[string]bool // by name
}

func (l locator) add(file *patch.File) (err error) {
	change := fileChange{File: file}
	// An edit goes through a link, as the other tools' do. All else acts on the name itself.
	follow := file.Old == file.New && !file.Link
	if file.Old != "" {
		if change.from, err = l.target(file.Old, follow); err != nil {
			return err
		}
		change.from.file.Writes = change.from.file.Writes || !file.Copy
		change.from.file.Reads = change.from.file.Reads || file.New != "" && file.New != file.Old
	}
	if file.New != "" {
		if change.to, err = l.target(file.New, follow); err != nil {
			return err
		}
		change.to.file.Writes = true
	}
	l.changes = append(l.changes, change)
	return l.addLinked(change)
}

// place locates a name. covered says that it lies under a file or link which the diff removes.
func (l locator) place(name string, follow bool) (_ *request, covered bool, _ error) {
	if !filepath.IsLocal(name) {
		return nil, false, fmt.Errorf("%s is not a path within %s, which a diff is confined to", name, l.base.dir)
	}
	if !utf8.ValidString(name) {
		return nil, false, fmt.Errorf("the name %q is not UTF-8, so a change to it could not be recorded or undone: rename the file, or use `git apply`", name)
	}
	// Links are followed up to the first part of the name that the diff replaces.
	standing := name
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if l.removed[dir] {
			standing = dir
		}
	}
	covered = standing != name
	if covered || !follow {
		standing = path.Dir(standing)
	}
	r := *l.base
	if err := r.locate("./" + standing); err != nil {
		return nil, false, fmt.Errorf("%s: %w", name, err)
	}
	r.path = filepath.Join(r.path, relative(standing, name))
	r.name = relative(r.dir, r.path)
	for _, spelling := range []string{r.path, toolkit.Abs(r.dir, name)} {
		if part := r.deniedPart(spelling, false); part != "" {
			return nil, false, errDeniedPart(name, part)
		}
	}
	return &r, covered, nil
}

func (l locator) target(name string, follow bool) (*target, error) {
	r, covered, err := l.place(path.Clean(name), follow)
	if err != nil {
		return nil, err
	}
	t := l.byPath[r.path]
	switch {
	case t == nil:
		t = &target{request: r, file: tools.File{Path: r.path, Name: toolkit.Abs(r.dir, name)}, covered: covered}
		l.byPath[r.path], l.targets = t, append(l.targets, t)
	case t.file.Name != toolkit.Abs(r.dir, name):
		return nil, fmt.Errorf("%s and %s are the same file, and the diff changes both", relative(r.dir, t.file.Name), name)
	}
	return t, nil
}

// addLinked holds the target of a link that a change leaves to the project, and has the policy judge it as read.
func (l locator) addLinked(change fileChange) error {
	if change.to == nil || !change.Link && !change.KeepsContent() {
		return nil
	}
	var old node
	if change.from != nil && !l.base.env.NoDisk {
		old, _ = readLink(change.from.path)
	}
	if !change.Link && !old.isLink() {
		return nil
	}
	leadsTo, err := change.Apply(old.raw, maxFileBytes)
	if err != nil {
		return nil //nolint:nilerr // the draft names the conflict
	}
	r, _, err := l.place(relative(l.base.dir, toolkit.Abs(filepath.Dir(change.to.path), leadsTo)), true)
	if err != nil {
		return fmt.Errorf("the link %s: %w", change.New, err)
	}
	l.linked = append(l.linked, tools.File{Path: r.path, Name: r.path, Reads: true})
	return nil
}

// checkNesting refuses a path under a file or link that the diff itself leaves, since nobody has judged where that leads.
func (l locator) checkNesting() error {
	left := map[string]*target{}
	for _, change := range l.changes {
		if change.to != nil {
			left[change.to.path] = change.to
		}
	}
	for _, change := range l.changes {
		if change.to == nil {
			continue
		}
		for dir := filepath.Dir(change.to.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if outer := left[dir]; outer != nil {
				return fmt.Errorf("%s lies under %s, which the diff makes a file or a link", change.to.name, outer.name)
			}
		}
	}
	return nil
}
