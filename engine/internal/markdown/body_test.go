package markdown

import (
	"os/exec"
	"strings"
	"testing"
)

// shown gives a prompt with each shell line between « and ».
func shown(t *testing.T, command Command, args string) string {
	t.Helper()
	pieces, err := command.Prompt(args)
	if err != nil {
		t.Fatalf("%q with %q: %v", command.body, args, err)
	}
	var text string
	for _, piece := range pieces {
		if text += piece.Text; piece.Shell != "" {
			text += "«" + piece.Shell + "»"
		}
	}
	return text
}

type promptCase struct{ body, args, want string }

func wantPrompts(t *testing.T, cases []promptCase) {
	t.Helper()
	for _, c := range cases {
		if got := shown(t, Command{body: c.body}, c.args); got != c.want {
			t.Errorf("%q with %q gave %q, not %q", c.body, c.args, got, c.want)
		}
	}
}

func TestArgumentsFindTheirPlaces(t *testing.T) {
	wantPrompts(t, []promptCase{
		{"Rename $1 to $2.", "apple pear", "Rename apple to pear."},
		{"$2, $1", `"a  b" don't`, "don't, a  b"},
		{"$1|$2|${3:-none}|${1}0", "a", "a||none|a0"},
		{"$1 only", `a b  "c"`, "a only\n\nb  \"c\""},
		{"$1 of $ARGUMENTS", `a  'b'`, `a of a  'b'`},
		{"$1 $9", "1 2 3 4 5 6 7 8 nine", "1 nine"},
		{"$1 $2", "$2 $ARGUMENTS", "$2 $ARGUMENTS"},
		{"$ARGUMENTS", "!`date` $1", "!`date` $1"},
		{`$1 costs $150, $4,050, $1.50 or \$1`, "it", `it costs $150, $4,050, $1.50 or \$1`},
		{"It costs $5: $ARGUMENTS", "a b c d e", "It costs $5: a b c d e"},
		{"```sql\nid > $1\n```\n$ARGUMENTS", "a", "```sql\nid > $1\n```\na"},
		{"See $1\n```\ngh pr view $1\n```", "7", "See 7\n```\ngh pr view 7\n```"},
		{"Plain", "a b", "Plain\n\na b"},
	})
}

func TestOnlyWhatIsMeantToRunIsAShellLine(t *testing.T) {
	wantPrompts(t, []promptCase{
		{"On !`git branch` (!`date`)", "", "On «git branch» («date»)"},
		{"Use `select!` or `#REF!`: `x`. Go!`now`", "", "Use `select!` or `#REF!`: `x`. Go!`now`"},
		{"Write `` !`date` `` or !`open", "", "Write `` !`date` `` or !`open"},
		{"```\n!`git diff`\nAs in: !`date`\n```\n!`ls`", "", "```\n«git diff»\nAs in: !`date`\n```\n«ls»"},
		{"!`git diff $ARGUMENTS`", `a "b c"`, "«git diff 'a' 'b c'»"},
		{"!`git diff $ARGUMENTS`", "", "«git diff »"},
		{"!`git log ${1:-HEAD}`", "", "«git log HEAD»"},
		{"!`wc $1 | awk -F' ' '{print $1}' | grep '$1'`", "f", "«wc 'f' | awk -F' ' '{print $1}' | grep 'f'»"},
	})
}

func TestAShellReadsArgumentsAsText(t *testing.T) {
	for _, line := range []string{`printf %s $1`, `printf %s "$1"`, `printf %s '$1'`, `printf %s "$(printf %s $1)"`, `sh -c 'printf %s "$1"'`, `printf %s "$ARGUMENTS"`} {
		for _, arg := range []string{"a;b", "$(pwd)", "`pwd`", "it's", `a"b\`, "*", "$HOME", "!`pwd`"} {
			pieces, err := Command{body: "!`" + line + "`"}.Prompt(arg)
			if err != nil {
				t.Fatal(err)
			}
			if out, err := exec.CommandContext(t.Context(), "sh", "-c", pieces[1].Shell).Output(); err != nil || string(out) != arg {
				t.Errorf("%s printed %q, not %q: %v", pieces[1].Shell, out, arg, err)
			}
		}
	}
	if _, err := (Command{body: "!`echo $(($1+1))`"}).Prompt("x"); err == nil || !strings.Contains(err.Error(), "whole number") {
		t.Errorf("a word in arithmetic gave %v", err)
	}
}

func TestArgumentsCannotMultiplyWithoutBound(t *testing.T) {
	command := Command{body: strings.Repeat("$ARGUMENTS", 1000)}
	if prompt := shown(t, command, "a"); prompt != strings.Repeat("a", 1000) {
		t.Errorf("got %q", prompt)
	}
	if _, err := command.Prompt(strings.Repeat("a", 1<<20)); err == nil {
		t.Error("a gigabyte was accepted")
	}
}
