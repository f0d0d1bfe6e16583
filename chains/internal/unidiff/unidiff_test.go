package unidiff

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const change = "@@ -1 +1 @@\n-a\n+b\n"

const binaryPatch = "GIT binary patch\nliteral 2\nJcmZQz1ONa700IC2\n\nliteral 0\nHcmV?d00001\n\n"

func parse(t *testing.T, text string) Diff {
	t.Helper()
	diff, err := Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return diff
}

func TestHeadersGiveEveryNameOfAFile(t *testing.T) {
	for _, c := range []struct{ header, want string }{
		{"diff --git a/b/x y b/b/x y\nindex 1..2 100644\n--- a/b/x y\t\n+++ b/b/x y\t\n" + change, `changed "b/x y" ["b/x y"]`},
		{"diff --git b/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x\n" + change, `added "b/x" ["b/x"]`},
		{"diff --git i/x w/x\ndeleted file mode 100644\n--- i/x\n+++ /dev/null\n" + change, `deleted "x" ["x"]`},
		{"diff --git a/x y b/x y\nnew file mode 100644\nindex 0000000..e69de29\n", `added "x y" ["x y"]`},
		{"diff --git a/x b/x\nold mode 100644\nnew mode 100755\n", `changed "x" ["x"]`},
		{"diff --git a/x y b/x y\nnew file mode 100644\nindex 0..1\n" + binaryPatch, `added "x y" ["x y"]`},
		{"diff --git a/x b/x\nold mode 100644\nnew mode 100755\nindex 1..2\n" + binaryPatch, `changed "x" ["x"]`},
		{`diff --git "a/\303\266\t\"" "b/\303\266\t\""` + "\nindex 1..2 100644\nBinary files a and b differ\n", `changed "ö\t\"" ["ö\t\""]`},
		{"diff --git a/.env b/x\nsimilarity index 90%\nrename from .env\nrename to x\n--- a/.env\n+++ b/x\n" + change, `renamed "x" [".env" "x"]`},
		{"diff --git old/p/x new/p/x\n--- old/p/x\n+++ new/p/x\n" + change, `changed "new/p/x" ["new/p/x" "old/p/x" "p/x" "x"]`},
		{"diff --cc x\nindex 1,2..3\n--- a/x\n--- a/.env\n+++ b/x\n", `changed "x" [".env" "x"]`},
		{"diff -ru old/x new/x\n--- old/x\tThu Jan  1\n+++ new/x\tThu Jan  1\n" + change, `changed "new/x" ["new/x" "old/x" "x"]`},
		{"Index: x\n=====\n--- x\t(revision 1)\n+++ x\t(working copy)\n" + change, `changed "x" ["x"]`},
		{"Only in new: x\n", `unpaired "new/x" ["new/x" "x"]`},
	} {
		diff := parse(t, c.header+c.header)
		if len(diff.Files) != 2 || diff.Words != "" || !reflect.DeepEqual(diff.Files[0], diff.Files[1]) {
			t.Errorf("twice this gives %+v:\n%s", diff, c.header)
			continue
		}
		file := diff.Files[0]
		if got := fmt.Sprintf("%s %q %q", file.Status, file.Path, file.Names); got != c.want {
			t.Errorf("got %s, want %s, of\n%s", got, c.want, c.header)
		}
	}
}

func TestLinesGetTheirNumbersInTheNewFile(t *testing.T) {
	for _, c := range []struct{ name, hunks, want string }{
		{"a merge", "@@@ -1,2 -1,2 +7,3 @@@\n  a\n- b\n -c\n++d\n +e\n", "   7| a\n    |-b\n    |-c\n   8|+d\n   9|+e\n"},
		{"a stripped blank", "@@ -1,2 +1,3 @@\n a\n\n+b\n", "   1| a\n   2| \n   3|+b\n"},
		{"no last newline", "@@ -1 +1 @@\n-a\n\\ No\n+b\n", "    |-a\n    |\\ No\n   1|+b\n"},
		{"too low a count", "@@ -1 +1 @@\n-a\n+b\n+c\n", "    |-a\n   1|+b\n   2|+c\n"},
		{"a word diff", "@@ -1,2 +1,2 @@\nk=[-a-]{+b+}\n c\n", "    |k=[-a-]{+b+}\n    | c\n"},
		{"lines like a header", "@@ -1 +1 @@\n--- a\n+++ b\n" + change, "    |--- a\n   1|+++ b\n    |@@ -1 +1 @@\n    |-a\n   1|+b\n"},
		{"a signature", change + "-- \n2.39.5\n\n", "    |-a\n   1|+b\n"},
	} {
		diff := parse(t, "--- x\n+++ x\n"+c.hunks)
		if _, got, _ := strings.Cut(diff.Files[0].Text, "\n"); len(diff.Files) != 1 || got != c.want {
			t.Errorf("%s: %d files, and the first has\n%s", c.name, len(diff.Files), got)
		}
	}
}

func TestCommitsKeepTheirMessagesApart(t *testing.T) {
	file := "diff --git a/x b/x\n--- a/x\n+++ b/x\n" + change
	diff := parse(t, "Mind it\n\ncommit 1111111aaa\n\n    One\n\n"+file+"\ncommit 2222222bbb\n\n    Two\n\n"+file+"3333333 Three\n"+file)
	var got []string
	for _, file := range diff.Files {
		got = append(got, file.Commit+" "+strings.TrimSpace(file.Message))
	}
	want := []string{"1111111 commit 1111111aaa\nOne", "2222222 commit 2222222bbb\nTwo", "3333333 3333333 Three"}
	if diff.Words != "Mind it" || !slices.Equal(got, want) || diff.Files[0].Text != diff.Files[2].Text {
		t.Errorf("words %q, commits %q, first text %q", diff.Words, got, diff.Files[0].Text)
	}
}

func TestALogWithNoDiffIsAllWords(t *testing.T) {
	const log = "commit 1111111aaa\n\n    One"
	if diff := parse(t, log+"\n"); diff.Words != log || diff.Files != nil {
		t.Errorf("got %+v", diff)
	}
}

func TestColoursAndCarriageReturnsChangeNothing(t *testing.T) {
	plain := parse(t, "--- x\n+++ x\n"+change)
	if got := parse(t, "\uFEFF\x1b[1m--- x\x1b[m\r\n\x1b[1m+++ x\x1b[m\r\n\x1b[36m@@ -1 +1 @@\x1b[m\r\n\x1b[31m-a\x1b[m\r\n+b\r\n"); !reflect.DeepEqual(got, plain) {
		t.Errorf("got %+v", got.Files[0])
	}
	if got := parse(t, "--- x\n+++ x\n@@ -0,0 +1 @@\n+\x1b[31m\n"); !strings.Contains(got.Files[0].Text, "\x1b[31m") {
		t.Errorf("a file's own escape is gone: %q", got.Files[0].Text)
	}
}

func TestHunksOfNoKnownFileAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"words\n" + change:     "line 2 of the diff starts a hunk",
		"1c1\n< a\n---\n> b\n": "diff -u",
		"--- x\n+++ x\n" + change + "*** .env\n--- .env\n***************\n*** 1 ****\n! a\n": "line 8 of the diff is not in the unified format",
		"diff --git a/x b/x\n": "header is not whole",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestALongLineKeepsItsNumberAndItsText(t *testing.T) {
	line := strings.Repeat("größe", 900) + strings.Repeat("f(x); ", 900)
	var joined strings.Builder
	for row := range strings.Lines(parse(t, "--- x\n+++ x\n@@ -0,0 +5 @@\n+"+line+"\n").Files[0].Text) {
		if len(row) > maxRowBytes+7 || !utf8.ValidString(row) {
			t.Fatalf("a row is %q", row)
		}
		if code, ok := strings.CutPrefix(row, "   5|+"); ok {
			joined.WriteString(strings.TrimSuffix(code, "\n"))
		}
	}
	if joined.String() != line {
		t.Error("the rows are not the line")
	}
}

func TestNoMixOfLinesIsLost(t *testing.T) {
	pieces := []string{
		"diff --git a/x b/x", "diff --cc x", "diff --git x", "diff -u x y", "--- a/x", "+++ b/x", "--- ", "@@ -1,2 +1,2 @@", "@@@ -1 -1 +1 @@@", "@@",
		"rename from ", "rename to y", "index ", "Only in a: b", "Binary files a and b differ", "", "-", " ", "-- ", "+MARK", "MARK",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))] + "\n")
		}
		diff, err := Parse(text.String())
		kept := strings.Count(diff.Words, "MARK")
		for _, file := range diff.Files {
			kept += strings.Count(file.Text, "MARK")
		}
		if err == nil && kept != strings.Count(text.String(), "MARK") {
			t.Fatalf("%d marks are kept of\n%s", kept, &text)
		}
	}
}
