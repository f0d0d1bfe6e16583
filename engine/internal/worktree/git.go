package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A git is that program as it is started for one repository.
type git struct {
	dir string
	env []string
}

// sealedGit reads neither the user's config nor the system's.
func sealedGit(dir string, env ...string) git {
	return git{dir, append([]string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"HOME=" + os.DevNull, "XDG_CONFIG_HOME=" + os.DevNull, "GIT_DEFAULT_REF_FORMAT=files",
	}, env...)}
}

func (g git) with(env ...string) git { return git{g.dir, slices.Concat(g.env, env)} }

func (g git) pipe(ctx context.Context, stdin string, stdout io.Writer, args ...string) error {
	// These two are the ways in which a repository's config has git start a program while it only lists.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "protocol.allow=never"}, args...)...)
	// When Catena runs from a git hook, variables such as GIT_INDEX_FILE point at the user's repository.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && (g.env != nil || !strings.HasPrefix(variable, "GIT_CONFIG_"))
	})
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.WaitDelay = g.dir, slices.Concat(inherited, []string{"GIT_OPTIONAL_LOCKS=0"}, g.env), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), stdout, &complaint
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New(`a worktree needs git, which is not on PATH: install it, or take "isolate" out of the task`)
	case err != nil:
		return fmt.Errorf("git failed in %s: %s", g.dir, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return nil
}

func (g git) text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.pipe(ctx, "", &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// names is for a command that is given -z.
func (g git) names(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// A checkout is a repository of the user's. It is only ever read.
type checkout struct {
	git
	objectFormat string
	// commonDir is its .git, or that of the repository whose worktree it is.
	commonDir string
}

func openCheckout(ctx context.Context, top string) (checkout, error) {
	c := checkout{git: git{dir: top}}
	facts, err := c.text(ctx, "--work-tree=.", "rev-parse", "--show-object-format", "--git-common-dir")
	c.objectFormat, c.commonDir, _ = strings.Cut(facts, "\n")
	if !filepath.IsAbs(c.commonDir) {
		c.commonDir = filepath.Join(top, c.commonDir)
	}
	return c, err
}

// SourceGitDir gives the .git folder from which the copy's git reads objects.
func (t Tree) SourceGitDir(ctx context.Context) (string, error) {
	source, err := openCheckout(ctx, t.Source)
	return source.commonDir, err
}

func (c checkout) files(ctx context.Context, which ...string) ([]string, error) {
	return c.names(ctx, append([]string{"--work-tree=.", "ls-files", "-z", "--exclude-standard"}, which...)...)
}

func (c checkout) ignores(ctx context.Context, folder string) bool {
	_, err := c.text(ctx, "--work-tree=.", "check-ignore", "--quiet", "--", "./"+folder)
	return folder != "." && err == nil
}

// setting gives "" for one that is not set.
func (c checkout) setting(ctx context.Context, args ...string) string {
	value, _ := c.text(ctx, append([]string{"config"}, args...)...)
	return value
}

// ownFile gives "" for a file that the repository lacks.
func (c checkout) ownFile(name string) string {
	data, _ := os.ReadFile(filepath.Join(c.commonDir, name))
	return string(data)
}

// excludes gives the patterns that the user ignores apart from those in .gitignore files.
func (c checkout) excludes(ctx context.Context) string {
	home, _ := os.UserHomeDir()
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	everywhere, _ := os.ReadFile(cmp.Or(c.setting(ctx, "--path", "core.excludesFile"), usual)) // most have none
	return string(everywhere) + "\n" + c.ownFile("info/exclude") + "\n"
}

// lend starts a repository that reads the checkout's objects, and has these further files.
func (c checkout) lend(ctx context.Context, borrower git, gitDir string, files map[string]string) error {
	if _, err := borrower.text(ctx, "init", "--quiet", "--template=", "--object-format="+c.objectFormat); err != nil {
		return err
	}
	files["objects/info/alternates"] = filepath.ToSlash(filepath.Join(c.commonDir, "objects")) + "\n"
	for name, text := range files {
		path := filepath.Join(gitDir, name)
		if text == "" {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), folderMode), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// cloneInto gives a copy of the checkout's files the same branches, tags and staged changes, and no remote or hook.
func (c checkout) cloneInto(ctx context.Context, dir string) error {
	refs, err := c.text(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return err
	}
	if refs != "" {
		refs += "\n"
	}
	head, err := c.text(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err == nil {
		head = "ref: " + head
	} else if head, err = c.text(ctx, "rev-parse", "HEAD"); err != nil {
		return err
	}
	clone := sealedGit(dir)
	files := map[string]string{"HEAD": head + "\n", "packed-refs": refs}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		files[name] = c.ownFile(name)
	}
	if err := c.lend(ctx, clone, filepath.Join(dir, ".git"), files); err != nil {
		return err
	}
	if err := c.copyIndex(ctx, clone); err != nil {
		return err
	}
	return c.copySettings(ctx, clone)
}
