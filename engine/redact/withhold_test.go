package redact_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

func TestAWithheldTextIsRestoredExactly(t *testing.T) {
	r := redactor()
	r.Add(redact.Secret{Name: "overlapping", Value: token[len(token)-8:] + "-and-more"})
	for _, text := range []string{
		token, "a " + token + token + " [secret:api_token] " + url.QueryEscape(password), token + "-and-more", "DB_PASS=swordfish",
		base64.StdEncoding.EncodeToString([]byte("me:" + token)),
		tools.Truncate(strings.Repeat("a", 20)+token+strings.Repeat("b", 200)+token+strings.Repeat("c", 20), 128),
	} {
		withheld := r.Withhold(text)
		if stored := fmt.Sprint(withheld); strings.Contains(stored, token[:6]) || strings.Contains(stored, "swordfish") {
			t.Errorf("%q is stored as %s", text, stored)
		}
		if got, err := r.Restore(withheld); got != text || err != nil {
			t.Errorf("%q comes back as %q, %v", text, got, err)
		}
	}
	changed := redact.Only(redact.Secret{Name: "api_token", Value: token + "2"})
	if _, err := changed.Restore(r.Withhold(token)); err == nil || !strings.Contains(err.Error(), "api_token") {
		t.Errorf("a changed secret gives %v", err)
	}
}
