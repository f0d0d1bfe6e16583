//go:build unix

package worktree_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/worktree"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// checkout makes a folder with a script, as a user who has no git config but a name.
func checkout(t *testing.T, script string) worktree.Tree {
	t.Helper()
	user, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Setenv("HOME", user)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(user, ".config"))
	sh(t, user, "git config --global user.name Test; git config --global user.email test@example.com; mkdir repo; cd repo; "+script)
	return worktree.Tree{Dir: filepath.Join(user, "tree"), Source: filepath.Join(user, "repo")}
}

func made(t *testing.T, script string) worktree.Tree {
	t.Helper()
	tree := checkout(t, script)
	check(t, tree.Make(t.Context(), tree.Source, ""))
	return tree
}

// changed gives the files that a script changes, once it has seen that the diff makes the checkout equal to the copy.
func changed(t *testing.T, tree worktree.Tree, script string) string {
	t.Helper()
	sh(t, tree.Copy(), script)
	diff, files, err := tree.Diff(t.Context(), tree.Source)
	check(t, err)
	if !utf8.ValidString(diff) {
		t.Errorf("the diff is not UTF-8: %q", diff)
	}
	patch := filepath.Join(t.TempDir(), "patch")
	check(t, os.WriteFile(patch, []byte(diff), 0o600))
	sh(t, tree.Source, "HOME=/ GIT_DIR=none git apply --whitespace=nowarn "+patch)
	same(t, sh(t, tree.Source, contents), sh(t, tree.Copy(), contents))
	return strings.Join(files, "|")
}

const contents = `find . \( -name .git -o -name '*.log' \) -prune -o -type f -exec cksum {} \; -perm -100 -print -o -type l -print -exec readlink {} \; | sort`

func TestItStartsAsTheCheckoutIsAndLeavesThatAlone(t *testing.T) {
	tree := checkout(t, `git init -q -b trunk; for f in kept staged edited gone; do echo 1 > $f; done; echo '*.log' > .gitignore
		git add .; git commit -qm first; git tag v1; echo 0 > kept; git stash -q
		echo 2 > staged; git add staged; echo 3 > edited; rm gone; echo 4 > new; echo 5 > build.log
		for h in post-checkout post-index-change reference-transaction pre-commit; do printf '#!/bin/sh\ntouch "$HOME/hooked"\n' > .git/hooks/$h; chmod +x .git/hooks/$h; done`)
	const repository, view = "find .git -type f -exec cksum {} + | sort", "git --no-optional-locks status -sb; git describe --tags; git diff --cached"
	before, seen := sh(t, tree.Source, repository), sh(t, tree.Source, view)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(tree.Source, ".git", "index")) // as in a hook
	check(t, tree.Make(t.Context(), tree.Source, ""))
	check(t, os.Unsetenv("GIT_INDEX_FILE"))

	same(t, sh(t, tree.Copy(), view), seen)
	same(t, sh(t, tree.Copy(), "ls; cat edited; git stash list"), "edited\nkept\nnew\nstaged\n3\n")
	if diff, files, err := tree.Diff(t.Context(), tree.Source); diff != "" || files != nil || err != nil {
		t.Errorf("with no edit it gave %q, %v, %v", diff, files, err)
	}
	same(t, changed(t, tree, "git checkout -qb mine; echo 6 > kept; git commit -qam second"), "kept")
	same(t, sh(t, tree.Source, repository+`; test ! -e "$HOME/hooked"`), before)
}

func TestTheDiffIsWholeWhateverTheConfig(t *testing.T) {
	tree := made(t, `git init -q; printf 'a\r\nb\r\n' > crlf; printf 'caf\351\n' > latin; printf '\0\1' > bin; echo x > tool; echo x > gone; echo x > grows; mkdir shrinks
		echo x > shrinks/f; echo x > relinked; printf '* text=auto filter=up\n*.md -diff\n' > .gitattributes; echo '*.log' > .gitignore; git add . 2>&1; git commit -qm first
		for c in diff.noprefix=true diff.external=false color.ui=always core.autocrlf=true core.fileMode=false diff.context=0 core.quotePath=false; do git config --global ${c%=*} ${c#*=}; done
		git config --global filter.up.clean 'tr a-z A-Z'`)
	got := changed(t, tree, `printf 'a\r\nc\r\n' > crlf; printf 'th\351\n' > latin; printf '\0\2' > bin; chmod +x tool; rm gone grows; mkdir grows; echo y > grows/f
		rm -r shrinks relinked; echo y > shrinks; ln -s tool relinked; : > empty; printf 'diff --git a b' > 'ü "q".md'; echo x > run.log
		git init -q inner; echo x > inner/f; git config core.fsmonitor 'touch "$HOME/ran"'`)
	same(t, got, `bin|crlf|empty|gone|grows|grows/f|inner/f|latin|relinked|shrinks|shrinks/f|tool|ü "q".md`)
	sh(t, tree.Source, `test ! -e "$HOME/ran"`)
}

func TestEachKindOfCheckout(t *testing.T) {
	const commit = "echo 1 > f; git add .; git commit -qm first"
	for name, c := range map[string]struct{ setUp, edit, want string }{
		"no commit":       {"git init -q; echo 1 > f", "echo 2 > f; git add f; git commit -qm first", "f"},
		"no file":         {"git init -q", "echo 2 > f", "f"},
		"detached":        {"git init -q; " + commit + "; git checkout -q --detach", "git log -1; rm -rf .git; echo 2 > f", "f"},
		"sha256":          {"git init -q --object-format=sha256; " + commit, "git log -1; echo 2 > f", "f"},
		"linked worktree": {"git init -q ../main; cd ../main; " + commit + "; git worktree add -q ../repo", "git log -1; echo 2 > f", "f"},
		"added by force":  {"git init -q; echo '*.out' > .gitignore; " + commit, "echo 2 > a.out; git add -f a.out", "a.out"},
		"in conflict": {"git init -qb a; " + commit + "; git branch b; echo a > f; git commit -qam a; git checkout -q b; echo b > f; git commit -qam b; git merge a || true",
			"git status -s | grep UU; echo 2 > f", "f"},
		"submodule": {"git init -q ../lib; (cd ../lib; " + commit + "); git init -q; git -c protocol.file.allow=always submodule -q add ../lib; echo dirty > lib/g; " + commit,
			"grep dirty lib/g; git -C lib log -1; echo 2 > lib/f; echo 2 > lib/h", "lib/f|lib/h"},
	} {
		t.Run(name, func(t *testing.T) { same(t, changed(t, made(t, c.setUp), c.edit), c.want) })
	}
}

func TestDependenciesAndLinksLeadToTheCopy(t *testing.T) {
	tree := made(t, `git init -q; printf 'node_modules/\n.venv\n.env\n' > .gitignore; echo s > .env; mkdir -p pkg web/node_modules .venv/bin; echo 1 > pkg/f; echo 1 > ../shared
		ln -s ../../pkg web/node_modules/pkg; ln -s "$PWD/pkg" absolute; ln -s ../shared shared; echo 1 > web/node_modules/dep
		: > .venv/pyvenv.cfg; echo "#!$PWD/.venv/bin/python" > .venv/bin/pip; echo "$PWD" > .venv/own.pth`)
	same(t, sh(t, tree.Copy(), "echo 2 > absolute/f; echo 2 > web/node_modules/dep; rm .gitignore; test ! -e .env; cat web/node_modules/pkg/f shared .venv/bin/pip .venv/own.pth"),
		"2\n1\n#!"+tree.Copy()+"/.venv/bin/python\n"+tree.Copy()+"\n")
	same(t, sh(t, tree.Source, "cat pkg/f web/node_modules/dep"), "1\n1\n")
	_, files, err := tree.Diff(t.Context(), tree.Source)
	check(t, err)
	same(t, strings.Join(files, "|"), ".gitignore|pkg/f")
}

func TestWhatCannotBeDoneSaysWhy(t *testing.T) {
	tree := checkout(t, "git init -q; mkdir app scratch; echo scratch > .gitignore; echo 1 > app/f")
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(tree.Make(t.Context(), filepath.Join(tree.Source, "scratch"), ""), "ignores scratch")
	sh(t, tree.Source, "test ! -e ../tree")

	app := filepath.Join(tree.Source, "app")
	check(t, tree.Make(t.Context(), app, ""))
	sh(t, tree.Copy(), "yes | head -c 24000000 > app/big")
	_, _, err := tree.Diff(t.Context(), app)
	refused(err, "over the limit of 32 MiB")
	sh(t, tree.Copy(), "rm app/big; echo 2 > apple")
	_, _, err = tree.Diff(t.Context(), app)
	refused(err, `"apple", which lies outside the project`)

	t.Setenv("PATH", t.TempDir())
	refused(tree.Make(t.Context(), app, ""), "git, which is not on PATH")
}

func TestAHomeFolderIsNotCopied(t *testing.T) {
	tree := checkout(t, "git init -q ..")
	if _, err := worktree.Top(tree.Source); err == nil || !strings.Contains(err.Error(), "is your home folder") {
		t.Errorf("got %v", err)
	}
	sh(t, tree.Source, "git init -q")
	top, err := worktree.Top(tree.Source)
	check(t, err)
	same(t, top, tree.Source)
}

func TestAnAbsoluteLinkIntoTheCopyComesHomeRelative(t *testing.T) {
	tree := made(t, `git init -q; echo 1 > a; mkdir sub; ln -s "$PWD/a" old; ln -s sub moved`)
	sh(t, tree.Copy(), `ln -s "$PWD/a" b; ln -s "$PWD/a" sub/c; rm moved; ln -s "$PWD/a" moved; ln -s "$HOME/elsewhere" out`)
	diff, files, err := tree.Diff(t.Context(), tree.Source)
	check(t, err)
	same(t, strings.Join(files, "|"), "b|moved|out|sub/c")
	check(t, os.WriteFile(filepath.Join(tree.Dir, "patch"), []byte(diff), 0o600))
	same(t, sh(t, tree.Source, "git apply ../tree/patch; readlink b sub/c moved out"), "a\n../a\na\n"+os.Getenv("HOME")+"/elsewhere\n")
}
