package policies

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestADenialHoldsWhereverAndHoweverItsOptionsAreWritten(t *testing.T) {
	for _, c := range []struct {
		pattern         string
		denied, allowed []string
	}{
		{"git reset --hard *",
			[]string{"git reset -q --hard", "git reset HEAD~1 --hard", "git -C x -c a=b reset --har", "/usr/bin/git reset $ref --hard"},
			[]string{"git reset HEAD~1", "git reset --help", "git log reset --hard", "git reset -- --hard", "git commit -m 'reset --hard'"}},
		{"git reset --hard", []string{"git reset -q --hard", "git reset --hard HEAD~1", "git reset HEAD~1 --hard"}, []string{"git reset -q", "git reset HEAD~1"}},
		{"git push --force*", []string{"git push --force origin main", "git push origin --force", "git push origin main --force-with-lease"}, []string{"git push origin"}},
		{"rm -rf build", []string{"rm build -rf", "rm -rf dist build", "rm build dist -fr"}, []string{"rm -rf dist"}},
		{"git push --force *",
			[]string{"git push origin main -f", "git push -uf origin", "git push --force=yes", "git push origin +main"},
			[]string{"git push origin main", "git push --force-with-lease", "git fetch -f"}},
		{"git push --force-with-lease *", []string{"git push origin --force-with-lease=main"}, []string{"git push --force"}},
		{"git push {-f,--force*} *", []string{"git push origin -f", "git push origin --force-with-lease"}, []string{"git push origin"}},
		{"rm -rf *",
			[]string{"rm -fr x", "rm -r -f x", "rm x -Rvf", "rm --force x --recursive", "rm --rec -f x"},
			[]string{"rm -r x", "rm -f x", "rm x -- -rf"}},
		{"rm -rf /", []string{"rm -fr / --no-preserve-root"}, []string{"rm -rf /tmp/x"}},
		{"chmod -R 777 *", []string{"chmod 777 -R x", "chmod -v --recursive 777 x"}, []string{"chmod -R 755 x", "chmod 777 x"}},
		{"kubectl delete -n prod *",
			[]string{"kubectl -n prod delete pod a", "kubectl --context x delete pod a --namespace=prod", "kubectl delete pod a -nprod"},
			[]string{"kubectl delete -n dev pod a", "kubectl get -n prod delete"}},
		{"kubectl delete --force *", []string{"kubectl delete pod a --force"}, []string{"kubectl delete -f a.yaml"}},
		{"find -delete *", []string{"find . -name x -delete"}, []string{"find . -depth -ls -print"}},
		{"go test -race *", []string{"go test ./... --race"}, []string{"go test -count=1 -parallel 2"}},
		{"git commit --no-verify *", []string{"git commit -am x -n"}, []string{`git commit -m "$(cat msg)"`, `git commit -m x "src/$f"`}},
		{"npm publish", []string{"npm publish"}, []string{"npm publish --dry-run"}},
	} {
		policy := withRules(t, Allow, commands(Deny, c.pattern))
		expect(t, policy, Deny, lines(c.denied...)...)
		expect(t, policy, Allow, lines(c.allowed...)...)
	}
}

func TestContenoxsConditionsDenyInAnySpellingToo(t *testing.T) {
	for op, value := range map[string]string{"glob": "git reset --hard*", prefixOperator: "git reset --hard"} {
		policy := withRules(t, Allow, ruleFor(Deny, "local_shell", "command", op, value))
		expect(t, policy, Deny, run("git reset -q HEAD --hard"), program("git", "reset HEAD --hard"))
		expect(t, policy, Allow, run("git reset -q HEAD"))
	}
}

func TestAComputedWordThatCouldBeTheDeniedOptionNeedsAPerson(t *testing.T) {
	policy := withRules(t, Allow, commands(Deny, "git reset --hard *"))
	for _, call := range lines("git reset HEAD $mode", `git reset -q "$mode"`, `git reset HEAD "--$mode"`, "git reset HEAD --{hard,}") {
		if d := policy.Decide(call); d.Action != Approve || !d.PersonOnly {
			t.Errorf("%s: %+v", call.Command, d)
		}
	}
}

func TestAnotherSpellingNeverLoosensAVerdict(t *testing.T) {
	expect(t, withRules(t, Approve, commands(Allow, "git log --oneline *", "ls -la")), Approve, lines("git log --output=x --oneline", "ls -al")...)
	expect(t, withRules(t, Allow, commands(Approve, "git push --tags *")), Approve, run("git push origin --tags"))
	expect(t, withRules(t, Allow, commands(Approve, "git push --tags *"), commands(Deny, "git push *")), Deny, run("git push origin --tags"))
	expect(t, withRules(t, Deny, commands(Approve, "git push --tags *")), Deny, run("git push origin --tags"))
}

func TestNoOrderOfItsWordsGetsACommandPastADenial(t *testing.T) {
	policy := withRules(t, Allow, commands(Deny, "git clean -fdx *"))
	random := rand.New(rand.NewPCG(6, 6))
	for range 300 {
		words := []string{"-q", "src", "-d", "-x", []string{"-f", "--force", "--forc", "-qf"}[random.IntN(4)]}
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		line := "git clean " + strings.Join(words, " ")
		expect(t, policy, Deny, run(line))
		expect(t, policy, Allow, run(strings.Replace(line, " -x", "", 1)))
	}
}
