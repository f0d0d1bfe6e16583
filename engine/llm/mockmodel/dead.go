package mockmodel

import (
	"net/http"
	"net/http/httptest"
)

// StartDead serves a port that hangs up on every request. Unlike a port that
// was closed, no other program can come to listen on it during a test.
func StartDead() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
}
