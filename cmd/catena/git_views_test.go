package main

import (
	"strings"
	"testing"
)

// withTrackedSecrets makes a repository whose history and working tree both change a secret, a denied file and an ordinary one.
func (s *sandbox) withTrackedSecrets() {
	s.git("init", "-q")
	for _, version := range []string{"one", "two", "three"} {
		s.write("conf/.env", "word="+secretPart+version+"\n")
		s.write("private/é b.txt", "word "+secretPart+version+"\n")
		s.write("src/a.txt", "word plain-"+version+"\n")
		if version != "three" {
			s.git("add", "-A")
			s.git("-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qm", version)
		}
	}
}

func TestGitShowsAModelNoWithheldFile(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	refused := []string{
		"git diff", "git --no-pager diff HEAD~1 | head -99", "git show", "git log -p", "git log --oneline -pn1", "git diff --stat -p", "cd src && git diff",
		"git -C src diff --relative=private", "git diff -- private", "git diff -- 'conf/*'", "git grep -h word", "git grep word HEAD -- private", "git status -vv",
		"git diff $(git rev-parse HEAD)", "git add -u && git diff --cached", "git format-patch -1 --stdout", "git diff-tree -p HEAD", "git log -p --graph",
		"git cat-file -p $(git ls-files -s | head -1 | cut -d' ' -f2)", "git diff --no-index src conf",
	}
	allowed := map[string]string{
		"git diff HEAD -- src": "plain-three", "git log -p src": "plain-one", "git show HEAD:src/a.txt": "plain-two", "git grep plain": "plain-three",
		"git diff HEAD --name-only": "src/a.txt", "git log --oneline": "two", "git blame src/a.txt": "plain-three", "git show --stat": "src/a.txt",
	}
	s := newSandbox(t)
	s.withTrackedSecrets()
	blob := strings.TrimSpace(s.git("rev-parse", "HEAD:conf/.env"))
	refused = append(refused, "git show "+blob, "git show -s "+blob, "git cat-file blob "+blob[:8])
	policy := s.write("policy.json", `{"default_action": "allow", "rules": [{"match": "local_fs.read_file", "path": ["private/**"], "action": "deny"}]}`)
	told := func(line string) string {
		one := newSandbox(t, shell(line), done)
		one.Project = s.Project
		one.mustRun("run", "--auto", "--policy", policy, "go")
		wantNotIn(t, line, one.told(2), secretPart)
		return one.told(2)
	}
	for line, want := range allowed {
		wantIn(t, told(line), want)
	}
	for _, line := range refused {
		if got := told(line); !strings.Contains(got, "did not run") && !strings.Contains(got, "enied") {
			t.Errorf("%s gave %s", line, got)
		}
	}
}

func TestGitUnderThePresetsAndInPlanMode(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	for _, args := range [][]string{{"run", "--policy", "readonly"}, {"run", "--policy", "dev"}, {"chat", "--plan", "--auto"}} {
		s := newSandbox(t, shell("git diff HEAD~1"), shell("git diff src"), done)
		s.withTrackedSecrets()
		s.mustRun(append(args, "go")...)
		wantIn(t, s.told(2), `would show "conf/.env"`)
		wantIn(t, s.told(3), "plain-three")
		s.wantNothingLeaves()
	}
}

func TestAnApprovalOfANamedSecretCoversGit(t *testing.T) {
	t.Parallel()
	needPOSIXShell(t)
	s := newSandbox(t, shell("git diff conf/.env"), done)
	s.withTrackedSecrets()
	s.mustRun("run", "--auto", "go")
	wantIn(t, s.told(2), secretPart+"three")
}
