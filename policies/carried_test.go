package policies

import "testing"

func TestADenialSeesTheCommandThatAnotherIsGiven(t *testing.T) {
	policy := withRules(t, Allow, commands(Deny, "git push *"))
	expect(t, policy, Deny, lines(
		"git submodule foreach git push", "git submodule --quiet foreach --recursive 'git fetch && git push'", "git -C a submodule foreach git -C b push",
		"git rebase -x 'git push' HEAD~1", "git rebase main --exec='git push'", "git rebase -ix'git push' main", "git rebase --exe 'git push'",
		"git bisect run git push", "git bisect run sh -c 'git push'", "git filter-branch --tree-filter 'git push' HEAD", "git difftool -y -x 'git push'",
		"git -c alias.p=push p", "git -c alias.p='!git push' p", "git -c core.pager='git push' log", "git config alias.p push", "git fetch --upload-pack='git push' a",
		"git for-each-repo --config=repos push", "/usr/lib/git-core/git-push origin", "GIT_SEQUENCE_EDITOR='git push' git rebase -i", "env PAGER='git push' man ls",
		`find . -exec git submodule foreach git push \;`, "watch -n 5 git push", "parallel 'git push {}' ::: a", "flock /tmp/l git push", "flock l -c 'git push'",
		"npm exec -c 'git push'", "npx --call='git push'", "npm x -- git push", "pnpm exec git push", "uv run git push", "uv run --with x --frozen git push",
		"poetry run sh -c 'git push'", "bundle exec git push", "conda run -n x git push", "direnv exec . git push", "nix develop .#a -c git push", "nix-shell --run 'git push'",
		"ssh host git push", "ssh -p 22 -T host 'cd a && git push'", "ssh -o ProxyCommand='git push' host", "rsync -e 'git push' a b:",
		"docker run --rm -v a:b image git push", "docker compose exec web git push", "kubectl exec pod -c a -- git push", "tmux new -d 'git push'",
		"fd -e go -x git push", "tar -xf a --to-command='git push'", "go test -exec 'git push' .", "cross-env A=1 git push", "hyperfine ls 'git push'",
		"ssh a ssh b uv run git push",
	)...)
	expect(t, policy, Allow, lines(
		"git submodule foreach git status", "git submodule update --init", "git rebase -x 'make test' main", `git rebase "$base"`, "git bisect start",
		"git config user.name 'git push'", "git commit -m 'git push'", "uv run pytest -k 'git push'", "uv run echo git push", "ssh host", "npx tsc",
		`docker run -v "$PWD:/w" -e "A=$a" image make`, "python3 -c 'print(1)'", "awk '{print $1}' a", "GIT_EDITOR=true git rebase --continue",
		"set -o pipefail; go test ./... | tail", "bash -o pipefail -c 'go test | tail'",
	)...)
}

func TestACommandThatCannotBeSeenNeedsAPersonOnlyWhereOneIsDenied(t *testing.T) {
	hidden := lines(`ssh host "$cmd"`, "uv run $cmd", `git -c "$setting" log`, "git rebase $options", "git submodule $verb x",
		`python3 -c 'import os; os.system("git" + " push")'`, `awk 'BEGIN { system("x") }'`, `GIT_EDITOR="$e" git commit`)
	denying := withRules(t, Allow, commands(Deny, "rm *"))
	for _, call := range append(hidden, run(`git submodule foreach "$cmd"`), run(`git rebase -x "$cmd"`)) {
		if d := denying.Decide(call); d.Action != Approve || !d.PersonOnly {
			t.Errorf("%s: %+v", call.Command, d)
		}
	}
	expect(t, withRules(t, Allow), Allow, hidden...)
}

func TestAnAllowOfARunnerCoversItsCommandAndOneOfGitDoesNot(t *testing.T) {
	policy := withRules(t, Approve, commands(Allow, "uv run *", "ssh build *", "git *", "make test"))
	expect(t, policy, Allow, lines("uv run pytest", "ssh build 'cd a && PATH=b c > log'", "git rebase -x 'make test' main", "git submodule foreach git pull")...)
	expect(t, policy, Approve, lines("git rebase -x 'make clean' main", "git submodule foreach make", "git bisect run ./a", "uv run cat .env")...)
}
