package policies

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The parser is not Bash, so Bash itself says which of these lines start the program.
func TestNoLineThatBashRunsADeniedProgramInIsGranted(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("no Bash")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "zap"), []byte("#!/bin/sh\n: > ran\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	policy, ran := withRules(t, Allow, commands(Deny, "zap *")), 0
	for _, line := range []string{
		"echo a # b \\\nzap", "echo a #\\\nzap", "z\\\nap", "\"z\\\nap\"", `$"zap"`, "echo a#b; zap", `echo ""#; zap`, "echo $(echo)#; zap", "echo $x#; zap", "echo a\r#; zap",
		"echo \\\r\nzap", "cat <<E\n`zap`\nE", "cat <<E\nE\\\n\nzap\nE", "cat <<-E\n\tE\nzap\nE", "cat <<E\n$\\\n(zap)\nE", "echo \"$\\\n(zap)\"", "echo `echo \\`zap\\``",
		`echo "${x:-'$(zap)'}"`, "echo ${x:-<(zap)}; wait", "x=a; echo ${x/a/$(zap)}", "x=a; echo ${x#$(zap)}", `x=a; echo "${x/a/` + "`zap`" + `}"`, "echo $[ $(zap) ]", "a[$(zap)]=1",
		"[[ a =~ $(zap) ]]", "[[ a == @(`zap`) ]]", "[[ 'a[$(zap)]' -eq 1 ]]", "[[ -v 'a[$(zap)]' ]]", "test -v 'a[$(zap)]'", "x='a[$(zap)]'; test -v \"$x\"", "o=-v; x='a[$(zap)]'; [ $o $x ]",
		"printf -v 'a[$(zap)]' x", "read 'a[$(zap)]' <<< 1", "declare 'a[$(zap)]=1'", "declare -i x='a[$(zap)]'", "declare -a x='($(zap))'", "x=(); declare x='($(zap))'", "let 'a[$(zap)]'",
		"x='a[$(zap)]'; echo ${y[x]}", "x='a[$(zap)]'; y=1; echo ${y:x}", "x='a[$(zap)]'; echo ${!x}", ": 'a[$(zap)]'; echo $((_))", "echo $(( '$(zap)' ))", "a=(['$(zap)']=1)",
		"PS4='$(zap)'; set -x; :", "shopt -s expand_aliases\nalias l=zap\nl", "mapfile -C zap -c 1 <<< a", "compgen -C zap", "jobs -x zap", "exec -a a zap", "builtin eval zap", "eval -- zap",
		"command -p ./zap", "time -p zap", "time -- zap", "env - ./zap", "env -- zap", "nice -5 zap", "sh -c -- zap", `sh -c '$0' zap`, "sh -s <<< zap", "sh - <<< zap", "sh -- <<< zap", ". /dev/stdin <<< zap",
		". -- /dev/stdin <<< zap", "echo zap | xargs env", "echo zap | xargs -I% sh -c %", "echo a | xargs -i zap", "x=-exec; find $x zap ';'", "find . -name zap -exec {} ';'", "((zap) )", "echo $((zap) )", "select x in $(zap); do :; done",
		"trap -- zap EXIT", "trap -- '-x; zap' EXIT", "for x in 'a[$(zap)]'; do ((x)); done", "echo a >&'$(zap)'", "z{a,}p", "./z[a]p", "x=(zap); ${x[0]}",
	} {
		cmd := exec.CommandContext(t.Context(), bash, "-c", "--", line)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin"}
		_, _ = cmd.CombinedOutput() // many of them fail, after the program has run
		if os.Remove(filepath.Join(dir, "ran")) != nil {
			continue
		}
		if ran++; policy.Decide(run(line)).Unattended().Action != Deny {
			t.Errorf("granted: %s", strings.ReplaceAll(line, "\n", "⏎"))
		}
	}
	if ran == 0 {
		t.Error("no line started the program")
	}
}
