package files

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// maxLineage is more than the edits to one file that can be under way at once.
const maxLineage = 64

// checkSeen keeps a model from changing text that it has not seen.
//
// A replacement quotes the text that it removes, so it is enough that the
// session has read some of the file as it is now. An overwrite removes
// everything, and only the messages before the model can have told it what that
// is: not a task's read, another agent's, or one that compaction has dropped.
func (w *rewrite) checkSeen(r *request, t *tracker, file content) error {
	if !r.fromModel || !file.exists {
		return nil
	}
	if w.replacement == nil {
		if r.env.Approved.Change != nil {
			return nil // it was checked before the person was asked, and is held to that version
		}
		return r.checkKnown(file)
	}
	var seen string
	if r.env.LastSeen != nil {
		seen = r.env.LastSeen(r.path)
	}
	switch now := file.digest(); {
	case seen == now, t.editedSince(seen, now):
		return nil
	case seen == "":
		return r.unread()
	}
	return r.stale()
}

func (r *request) unread() error {
	return fmt.Errorf("%s exists and you have not read it; call read_file first, then make the change", r.name)
}

func (r *request) stale() error {
	return fmt.Errorf("%s has changed since you read it; read it again with read_file, then make the change", r.name)
}

// checkKnown refuses to overwrite a file unless the model's messages hold all of it.
func (r *request) checkKnown(file content) error {
	versions := knowledgeOf(r.path, r.seen)
	now, known := versions[file.digest()]
	switch {
	case now.isWhole():
		return nil
	case r.fromTask:
		return fmt.Errorf("%s exists and you have not read all of it as it is now, so your workflow cannot overwrite it; "+
			"call read_file yourself first, or have the workflow change it with an agent task, or with read_file and then edit_file", r.name)
	case len(versions) == 0:
		return r.unread()
	case !known:
		return r.stale()
	}
	return fmt.Errorf("you have read only part of %s, and write_file would discard the rest; change the part with edit_file, "+
		"or first read all of it, going on with start_line=%d", r.name, now.firstUnread())
}

// knowledge is how much a model has been given of one version of a file.
type knowledge struct {
	whole bool
	parts []llm.LineRange
}

// knowledgeOf adds up, by digest, what a history says of a file. An edit passes
// on whole knowledge, and no other: the lines of its parts may have moved.
func knowledgeOf(path string, seen []tools.FileVersion) map[string]knowledge {
	versions := map[string]knowledge{}
	for _, saw := range seen {
		if saw.Path != path {
			continue
		}
		k := versions[saw.Digest]
		k.whole = k.whole || saw.Whole || versions[saw.From].isWhole()
		if saw.Lines != nil {
			k.parts = append(k.parts, *saw.Lines)
		}
		versions[saw.Digest] = k
	}
	return versions
}

func (k knowledge) isWhole() bool {
	return k.whole || len(k.parts) > 0 && k.firstUnread() > k.parts[0].Of
}

func (k knowledge) firstUnread() int {
	next := 1
	for _, part := range slices.SortedFunc(slices.Values(k.parts), func(a, b llm.LineRange) int { return cmp.Compare(a.First, b.First) }) {
		if part.First <= next {
			next = max(next, part.Last+1)
		}
	}
	return next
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
