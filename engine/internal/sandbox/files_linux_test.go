package sandbox

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestFilesBehaveAsUnconfined(t *testing.T) {
	const script = `
mkdir -p d/e/ f; echo a >d/e/x; echo b >>d/e/x; mv d/e f/; cat f/e/x; rmdir d
(umask 077; echo >private; mkdir closed); stat -c %a private closed
ln -s later link; echo made >link; cat later; ln later hard; echo more >>hard; cat later
truncate -s 2 later; cat later; python3 -c 'import os; os.truncate("later", 1)'; cat later
mkfifo pipe; cat pipe & echo through >pipe; wait
(exec >log; echo out >>/dev/stdout); cat log; echo piped | tee >(cat >copy) /dev/stderr; wait
printf '#!/bin/sh\necho ran' >run; chmod +x run; ./run
chmod 444 log; echo 2>/dev/null >log || echo read-only
(set -C; echo 2>/dev/null >run) || echo exists; mkdir f 2>&1 || true; rm nothing 2>&1 || true; rmdir f 2>&1 || true
python3 -c 'import tempfile; f = tempfile.TemporaryFile(dir="."); print(f.write(b"abc"))'
sed -i s/a/z/ f/e/x; tar cf t.tar f; rm -r f; tar xf t.tar; cat f/e/x; echo >$'\xff name'; ls -Ab; rm -rf ./*`
	r := newRig(t)
	r.prints(script, r.outside(script))
}

func TestWritesStayInside(t *testing.T) {
	r := newRig(t)
	r.Readable, r.Writable = []string{r.root + "/library"}, []string{r.user + "/.state"}
	r.write(r.root+"/library/file", "kept")
	r.write("../.cache/entry", "kept")
	r.write("../store", "kept")
	r.outside("ln -s ../../library out; ln ../store installed")
	r.refused("not writable", "echo x >../../library/file", "echo x >out/file", "sh -c 'sh -c \"touch out/new\"'", "rm out/file", "mv out/file .")
	r.refused("", "chmod 777 out/file", "ln out/file mine")
	r.refused("hard links", "echo x >installed", "ln installed again; echo x >again")
	r.inside("echo own >~/.cache/entry; echo own >~/.bashrc; echo own >/tmp/note; echo granted >~/.state/file")
	r.prints("cat ~/.cache/entry /tmp/note", "own\nown")
	if got := r.outside("cat out/file ../.cache/entry ../store ../.state/file; ls out; test ! -e ../.bashrc"); got != "keptkeptkeptgranted\nfile" {
		t.Errorf("outside there is %q", got)
	}
	r.Temp += "2"
	r.inside("test ! -e /tmp/note")
	r.ReadOnly = true
	r.refused("project is read-only", "touch new", "rm installed")
}

func TestWhatRunsLaterIsProtected(t *testing.T) {
	r := newRig(t)
	r.Protected = []string{"{docs,site}/**/*.lock"}
	r.newRepository()
	r.outside(`mkdir -p scripts docs/a .husky/_; echo >scripts/hook; ln -s ../../scripts/hook .git/hooks/pre-push; echo >docs/a/b.lock
git config core.hooksPath .husky/_; git config include.path ../shared.cfg`)
	const state = "find . -printf '%p %m %s %l\n' | grep -v '^./work' | sort"
	r.outside("mkdir work")
	before := r.outside(state)
	r.refused("protected",
		"echo x >.git/hooks/pre-commit", "git config core.fsmonitor x", "echo x >>.git/config", "rm .git/config", "mv .git work/old",
		"mv .git/hooks work/", "echo x >.git/commondir", "echo x >.git/config.worktree", "mkdir -p .git/hooks/x",
		"mkdir .catena", "mkdir .contenox", "mkdir .CATENA", "echo >.mcp.json", "mkdir work/.catena", "ln -s work .catena", "mkdir work/a; mv work/a .catena",
		"ln -s ../.catena work/link; echo x >work/link", "ln -s ../.git work/git; echo x >work/git/config", "ln .git/config work/config",
		"exec 3<.git/config; echo x >/proc/self/fd/3", "mkdir -p work/b/commands; mv work/b .claude", "ln -s work .claude",
		"git init -q work/nested", "mkdir work/c; echo gitdir: .. >work/c/.git", "echo ref: refs/heads/main >HEAD", "ln -s ../work .git/modules",
		"echo x >scripts/hook", "mv scripts work/", "echo x >.husky/pre-commit", "echo x >shared.cfg",
		`python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(".git/commondir")'`, "git remote add origin ../origin",
		"echo x >docs/a/b.lock", "mv docs/a work/moved")
	r.refused("", "chmod +x .git/hooks/pre-commit.sample", "chmod 0 .git/config")
	if after := r.outside(state); after != before {
		t.Errorf("the project was\n%s\nand is\n%s", before, after)
	}
	r.inside("mv docs/a docs/b; mkdir .claude; echo >.claude/notes; git init -q /tmp/scratch")
}

func TestGitWorks(t *testing.T) {
	const work = "echo two >>a.txt; echo >new; git diff --name-only; git add -A; git commit -qm second; git checkout -qb config; git gc -q; echo >>new; git stash -q; git stash pop -q; git checkout -q new; git rebase -qf HEAD~; git status --short; git log -1 --format=%an"
	for name, setUp := range map[string]func(r *rig){
		"plain": func(*rig) {},
		"worktree in Catena's home": func(r *rig) {
			r.outside("git worktree add -q ../.catena/worktrees/one")
			r.write("../.catena/local.db", "record")
			r.Project = r.Home + "/worktrees/one"
			r.refused("protected", "echo >.git", "rm .git", "echo >$(git rev-parse --git-dir)/commondir")
			r.refused("protected", "rm $(git rev-parse --git-common-dir)/index")
			r.refused("is not there", "cat "+r.Home+"/local.db", "cat "+r.user+"/project/a.txt")
		},
		"submodule": func(r *rig) {
			r.outside("git clone -q . ../origin; git submodule -q add ../origin sub; git commit -qm sub")
			r.refused("protected", "echo >sub/.git", "echo >.git/modules/sub/config", "echo >.git/modules/sub/hooks/x", "mv .git/modules/sub .git/modules/other")
			r.Project += "/sub"
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.newRepository()
			setUp(r)
			r.prints(work, "a.txt\nTester")
			r.refused("protected", "git config a.b c", "echo >$(git rev-parse --git-path hooks)/post-commit")
		})
	}
}

func TestSecretsAreHidden(t *testing.T) {
	r := newRig(t)
	r.Hidden, r.Revealed = []string{"private/**", "**/*.sql", "node_modules/paid/licence"}, []string{".env.test"}
	const secret = "a secret that is longer than the mask"
	hidden := []string{".env", "deep/er/id_rsa", "\xff/.env", "target", ".aws/credentials", "private/file", "db/dump.sql", "node_modules/paid/licence",
		"../.ssh/id_rsa", "../.config/gh/hosts.yml", "../.cargo/credentials.toml", "../.catena/local.db", "../other/.env"}
	for _, name := range hidden {
		r.write(name, secret)
	}
	for _, name := range []string{".env.example", ".env.test", "node_modules/ca/cert.pem", "../.cargo/registry/crate"} {
		r.write(name, "open ")
	}
	r.outside("ln -s target server.key; ln -s ../.ssh keys; ln -s .env alias")
	t.Setenv("SOME_API_KEY", secret)
	t.Setenv("DATABASE_URL", "postgres://user:a-secret-password@db/name")
	t.Setenv("AGENT_TOKEN", "kept")
	r.Keep = []string{"AGENT_TOKEN"}
	read := "env; cat '" + strings.Join(hidden, "' '") + "' alias keys/* /proc/*/environ /proc/*/root$PWD/.env; ln .env hard; cat hard; grep -r . ~ /tmp || true"
	if got := r.inside("set +e; " + read); strings.Contains(got, "a secret") || strings.Contains(got, "a-secret") {
		t.Errorf("a secret was read:\n%s", got)
	}
	r.prints("cat .env.example .env.test node_modules/ca/cert.pem ~/.cargo/registry/crate; echo $AGENT_TOKEN", "open open open open kept")
	r.refused(".env is hidden", "grep secret .env", "echo x >.env", "mv .env plain")
	r.refused("private is hidden", "cat private/file")
	r.refused("is not there", "cat ~/.ssh/id_rsa")
	r.refused("cannot be moved", "mv deep node_modules/")

	time.Sleep(30 * time.Millisecond) // so that the next command's listings are kept
	r.inside("chmod 100 deep")
	r.write("db/late.pem", secret)
	r.refused("", "chmod 700 deep; grep secret deep/er/id_rsa", "grep secret db/late.pem")
}

func TestAKnownFolderThatIsClosedStaysHidden(t *testing.T) {
	r := newRig(t)
	r.write("deep/er/id_rsa", "a secret")
	for _, mode := range []string{"600", "100", "000"} {
		r.outside("chmod 700 deep")
		time.Sleep(30 * time.Millisecond) // so that the next command's listings are kept
		r.inside("chmod " + mode + " deep")
		r.refused("", "chmod 700 deep; grep secret deep/er/id_rsa")
	}
}

func TestACommandCannotWidenTheNext(t *testing.T) {
	r := newRig(t)
	r.write(".env", "a secret")
	r.write("../private/notes", "a secret")
	r.Revealed = []string{".env.test"}
	t.Setenv("PATH", r.Project+"/.venv/bin:"+r.Project+"/tools:"+os.Getenv("PATH"))
	t.Setenv("SSL_CERT_FILE", r.Project+"/ca")
	r.inside("mkdir -p .venv/bin; echo >.venv/bin/tool; ln -s .env .env.test; ln -s .env ca; ln -s ../private out; ln -s /usr usr.key")
	r.refused("protected", "echo >.venv/bin/git", "ln -s ../private tools")
	t.Setenv("VIRTUAL_ENV", r.Project+"/out")
	r.refused("", "grep secret .env", "grep secret out/notes")
	r.Writable = []string{r.Project + "/out"}
	if _, err := Confine(r.Spec, r.shell("true")); err == nil || !strings.Contains(err.Error(), "passes through a link") {
		t.Errorf("a planted link gave %v", err)
	}
	r.Writable = nil
	r.inside("ln -s /tmp ~/.cargo")
	r.write("../.cargo/bin/tool", "installed")
	r.prints("cat ~/.cargo/bin/tool", "installed")
}

func TestMasksAreNeverCommitted(t *testing.T) {
	r := newRig(t)
	r.Hidden = []string{"private"}
	r.write("my keys/.env", "TRACKED=1\n")
	r.write("private/file", "tracked\n")
	r.newRepository()
	r.write("new.key", "untracked\n")
	r.prints("git status --short 2>/dev/null; echo two >>a.txt; git add -A 2>/dev/null; git commit -qam second 2>/dev/null", "")
	cmd, run := r.confined(`git checkout -qb other; git branch -qd main; git commit -m "ignore new.key" 2>/dev/null`)
	if output, err := cmd.CombinedOutput(); err == nil || run.Explain(string(output)) != "" {
		t.Errorf("an empty commit gave %v, explained as %q", err, run.Explain(string(output)))
	}
	if got := r.outside("git show --name-only --format=; git status --short"); got != "a.txt\n?? new.key" {
		t.Errorf("git has %q", got)
	}
}

func TestACopyOfAMaskIsNoSuccess(t *testing.T) {
	r := newRig(t)
	r.write("keys/server.key", "a secret that is longer than the mask\n")
	r.write("keys/short.pem", "a short secret")
	r.write("keys/tiny.pem", "pem\n")
	r.write("keys/plain", "a letter that is longer than the mask\n")
	r.newRepository()
	for _, script := range []string{
		"cp -r keys copy",
		"cp -r keys copy && git add -A && git commit -qm second",
		"mkdir copy; tar c -C keys . | tar x -C copy",
		"cp -r keys /tmp/kept; mv /tmp/kept copy",
		"mkdir copy; cp keys/plain copy; cat keys/server.key >part; mv part copy/server.key",
	} {
		r.refused("copy/server.key was removed", script)
		if got := r.outside("ls copy; git log --format=%s; rm -r copy; git status --short"); got != "plain\nfirst" {
			t.Errorf("%s left %q", script, got)
		}
	}
	r.inside("printf '# hi' >greeting; mkdir own; cp greeting own/tiny.pem")
	r.refused("renamed was removed", "cp keys/tiny.pem renamed", "cp keys/tiny.pem renamed; git add -A; git commit -qm second")
	r.refused("part/server.key was removed", "cp -r keys part; mv part copy")
}

func TestACheckoutThatLeavesAFileIsNoSuccess(t *testing.T) {
	for name, c := range map[string]struct{ file, change string }{
		"changed":       {".catena/chain.json", "echo new >.catena/chain.json"},
		"added":         {".catena/new.json", "echo new >.catena/new.json"},
		"removed":       {".catena/chain.json", "rm .catena/chain.json"},
		"a single file": {".mcp.json", "echo new >.mcp.json"},
		"by the policy": {"a.lock", "echo new >a.lock"},
		"hidden":        {".env", "echo new >.env"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Protected = []string{"*.lock"}
			for _, file := range []string{".catena/chain.json", ".mcp.json", "a.lock", ".env"} {
				r.write(file, "old\n")
			}
			r.newRepository()
			r.outside("git checkout -qb other; echo two >a.txt; " + c.change + "; git add -A; git commit -qm second; git checkout -q main")
			for _, script := range []string{"git checkout -q other 2>/dev/null", "git switch other || true; echo three >a.txt; git add -A || true; git commit -am third || true"} {
				r.refused(c.file+" cannot be changed here, so git left it as it was", script)
				if got := r.outside("git log --format=%s other; git diff --cached --name-only other; git restore a.txt"); got != "second\nfirst" {
					t.Errorf("%s left %q", script, got)
				}
				r.inside("git reset -q main -- " + c.file + "; git checkout -q main") // as the model is told
				if got := r.outside("git status -sb"); got != "## main" {
					t.Errorf("going back left %q", got)
				}
			}
			r.inside("rm -f " + c.file + " || true; git checkout -qb same; echo more >>a.txt; git commit -qam more; git checkout -q main")
		})
	}
}

func TestGitChecksOutARemotesBranch(t *testing.T) {
	r := newRig(t)
	r.newRepository()
	r.outside("git remote add origin ../origin; git update-ref refs/remotes/origin/one HEAD; git update-ref refs/remotes/origin/two HEAD")
	r.prints("git checkout -q one; git branch --show-current; git switch -qc mine origin/two; git branch --show-current", "one\nmine")
	r.refused(".git/config.lock is protected", "git branch -m renamed")
}

func TestProjectHoldsTheHomes(t *testing.T) {
	r := newRig(t)
	r.write("../.catena/local.db", "record")
	r.write("../.bashrc", "export TOKEN=record")
	r.Project = r.root
	r.inside("echo >user/file; echo >/tmp/x; ! grep -rs record .")
	r.refused("", "echo >user/.profile", "echo >user/.catena/policy.json", "mv user other", "ls temp")
}

func TestRootCannotUndoTheMounts(t *testing.T) {
	r := newRig(t)
	r.newRepository()
	r.write(".env", "a secret")
	r.Readable = []string{r.root + "/library"}
	r.write(r.root+"/library/file", "kept")
	r.prints("grep -c '^Cap.*0000000000000000' /proc/self/status; echo x >file; git add -A; git commit -qm second", "5")
	r.refused("", "umount .env", "umount -l .git/hooks", "mount -o remount,rw "+r.root+"/library", "unshare -Urm true",
		"test -w /proc/sys/kernel/hostname", "mknod device c 1 3", "ls /proc/1/root/", "mkdir .catena", "grep secret .env")
	if _, err := os.Stat(r.Project + "/file"); err != nil {
		t.Error(err)
	}
}
