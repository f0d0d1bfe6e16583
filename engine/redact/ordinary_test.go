package redact_test

import "testing"

func TestTextAboutHeadersStaysAndTheirCredentialsGo(t *testing.T) {
	for _, text := range []string{
		`"authorization": "Authorization required"`, `csrf-token: src/middleware/csrf.ts`, `--color-token: rgb-primary-500;`,
		`invalid-token: Ungültiges`, `"expired-token": "Token-abgelaufen"`, `"x-api-key": "errors.api_key.missing"`,
		`"Authorization": "Bearer invalid-token"`, `X-Auth-Token: Authentication of the user`,
	} {
		if got := redactor().Text(text); got != text {
			t.Errorf("%s\nbecomes %s", text, got)
		}
	}
	for _, text := range []string{
		`X-Api-Key: my-secret-key-123`, `Private-Token: correct-horse-battery`, `csrf-token: 9f8e7d6c5b4a3928`, `Authorization: Bearer super-secret-value`,
		`X-Api-Key: aB3/dE6+gH9.kL2mN`,
	} {
		if got := redactor().Text(text); got == text {
			t.Errorf("%s stays", text)
		}
	}
}
