package ollama

import (
	"net/http"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/auth"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// CloudHost is Ollama's own service, which needs no Ollama installed.
const CloudHost = "ollama.com"

// Client returns Ollama's client for a server.
func Client(at wire.Endpoint) *api.Client { return clientThrough(at, at) }

// clientThrough keeps a request that has a key from being signed. The client signs
// whatever it sends to [CloudHost] with the key file of an installed Ollama, and
// fails if there is none. It has no switch for that, so it is shown another host.
func clientThrough(at wire.Endpoint, transport http.RoundTripper) *api.Client {
	base := *at.URL
	if base.Hostname() == CloudHost && hasKey(at) {
		base.Host = standInHost
		transport = toHost{at.URL.Host, transport}
	}
	return api.NewClient(&base, &http.Client{Transport: transport})
}

// hasKey holds for a key that cannot be found too, so that the request fails with that reason.
func hasKey(at wire.Endpoint) bool {
	if at.APIKey == nil {
		return false
	}
	key, err := at.APIKey()
	return key != "" || err != nil
}

// CanSign reports whether an installed Ollama has left the key file that [CloudHost] takes in place of a key.
func CanSign() bool {
	_, err := auth.GetPublicKey()
	return err == nil
}

const standInHost = "unsigned.invalid"

// toHost puts the real host back in the place of the stand-in.
type toHost struct {
	host string
	next http.RoundTripper
}

func (t toHost) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == standInHost {
		req = req.Clone(req.Context())
		req.URL.Host, req.Host = t.host, ""
	}
	return t.next.RoundTrip(req)
}
