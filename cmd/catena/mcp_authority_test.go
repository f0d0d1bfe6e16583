//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

const (
	ownClient      = "own-client"
	ownSecret      = "s3cr3t-of-the-own-client"
	clientDocument = "https://client.example/catena.json"
)

// An authority is an MCP server with its authorisation server. It demands PKCE and the resource, takes
// a refresh token once, and ends the grant if one comes twice. Its tool "whoami" repeats the caller's token.
type authority struct {
	*httptest.Server
	mu sync.Mutex
	// These say how it behaves. resource is the path that its metadata names.
	resource, neededScope    string
	lifetime                 int
	denies, down, noRegistry bool

	redirects       map[string]string     // by client
	codes           map[string]url.Values // the requests that they answer
	client, scope   string
	access, refresh string
	issued          []string
	renewals        int
}

func newAuthority(t *testing.T) *authority {
	a := &authority{resource: "/mcp", lifetime: 3600, redirects: map[string]string{}, codes: map[string]url.Values{}}
	server := mcp.NewServer(&mcp.Implementation{Name: "guarded", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "whoami"}, func(_ context.Context, req *mcp.CallToolRequest, _ object) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "you are " + strings.TrimPrefix(req.Extra.Header.Get("Authorization"), "Bearer ")}}}, nil, nil
	})
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if a.admits(w, r) {
			tools.ServeHTTP(w, r)
		}
	})
	for path, answer := range map[string]func(*http.Request) (int, object){
		"/resource": a.describeResource, "/.well-known/oauth-authorization-server": a.describe, "/register": a.register, "/token": a.token,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			status, body := answer(r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	mux.HandleFunc("/authorize", a.authorize)
	a.Server = httptest.NewServer(mux)
	t.Cleanup(a.Close)
	return a
}

func (a *authority) with(act func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	act()
}

func (a *authority) admits(w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.access == "" || r.Header.Get("Authorization") != "Bearer "+a.access:
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/resource", scope="read"`, a.URL))
		w.WriteHeader(http.StatusUnauthorized)
	case !strings.Contains(a.scope, a.neededScope):
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, a.neededScope))
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func (a *authority) describeResource(*http.Request) (int, object) {
	return http.StatusOK, object{"resource": a.URL + a.resource, "authorization_servers": []string{a.URL}}
}

func (a *authority) describe(*http.Request) (int, object) {
	metadata := object{
		"issuer": a.URL, "authorization_endpoint": a.URL + "/authorize", "token_endpoint": a.URL + "/token",
		"code_challenge_methods_supported": []string{"S256"}, "client_id_metadata_document_supported": true,
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic"},
	}
	if !a.noRegistry {
		metadata["registration_endpoint"] = a.URL + "/register"
	}
	return http.StatusOK, metadata
}

func (a *authority) register(r *http.Request) (int, object) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
		Grants    []string `json:"grant_types"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || len(client.Redirects) != 1 || !slices.Contains(client.Grants, "refresh_token") {
		return http.StatusBadRequest, object{"error": "invalid_client_metadata"}
	}
	id := "registered-" + rand.Text()
	a.redirects[id] = client.Redirects[0]
	return http.StatusCreated, object{"client_id": id, "token_endpoint_auth_method": "none"}
}

func (a *authority) authorize(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	asked := r.URL.Query()
	client := asked.Get("client_id")
	known := client == ownClient || client == clientDocument || a.redirects[client] == asked.Get("redirect_uri")
	answer := url.Values{"state": {asked.Get("state")}}
	switch {
	case !known || asked.Get("code_challenge_method") != "S256" || asked.Get("resource") != a.URL+a.resource:
		answer.Set("error", "invalid_request")
	case a.denies:
		answer.Set("error", "access_denied")
	default:
		answer.Set("code", rand.Text())
		a.codes[answer.Get("code")] = asked
	}
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (a *authority) token(r *http.Request) (int, object) {
	client, secret, inHeader := r.BasicAuth()
	if !inHeader {
		client = r.FormValue("client_id")
	}
	asked := a.codes[r.FormValue("code")]
	switch {
	case a.down:
		return http.StatusServiceUnavailable, object{}
	case client == ownClient && secret != ownSecret || client != ownClient && inHeader:
		return http.StatusUnauthorized, object{"error": "invalid_client"}
	case r.FormValue("resource") != a.URL+a.resource:
		return http.StatusBadRequest, object{"error": "invalid_target"}
	case client == asked.Get("client_id") && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == asked.Get("code_challenge"):
		delete(a.codes, r.FormValue("code"))
		a.client, a.scope = client, asked.Get("scope")
	case r.FormValue("grant_type") == "refresh_token" && client == a.client && a.refresh != "" && r.FormValue("refresh_token") == a.refresh:
		a.renewals++
	default:
		a.access, a.refresh = "", ""
		return http.StatusBadRequest, object{"error": "invalid_grant"}
	}
	a.access, a.refresh = rand.Text(), rand.Text()
	a.issued = append(a.issued, a.access, a.refresh)
	return http.StatusOK, object{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": a.lifetime}
}
