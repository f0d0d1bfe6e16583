package redact_test

import (
	"testing"

	"github.com/catena/catena/engine/redact"
)

func TestASettingAboutSecretsIsNoSecret(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_SECRETS_REGION": "us-east-1", "COOKIE_MAX_AGE": "31536000", "JWT_EXPIRE_MS": "86400000", "SECRETS_PROJECT": "shop-prod-4711",
		"VAULT_TOKEN_ROLE": "deploy-reader", "SECRET_NAMESPACE": "kube-system", "WEBHOOK_PORT": "8080:8080", "TOKEN_VALIDITY_SECONDS": "31536000",
		"SECRETS_MANAGER": "https://vault.internal:8200/v1", "DB_SECRET": "arn:aws:secretsmanager:us-east-1:123456789012:secret:db", "SECRETS_HOME": "europe-west4",
	} {
		if got := redact.InVariable(name, value); got != nil {
			t.Errorf("%s gives %v", name, got)
		}
	}
	for name, value := range map[string]string{
		"PROJECT_TOKEN": token, "SUPABASE_SERVICE_ROLE_KEY": token, "SOPS_AGE_KEY": token, "API_TOKEN_STAGE": token, "DB_PASSWORD": "83920174",
		"ALERT_WEBHOOK": "https://hooks.example/a/b", "UPLOAD_SECRET": "https://files.example/" + token, "SECRETS_URL": "https://me:Tr0ub4dor@vault.example",
	} {
		if redact.InVariable(name, value) == nil {
			t.Errorf("%s is not hidden", name)
		}
	}
}
