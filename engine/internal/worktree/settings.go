package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// copiedSettings decide what git makes of a file. Without its filter, a checkout or a stash in the copy
// would leave the file as it is stored, perhaps encrypted, and the diff would bring that home.
const copiedSettings = `^(user\.(name|email)|core\.(autocrlf|eol|filemode|symlinks)|filter\..*|submodule\..*\.active)$`

// cryptKeys is where git-crypt's filter looks for its keys, in a git folder.
const cryptKeys = "git-crypt"

// copySettings is the last of Catena's own git commands in a copy, so none of them runs a filter.
func (c checkout) copySettings(ctx context.Context, clone git) error {
	for entry := range strings.SplitSeq(c.setting(ctx, "--null", "--local", "--includes", "--get-regexp", copiedSettings), "\x00") {
		if entry == "" {
			continue
		}
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		if _, err := clone.text(ctx, "config", "--", key, value); err != nil {
			return err
		}
	}
	keys := filepath.Join(c.commonDir, cryptKeys)
	if !exists(keys) {
		return nil
	}
	return os.CopyFS(filepath.Join(clone.dir, ".git", cryptKeys), os.DirFS(keys))
}

// copyIndex keeps the marks by which git passes over a file: one outside a sparse checkout, or with edits that are never to be committed.
func (c checkout) copyIndex(ctx context.Context, clone git) error {
	entries, err := c.names(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return err
	}
	var staged, skipped, assumed strings.Builder
	for _, entry := range entries {
		tag, entry, _ := strings.Cut(entry, " ")
		_, name, _ := strings.Cut(entry, "\t")
		staged.WriteString(entry + "\x00")
		if tag == "S" || tag == "s" {
			skipped.WriteString(name + "\x00")
		}
		if tag == "h" || tag == "s" {
			assumed.WriteString(name + "\x00")
		}
	}
	if err := clone.pipe(ctx, staged.String(), nil, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	for mark, names := range map[string]string{"--skip-worktree": skipped.String(), "--assume-unchanged": assumed.String()} {
		if names == "" {
			continue
		}
		if err := clone.pipe(ctx, names, nil, "update-index", "-z", mark, "--stdin"); err != nil {
			return err
		}
	}
	return nil
}
