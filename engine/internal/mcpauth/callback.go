package mcpauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// personLimit is how long a person has to sign in.
const personLimit = 10 * time.Minute

// A callback is the loopback address to which the browser brings the answer.
type callback struct {
	listener net.Listener
	url      string
}

// listen takes any free port for 0.
func listen(ctx context.Context, port int) (*callback, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, fmt.Errorf("the browser's answer cannot be received (%w); free that port, or change the server's callback port", err)
	}
	host := listener.Addr().String()
	if port != 0 { // the form in which other agents' clients are registered
		host = fmt.Sprintf("localhost:%d", port)
	}
	return &callback{listener, "http://" + host + "/callback"}, nil
}

// await returns the answer that has this state. Any other, as from an old tab, is turned away and ends nothing.
func (c *callback) await(ctx context.Context, state string, person Person) (*auth.AuthorizationResult, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, personLimit, fmt.Errorf("the browser brought no answer within %s", personLimit))
	defer cancel()
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestLimit, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that Catena is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "Catena has the answer. Close this page, and go back to the terminal.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // the server closes once the answer is taken
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(c.listener) }()
	defer server.Close()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case answer := <-answers:
			return resultOf(answer)
		case line := <-person.Pasted:
			if address, err := url.Parse(strings.TrimSpace(line)); err == nil && address.Query().Get("state") == state {
				return resultOf(address.Query())
			}
			person.Tell("That is not the answer to this sign-in. Paste the whole address, which starts with " + c.url)
		}
	}
}

func resultOf(answer url.Values) (*auth.AuthorizationResult, error) {
	if answer.Get("code") == "" {
		return nil, fmt.Errorf("it was refused: %.300q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}
