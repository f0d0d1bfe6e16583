package toolkit

import (
	"strings"
	"testing"
)

func TestAScreenKeepsWhatIsLeftToSee(t *testing.T) {
	for written, want := range map[string]string{
		"a\r\nb\n\tc\xff":                       "a\r\nb\n\tc\xff",
		"\x1b[1;31mred\x1b(B\x1b[m\n":           "red\n",
		"\x1b]8;;file:///a\x1b\\link\x1b]8;;\a": "link",
		"\x1b]broken\nnext":                     "\nnext",
		"wait é\b|\bdone":                       "wait done",
		"\r1%\r50%\x1b[2K\x1b[1G100%\nend":      "100%\nend\n[Overwritten lines left out: 2. cat -v shows them.]",
		strings.Repeat("x", 3*screenLineBytes):  strings.Repeat("x", 3*screenLineBytes),
	} {
		var byByte strings.Builder
		screen := NewScreen(&byByte)
		for _, b := range []byte(written) {
			_, _ = screen.Write([]byte{b})
		}
		screen.Finish()
		if got := AsSeen(written); got != want || byByte.String() != want {
			t.Errorf("%.60q gave %.80q, and byte by byte %.80q", written, got, byByte.String())
		}
	}
}
