package chains

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains/internal/unidiff"
	"github.com/catena/catena/schemas"
)

// isolatedFields are those of what an isolated body gives.
var isolatedFields = []string{"output", "diff", "files"}

// HasFolder reports whether the task's work is done in a folder or a worktree of its own.
func (t *Task) HasFolder() bool { return t.Dir != nil || t.Isolated }

// givesChanges reports whether the task's own output, and not that of each lane, has the [isolatedFields].
func (t *Task) givesChanges() bool { return t.Isolated && !t.Handler.Forks() }

// FilesOfDiff lists the paths that a diff changes, in order of name.
func FilesOfDiff(text string) (paths []string, _ error) {
	diff, err := unidiff.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, file := range diff.Files {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (s *stepDraft) compileFolder() {
	if !s.Handler.reads("dir") {
		// This is no mere warning, since the task would act in the very place that it was to keep out of.
		for _, field := range []fieldUse{{"dir", s.file.Dir != ""}, {"isolate", s.file.Isolate != ""}} {
			if field.set {
				s.errorf(s.pointer+"/"+field.pointer, `put the task in the "run" of a chain task, and give that the field`, "%s takes no %q", s.Handler.aTask(), field.pointer)
			}
		}
		return
	}
	s.Isolated = s.file.Isolate != ""
	if s.Dir = s.expression("/dir", s.file.Dir, folderExpr); s.Dir == nil {
		return
	}
	problems := s.siteAt("/dir").problems
	if s.Dir.program == nil && !strings.ContainsAny(s.file.Dir, `'"(`) {
		for i := range problems {
			problems[i].hint, problems[i].candidates = fmt.Sprintf(`"dir" is an expression, so a fixed folder needs quotes: "'%s'"`, s.file.Dir), nil
		}
	}
}

// missingFromChanges follows a path into what an isolated body gives. inOutput goes on within its output.
func (s *stepDraft) missingFromChanges(fields []reference, inOutput func([]reference) []problem) []problem {
	switch {
	case len(fields) == 0, s.Collect && fields[0].name == "error":
	case fields[0].name == "output" && len(fields) > 1:
		return inOutput(fields[1:])
	case !slices.Contains(isolatedFields, fields[0].name):
		return []problem{{offset: fields[0].offset, message: fmt.Sprintf("the isolated task %q gives no field %q", s.ID, fields[0].name),
			word: fields[0].name, candidates: isolatedFields, hint: "the fields there are " + quoted(isolatedFields)}}
	}
	return nil
}

// changesSchema is that of what an isolated body gives, given that of its output or nil.
func changesSchema(output json.RawMessage) json.RawMessage {
	if output == nil {
		output = json.RawMessage("{}")
	}
	text := json.RawMessage(`{"type":"string"}`)
	var object schemas.ObjectSchema
	object.Add("output", output, true)
	object.Add("diff", text, true)
	object.Add("files", schemas.ListOf(text), true)
	return object.Encode()
}

// folderLabel says in a drawing where the task works.
func folderLabel(task *Task) (label string) {
	switch {
	case task.Dir == nil:
	case readsAtAGlance(task.Dir):
		label = ", in " + onOneLine(task.Dir)
	default:
		label = ", in a folder"
	}
	if task.Isolated {
		label += ", isolated"
	}
	return label
}
