//go:build unix

package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/internal/worktree"
)

func TestGitInTheCopyRestoresAFilteredFileAsTheCheckoutHasIt(t *testing.T) {
	for _, attributes := range []string{".gitattributes", ".git/info/attributes"} {
		tree := made(t, `git init -q; mkdir -p .git/info .git/git-crypt/keys; echo n-za-m > .git/git-crypt/keys/default
			for way in clean smudge; do git config filter.crypt.$way 'tr a-z "$(cat .git/git-crypt/keys/default)"'; done
			echo '*.cfg filter=crypt' > `+attributes+`; echo plain > a.cfg; git add .; git commit -qm first`)
		same(t, sh(t, tree.Copy(), "git status --short; git show HEAD:a.cfg"), "cynva\n")
		same(t, changed(t, tree, "echo more >> a.cfg; git reset -q --hard; echo 1 > new"), "new")
	}
}

func TestGitInTheCopyPassesOverWhatItDoesInTheCheckout(t *testing.T) {
	tree := made(t, `git init -q; for f in local assumed sparse; do echo 1 > $f; done; git add .; git commit -qm first
		git update-index --skip-worktree local sparse; git update-index --assume-unchanged assumed
		echo mine > local; echo mine > assumed; rm sparse`)
	same(t, sh(t, tree.Copy(), "git status --short"), "")
	same(t, sh(t, tree.Copy(), "echo 1 > new; git add new; git stash -q; ls; cat local"), "assumed\nlocal\nmine\n")
}

func TestAnEmptyFolderIsThereToWriteIn(t *testing.T) {
	same(t, changed(t, made(t, "git init -q; mkdir out"), "echo 1 > out/f"), "out/f")
}

func TestAVirtualEnvironmentOfAnyNameIsCarried(t *testing.T) {
	tree := made(t, `git init -q; echo env > .gitignore; mkdir -p env/bin; touch env/pyvenv.cfg; echo "$PWD/src" > env/bin/tool`)
	same(t, sh(t, tree.Copy(), "cat env/bin/tool"), tree.Copy()+"/src\n")
}

func TestVariablesThatNameTheCheckoutNameTheCopy(t *testing.T) {
	tree := made(t, `git init -q; echo tools > .gitignore; mkdir tools scripts; touch scripts/s`)
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(tree.Source, link))
	spell := strings.NewReplacer("OLD", tree.Source, "NEW", tree.Copy(), "LINK", link).Replace
	variables := strings.Fields("PATH=OLD/scripts:OLD/tools::/bin PYTHONPATH=LINK/src:OLD NEAR=OLD2/x PWD=OLD CATENA_HOME=OLD/.home EMPTY=")
	for i := range variables {
		variables[i] = spell(variables[i])
	}
	same(t, strings.Join(worktree.MoveVariables(variables, tree.Source, tree.Copy()), " "),
		spell("PATH=NEW/scripts:NEW/tools:OLD/tools::/bin PYTHONPATH=NEW/src:NEW"))
}
