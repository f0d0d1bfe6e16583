package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

const (
	token    = "ghp_Zq81LmT0aVx93KdPw7Rb"
	password = `p@ss "w/<ö>&1'`
)

func redactor() *redact.Redactor {
	return redact.New(redact.InVariables(map[string]any{"api_token": token, "password": password, "db_pass": "swordfish", "pin_secret": 83920174})...)
}

func TestVariablesAreJudgedByNameAndValue(t *testing.T) {
	const value = "Zq81LmT0aVx93KdP"
	for name, want := range map[string]bool{
		"GITHUB_TOKEN": true, "apiToken": true, "PGPASSWORD": true, "MYSQL_PWD": true, "DB_PASS": true, "AWS_SECRET_ACCESS_KEY": true,
		"SECRET_KEY_BASE": true, "STRIPE_KEY": true, "SSH_PRIVATE_KEY": true, "CREDENTIALS": true, "GH_PAT": true, "TOKEN_2": true, "SLACK_WEBHOOK_URL": true,
		"max_tokens": false, "TOKENIZERS_PARALLELISM": false, "SSH_AUTH_SOCK": false, "PWD": false, "OLDPWD": false, "PASSWORD_FILE": false,
		"GIT_AUTHOR_NAME": false, "TOKEN_URL": false, "cache_key": false, "PUBLIC_KEY": false, "next_page_token": false, "KEYBOARD": false, "": false,
	} {
		if got := redact.InVariable(name, value) != nil; got != want {
			t.Errorf("%s is a secret: %t, want %t", name, got, want)
		}
	}
	for _, plain := range []string{"true", "1", "password", "changeme", "sk-no-key-required", "not-needed", "your-api-key-here", "<your token>",
		"xxxxxxxx", "${OTHER_TOKEN}", "/run/secrets/db", "~/.config/key.json", "[secret:API_KEY]"} {
		if got := redact.InVariable("API_KEY", plain); got != nil {
			t.Errorf("%q gives %v", plain, got)
		}
	}
	for variable, want := range map[[2]string]string{
		{"DB_PASSWORD", "hunter22"}:                                 "hunter22",
		{"AWS_SECRET_ACCESS_KEY", "/Jalr/K7MDENG+bPxRfiCY"}:         "/Jalr/K7MDENG+bPxRfiCY",
		{"DATABASE_URL", "postgres://app:s3cr3t%21pw@db:5432/shop"}: "s3cr3t!pw",
		{"CONNECTION", "Server=db;Password=Tr0ub4dor;Port=1"}:       "Tr0ub4dor",
		{"AUTH_HEADER_SECRET", "Bearer " + token}:                   token,
		{"PRIVATE_KEY", "-----BEGIN-----\n" + value + "\n-----END"}: value,
		{"GCP_CREDENTIALS", `{"private_key": "` + value + `"}`}:     value,
	} {
		if got := redact.Only(redact.InVariable(variable[0], variable[1])...).Text("<" + want + ">"); !redact.Fits("<[secret:any]>", got) || strings.Contains(got, want) {
			t.Errorf("with %v, %q becomes %q", variable, want, got)
		}
	}
}

func TestEachSpellingIsHidden(t *testing.T) {
	quoted, _ := json.Marshal(password)
	for _, spelt := range []string{password, string(quoted[1 : len(quoted)-1]), `p@ss \"w/<\u00f6>&1'`, url.QueryEscape(password), url.PathEscape(password), html.EscapeString(password)} {
		if got := redactor().Text("a " + spelt + " b"); got != "a [secret:password] b" {
			t.Errorf("%s becomes %s", spelt, got)
		}
	}
	for _, before := range []string{"", "a", "me:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(before + token + "\n"))
		if got := redactor().Text(encoded); !strings.Contains(got, "[secret:api_token]") {
			t.Errorf("Base64 after %q becomes %s", before, got)
		}
	}
}

func TestWhatACutLeavesIsHidden(t *testing.T) {
	text := strings.Repeat("a", 20) + token + strings.Repeat("b", 200) + token + strings.Repeat("c", 20)
	got := redactor().Text(tools.Truncate(text, 128))
	want := strings.Repeat("a", 20) + "[secret:api_token]\n[truncated: 224 of 288 bytes omitted]\n[secret:api_token]" + strings.Repeat("c", 20)
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestHeadersLoseTheirCredentials(t *testing.T) {
	for text, want := range map[string]string{
		`curl -H "Authorization: Bearer abcDEFghi" x`:   `curl -H "Authorization: Bearer [secret:Authorization]" x`,
		`curl -H 'x-api-key: k3y-v4lue' x`:              `curl -H 'x-api-key: [secret:x-api-key]' x`,
		`{"Authorization":"Basic dXNlcjpwdw=="}`:        `{"Authorization":"Basic [secret:Authorization]"}`,
		`"{\"PRIVATE-TOKEN\": [\"glpat-a1b2c3\"]}"`:     `"{\"PRIVATE-TOKEN\": [\"[secret:PRIVATE-TOKEN]\"]}"`,
		`{headers: {Authorization: 'token a1b2c3d4e'}}`: `{headers: {Authorization: 'token [secret:Authorization]'}}`,
		`Cookie: lang=en; sid=9f8e7d6c5b; Path=/a/b/cd`: `Cookie: lang=en; sid=[secret:Cookie]; Path=/a/b/cd`,
		`you sent Bearer a1b2c3d4e5f6g7h8i9.`:           `you sent Bearer [secret:Authorization].`,
		`Authorization: Bearer ` + token:                `Authorization: Bearer [secret:api_token]`,
		`DB_PASS=swordfish, db://me:swordfish@host`:     `DB_PASS=[secret:db_pass], db://me:[secret:db_pass]@host`,
	} {
		if got := redactor().Text(text); got != want || redactor().Text(got) != got {
			t.Errorf("%s\nbecomes %s\nand then %s", text, got, redactor().Text(got))
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		`"Authorization": "Bearer " + token`, `Authorization: Bearer $GITHUB_TOKEN`, `Authorization: Bearer ${TOKEN}`, "Authorization: `Bearer ${x}`",
		`Authorization: Bearer <token>`, `Authorization: Bearer YOUR_API_TOKEN`, `authorization: req.headers.authorization,`, `"X-Api-Key": config.apiKey,`,
		`Authorization: Bearer {{.vars.api_token}}`, `Bearer authentication is used`, `Cookie: chocolate`, `X-Request-Id: a1b2c3d4e5f6`,
		`We had swordfish for dinner.`, `order 1839201745`, `ghp_Zq is how they start`, `m[key] = 1`,
	} {
		if got := redactor().Text(text); got != text {
			t.Errorf("%s\nbecomes %s", text, got)
		}
	}
}

func TestAStreamGivesWhatTheWholeTextWould(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 2)), redactor()
	parts := []string{token, password, "ghp_Zq", "\n", " and é ", "Authorization: Bearer a1b2c3d4e5 ", "Cookie: a=1; sid=9f8e7d6c5b\n", "DB_PASS=swordfish ", strings.Repeat("so ", 40)}
	for range 500 {
		var text, got string
		for range 6 {
			text += parts[random.IntN(len(parts))]
		}
		stream := r.Stream()
		for rest := []rune(text); len(rest) > 0; {
			size := min(1+random.IntN(9), len(rest))
			got += stream.Next(string(rest[:size]))
			rest = rest[size:]
		}
		if got += stream.End(); got != r.Text(text) {
			t.Fatalf("%q\nstreams as %q\nwant       %q", text, got, r.Text(text))
		}
	}
	if got := r.Stream().Next("Hello, you"); got != "Hello, you" {
		t.Errorf("plain text is held back: %q", got)
	}
}

func TestValuesAreCopiedAndJSONStaysValid(t *testing.T) {
	type call struct {
		Title *string
		Args  json.RawMessage
		Data  any
	}
	build := func(title, pin string, key any) call {
		return call{&title, json.RawMessage(`{"pin":` + pin + `}`), []any{map[string]any{"X-Api-Key": key, "n": 1}}}
	}
	given := build(token, "83920174", "k3y-v4lue")
	got := redact.Value(redactor(), given)
	if want := build("[secret:api_token]", `"[secret:pin_secret]"`, "[secret:X-Api-Key]"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %s %s %v", *got.Title, got.Args, got.Data)
	}
	if !reflect.DeepEqual(given, build(token, "83920174", "k3y-v4lue")) {
		t.Error("the original was changed")
	}
	if found := redactor().Find(given); len(found) != 2 || found[0].Value != token || found[1].Value != "83920174" {
		t.Errorf("found %v", found)
	}
}

func TestAnErrorKeepsItsCause(t *testing.T) {
	err := redactor().Error(fmt.Errorf("%s: %w", token, io.EOF))
	if err.Error() != "[secret:api_token]: EOF" || !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestMarksAreFoundAndFitted(t *testing.T) {
	mark := redact.Mark("API TOKEN")
	for _, text := range []string{mark, url.QueryEscape(mark), base64.StdEncoding.EncodeToString([]byte("user:" + mark))} {
		if _, found := redact.FindMark(text); !found {
			t.Errorf("no mark in %s", text)
		}
	}
	hidden := "a " + mark + " b " + mark
	for text, want := range map[string]bool{"a 1 b 2": true, hidden: true, "a  b 2": false, "a 1 c 2": false, "a 1 b ": false, "x 1 b 2": false} {
		if got := redact.Fits(hidden, text); got != want {
			t.Errorf("%q fits: %t", text, got)
		}
	}
}

func TestACommandToApproveHidesNoWordThatActs(t *testing.T) {
	for line, want := range map[string]string{
		`curl -sH "X-Api-Key: k3y-v4lue" ` + token:    `curl -sH "X-Api-Key: [secret:X-Api-Key]" [secret:api_token]`,
		`curl -H "X-Api-Key: k3y-v4lue$HOME" x`:       `curl -H "X-Api-Key: [secret:X-Api-Key]$HOME" x`,
		`rm -r x-api-key: src/main`:                   `rm -r x-api-key: src/main`,
		`echo Authorization: Bearer ` + token + `|sh`: `echo Authorization: Bearer [secret:api_token]|sh`,
	} {
		if got := redactor().Command(line); got != want {
			t.Errorf("%s\nbecomes %s", line, got)
		}
	}
}
