package undo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/internal/backticks"
)

// maxDiffBytes bounds the lines that one /diff shows. Every file is named, whatever its size.
const maxDiffBytes = 256 << 10

// A changedFile follows a file through all the changes that stand.
type changedFile struct {
	first journal.FileChanging
	trail
}

func (l *Ledger) changedFiles() (changed []*changedFile) {
	byPath := map[string]*changedFile{}
	for _, turn := range l.changes {
		for _, change := range turn.first {
			if turn.takenBack && !slices.Contains(turn.left, change.Path) {
				continue
			}
			file := byPath[change.Path]
			if file == nil {
				file = &changedFile{first: change}
				byPath[change.Path], changed = file, append(changed, file)
			}
			writes := turn.trails[change.Path]
			file.trail = trail{left: writes.left, broken: writes.broken || file.then(change).broken}
		}
	}
	return changed
}

// Diff compares each file that the session's file tools changed with what it was before they first did.
func (u Undoer) Diff(ctx context.Context) (string, error) {
	var paragraphs []string
	room := maxDiffBytes
	for _, file := range u.changedFiles() {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		remark, hunks := u.compare(ctx, file)
		if remark == "" {
			continue
		}
		heading := codeSpan(shownPath(u.Env.Root, file.first.Path)) + ": " + remark
		switch {
		case len(hunks) > room:
			heading += ". The lines are too many to show here"
		case hunks != "":
			fence := backticks.Fence(hunks)
			heading, room = heading+"\n\n"+fence+"diff\n"+hunks+fence, room-len(hunks)
		}
		paragraphs = append(paragraphs, heading)
	}
	if paragraphs == nil {
		paragraphs = []string{"No file differs from what it was before this session's file tools changed it."}
	}
	if acts := listActs(u.Turns); acts != "" {
		paragraphs = append(paragraphs, "These may have changed other files:", acts)
	}
	return strings.Join(paragraphs, "\n\n"), nil
}

// compare gives no remark for a file that is as it was.
func (u Undoer) compare(ctx context.Context, file *changedFile) (remark, hunks string) {
	was, err := u.before(file.first)
	if err != nil {
		return "cannot be compared, because " + err.Error(), ""
	}
	now, identity, err := files.Current(ctx, u.Env, file.first.Path)
	if err != nil {
		return "cannot be compared, because " + err.Error(), ""
	}
	sameBytes := bytes.Equal(was.Data, now.Data)
	switch existed, exists := was.Missing == "", now.Missing == ""; {
	case !existed && !exists:
		return "", ""
	case !existed:
		remark = "new"
	case !exists:
		remark = "deleted"
	case !sameBytes:
		remark = "changed"
	case was.Mode == now.Mode || was.Mode == 0:
		return "", ""
	default:
		remark = fmt.Sprintf("mode %v, was %v", now.Mode, was.Mode)
	}
	switch {
	case !isText(was) || !isText(now):
		remark += ", not UTF-8 text"
	case !sameBytes:
		hunks = hunksOf(u.secrets.Text(string(was.Data)), u.secrets.Text(string(now.Data)))
		remark += sizeOf(hunks)
	}
	if file.broken || !slices.Contains(file.left, identity) {
		remark += ", with changes by you or a command"
	}
	// The transcript keeps a diff, and the person may since have put a password in a file that a tool wrote.
	if why := u.Withholds(file.first.Path); why != nil && hunks != "" {
		return remark + ". The lines are not shown, because " + why.Error(), ""
	}
	return remark, hunks
}

func isText(file tools.FileState) bool {
	return utf8.Valid(file.Data) && !bytes.Contains(file.Data, []byte{0})
}

func hunksOf(before, after string) string {
	return strings.TrimPrefix(udiff.Unified("a", "b", before, after), "--- a\n+++ b\n")
}

func sizeOf(hunks string) string {
	if hunks == "" {
		return ", only in a secret"
	}
	return fmt.Sprintf(", +%d -%d", strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-"))
}
