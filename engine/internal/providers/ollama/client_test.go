package ollama

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// cloud stands for the network, and takes what Ollama's service takes: a bearer key.
type cloud struct{ asked []string }

func (c *cloud) RoundTrip(req *http.Request) (*http.Response, error) {
	c.asked = append(c.asked, req.Host+req.URL.String())
	w := httptest.NewRecorder()
	if req.Header.Get("Authorization") != "Bearer the-key" {
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = io.WriteString(w, `{"models":[{"name":"m"}],"done":true}`)
	return w.Result(), nil
}

func TestAKeyIsEnoughForOllamasCloud(t *testing.T) {
	home := t.TempDir() // with no key file to sign with
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("OLLAMA_AUTH", "")
	network := &cloud{}
	at := wire.Endpoint{URL: &url.URL{Scheme: "https", Host: CloudHost}, Transport: network, APIKey: func() (string, error) { return "the-key", nil }}
	models, err := New().Models(t.Context(), at)
	if err != nil || len(models) != 1 || !models[0].Cloud {
		t.Fatal(models, err)
	}
	if _, err := New().Chat(t.Context(), at, &wire.Request{Model: models[0]}, new(transcript)); err != nil {
		t.Fatal(err)
	}
	want := []string{"https://ollama.com/api/tags", "https://ollama.com/api/show", "https://ollama.com/api/chat"}
	if !slices.Equal(network.asked, want) {
		t.Errorf("asked %q", network.asked)
	}
}
