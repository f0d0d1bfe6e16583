package redact

import (
	"strings"
	"testing"
)

const loginPassword = "Zq81LmT0aVx93Kd"

func TestAPasswordInALoginIsHidden(t *testing.T) {
	for _, form := range []string{
		"curl -u me:% https://example.com", "curl -sSu 'me@example.com:%' x", `curl --user="me:%" x`, "curl -ume:% x", "curl --proxy-user :% x",
		`{"command":"curl -u \"me:%\" x"}`, "origin https://me:%@example.com/a.git (fetch)", "postgres://me:%@db:5432/x",
		"wget --http-password=% x", "docker login --password '%'", "curl x \\\n  -u me:%",
	} {
		text, want := strings.Replace(form, "%", loginPassword, 1), strings.Replace(form, "%", "[secret:password]", 1)
		if got := New().Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		stream, streamed := New().Stream(), ""
		for _, r := range text {
			streamed += stream.Next(string(r))
		}
		if streamed += stream.End(); streamed != want {
			t.Errorf("streamed %q, want %q", streamed, want)
		}
	}
}

func TestWhatOnlyLooksLikeALoginIsLeft(t *testing.T) {
	for _, text := range []string{
		"docker run -u www-data:www-data x", "docker run -u 10001000:10001000 x", `curl -u "me:$TOKEN" x`, "curl -u user:password x", "rsync -u host:/srv/Data2024/x9 .",
		"http://localhost:8080/a/b@version1234", "https://me:${PASS}@example.com", "docker login --password-stdin registry1234", "psql --no-password database1234",
	} {
		if got := New().Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestALoginHidesNothingThatAnApprovedCommandWouldDo(t *testing.T) {
	if got := New().Command("curl -u me:" + loginPassword + " x"); got != "curl -u me:[secret:password] x" {
		t.Errorf("got %q", got)
	}
	for _, line := range []string{"curl -u me:x1&&./wipe9 x", "rm -r -- --password src/main2"} {
		if got := New().Command(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}
