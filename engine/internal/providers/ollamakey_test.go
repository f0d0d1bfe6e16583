package providers

import (
	"fmt"
	"testing"
)

func TestOllamasKeyVariableGoesOnlyToItsCloud(t *testing.T) {
	t.Setenv("OLLAMA_API_KEY", "cloud-key")
	pool := NewPool()
	defer pool.Close()
	for _, c := range [][3]string{ // the backend's URL, OLLAMA_HOST, the key
		{"https://ollama.com", "", "cloud-key"},
		{"", "https://ollama.com", "cloud-key"},
		{"", "gpu-box", ""},
		{"http://ollama.com", "", ""},
		{"https://ollama.com.example", "", ""},
	} {
		t.Setenv("OLLAMA_HOST", c[1])
		key, err := pool.open(Backend{Name: "o", Type: ollamaType, URL: c[0]}).endpoint.APIKey()
		equal(t, fmt.Sprint(c), []any{key, err}, []any{c[2], nil})
	}
}

func TestOllamasCloudWithNoWayToSignInNamesTheKey(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	pool := NewPool()
	defer pool.Close()
	b := pool.open(Backend{Name: "o", Type: ollamaType, URL: "https://ollama.com"})
	b.endpoint.Transport = nil // nothing may be sent
	_, err := b.list(t.Context())
	holds(t, fmt.Sprint(err), "OLLAMA_API_KEY is not set", "--api-key -")
}
