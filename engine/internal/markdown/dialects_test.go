package markdown

import "testing"

func TestArgumentsMayCountFromZero(t *testing.T) {
	wantPrompts(t, []promptCase{
		{"Move $0 from $1 to $2.", "bar React Vue", "Move bar from React to Vue."},
		{"$ARGUMENTS[1], $ARGUMENTS[0]|$ARGUMENTS[2]", `"a b" c`, "c, a b|"},
		{"!`git show $ARGUMENTS[0]`", "a;b c", "«git show 'a;b'»\n\nc"},
		{"$1 costs $0.50", "it", "it costs $0.50"},
		{"$1\n```sh\ndirname $0\n```", "a", "a\n```sh\ndirname $0\n```"},
		{"It costs $0: $ARGUMENTS", "a", "It costs $0: a"},
	})
}

func TestABlockThatOpensWithABangRuns(t *testing.T) {
	wantPrompts(t, []promptCase{
		{"Now:\n```!\nawk -V\ngit log '$1'\n```\nGo", "a;b", "Now:\n«awk -V\ngit log 'a;b'»\nGo"},
		{"````md\n```!\ndate\n```\n````", "", "````md\n```!\ndate\n```\n````"},
		{"```!\nnever closed", "", "```!\nnever closed"},
	})
}

func TestWordsThatAShellHasSplitStayWhole(t *testing.T) {
	words := []string{"it's here", "", `say "hi" now`}
	for body, want := range map[string]string{
		"$1|$2|$3":      `it's here||say "hi" now`,
		"$ARGUMENTS[0]": "it's here\n\n\"\" 'say \"hi\" now'",
		"$ARGUMENTS":    `it's here  say "hi" now`,
	} {
		command := Command{body: body}
		if got := shown(t, command, command.Join(words)); got != want {
			t.Errorf("%q gave %q, not %q", body, got, want)
		}
	}
}
