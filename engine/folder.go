package engine

import (
	"errors"

	"github.com/catena/catena/chains"
)

// A FolderHost is a Host on which tasks can have "dir" and "isolate".
type FolderHost interface {
	Host
	// InFolder runs the body of the step or lane at an address on a Host whose tools act in that folder.
	// Only an isolated body has changes.
	InFolder(at Address, folder Folder, body func(Host) error) (Changes, error)
}

// A Folder is where a body works.
type Folder struct {
	// Dir starts from the folder in which the task itself runs. It is "" for that same one.
	Dir string
	// Isolated gives the body a worktree.
	Isolated bool
	// GoesOn says that the chain handles the body's failure, so no later pass takes up its work.
	GoesOn bool
}

// Changes are what an isolated body has done to its worktree.
type Changes struct {
	// Diff is in git's format. Its paths, and Files, start from the project's folder.
	Diff  string   `json:"diff,omitempty"`
	Files []string `json:"files,omitempty"`
}

// value is what a chain gets of an isolated body.
func (c Changes) value(input, output any) any {
	if _, isHistory := output.(*History); isHistory {
		output = finalText(input, output)
	}
	files := make([]any, len(c.Files))
	for i, name := range c.Files {
		files[i] = name
	}
	return map[string]any{"output": output, "diff": c.Diff, "files": files}
}

// inFolder does the work of a chain or an agent task where the task says.
func (s *step) inFolder(input any, handle func(input any) (result, error)) (res result, _ error) {
	if !s.task.HasFolder() {
		return handle(input)
	}
	host := s.host
	changes, err := s.enterFolder(s.task.OnFailure != nil, func(there Host) (err error) {
		defer func() { s.host = host }()
		s.host = there
		res, err = handle(input)
		return err
	})
	switch {
	case !s.task.Isolated:
		return res, err
	case err != nil:
		return result{}, err // a history would tell a further attempt of edits that its own worktree lacks
	case res.tokens == nil:
		res.tokens = []string{chains.Text(s.variable(res.value))}
	}
	return s.bounded(result{changes.value(input, res.value), res.tokens}, nil)
}

// runLaneBody runs a lane's frame where the task says. Its own calls cannot be left to a task in another folder.
func (s *step) runLaneBody(host Host, f *frame, l laneSpec) (output any, _ error) {
	if !s.task.HasFolder() {
		return f.runBody(host)
	}
	lane, around := *s, *s.frame // lanes run side by side
	lane.frame, lane.host, lane.at = &around, host, f.at
	around.scope.Stopped, around.scope.Tell = lane.stopped, lane.tell
	if s.task.Handler == chains.Map {
		around.scope.Input, around.scope.Index = l.input, l.index
	}
	changes, err := lane.enterFolder(s.task.Collect && s.task.MaxFailures == nil, func(there Host) (err error) {
		if output, err = f.runBody(there); err == nil {
			err = f.leftCalls()
		}
		return err
	})
	if err != nil || !s.task.Isolated {
		return output, err
	}
	return changes.value(l.input, output), nil
}

func (s *step) enterFolder(goesOn bool, body func(Host) error) (Changes, error) {
	host, ok := s.host.(FolderHost)
	if !ok {
		return Changes{}, fatal(s.at, errors.New(`"dir" and "isolate" work only in a run on one machine`))
	}
	folder := Folder{Isolated: s.task.Isolated, GoesOn: goesOn}
	if s.task.Dir != nil {
		value, err := s.task.Dir.Eval(&s.scope)
		if err != nil {
			return Changes{}, err
		}
		if folder.Dir, _ = value.(string); folder.Dir == "" {
			return Changes{}, s.task.Dir.Errorf(`dir gave %.80q, not a folder's path: give "." to stay in this folder`, chains.Text(Plain(value)))
		}
	}
	return host.InFolder(s.at, folder, body)
}
