package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// A request is a call's arguments, understood and within its limits.
type request struct {
	method   string
	url      *url.URL
	header   http.Header
	body     string
	fromTask bool
	full     bool // the result is the whole response, whatever its status

	guard                        guard
	reach                        func(url string) (follow, private bool)
	private                      bool // the URL as written needs the policy's leave
	timeout, backoff, maxBackoff time.Duration
	attempts                     int
	responseBytes, room          int
	noRedirects                  bool
}

func parseRequest(method string, env *tools.Env, call tools.Call) (*request, error) {
	args, limits := toolkit.ReadArgs(call), toolkit.ReadLimits(call)
	r := &request{
		method: method, fromTask: toolkit.FromTask(call), guard: newGuard(limits, env.ForeignChain),
		timeout:       time.Duration(limits.Max("_request_timeout_seconds", 30)) * time.Second,
		backoff:       time.Duration(limits.Least("_initial_backoff_ms", 250)) * time.Millisecond,
		maxBackoff:    time.Duration(limits.Least("_max_backoff_ms", 5000)) * time.Millisecond,
		attempts:      limits.Least("_max_attempts", 3),
		responseBytes: min(limits.Max("_max_response_bytes", 1<<20), toolkit.MaxResultBytes),
		room:          limits.Room(),
		noRedirects:   limits.Any("_disallow_redirects", false),
	}
	address := strings.TrimSpace(args.NonEmpty("url"))
	r.full = r.fromTask && args.Bool("full")
	r.readHeaders(args)
	query := readQuery(args)
	if !readOnly(method) {
		r.readBody(args.Raw("body"))
	}
	if most := limits.Max("_max_request_body_bytes", 256<<10); len(r.body) > most {
		args.Failf("the body has %d bytes, and _max_request_body_bytes allows %d", len(r.body), most)
	}
	if err := cmp.Or(args.Err(), limits.Err()); err != nil {
		return nil, err
	}
	var err error
	if r.url, err = url.Parse(address); err != nil || r.url.Scheme == "" || r.url.Hostname() == "" {
		return nil, fmt.Errorf("%q is not a whole URL; write it as https://host/path", address)
	}
	r.url.RawQuery = escapeQuery(strings.Trim(r.url.RawQuery+"&"+query, "&"))
	if err = r.guard.checkURL(r.url); errors.Is(err, errPrivate) {
		r.private, err = true, nil
	}
	return r, err
}

// guardFor adds what the policy says about one URL to the chain's limits.
func (r *request) guardFor(u *url.URL) (g guard, follow bool) {
	if g = r.guard; r.reach == nil {
		return g, true
	}
	follow, private := r.reach(u.String())
	g.open = g.open || private
	return g, follow
}

// readFields reads an object whose values are scalars or lists of them.
func readFields(raw json.RawMessage) (fields url.Values, ok bool) {
	if text, scalar := toolkit.Scalar(raw); scalar {
		raw = json.RawMessage(cmp.Or(text, "{}"))
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(raw, &object) != nil {
		return nil, false
	}
	fields = url.Values{}
	for name, value := range object {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			text, ok := toolkit.Scalar(item)
			if !ok {
				return nil, false
			}
			fields.Add(name, text)
		}
	}
	return fields, true
}

func (r *request) readHeaders(args *toolkit.Args) {
	fields, ok := readFields(args.Raw("headers"))
	if !ok {
		args.Failf(`argument "headers" must be an object of strings`)
	}
	r.header = http.Header{"User-Agent": {"catena"}}
	for name, values := range fields {
		if name == "" || strings.ContainsAny(name, " :") || strings.ContainsAny(name+strings.Join(values, ""), "\r\n\x00") {
			args.Failf("header %q has a bad name, or a line break in its value", name)
		}
		r.header[http.CanonicalHeaderKey(name)] = values
	}
}

func readQuery(args *toolkit.Args) string {
	raw := args.Raw("query")
	if fields, ok := readFields(raw); ok {
		return fields.Encode()
	}
	text, ok := toolkit.Scalar(raw)
	if !ok {
		args.Failf(`argument "query" must be an object of strings, or a string such as "a=1&b=2"`)
	}
	return strings.TrimPrefix(text, "?")
}

// escapeQuery encodes the bytes that cannot stand in a request line, and keeps existing escapes.
func escapeQuery(query string) string {
	var out strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b >= 0x7f || b == '#' || b == '"' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// readBody sends a string as it is, and any other value as JSON.
func (r *request) readBody(raw json.RawMessage) {
	var scalar bool
	if r.body, scalar = toolkit.Scalar(raw); !scalar {
		r.body = string(raw)
	}
	switch {
	case r.body == "" || r.header.Get("Content-Type") != "":
	case json.Valid([]byte(r.body)):
		r.header.Set("Content-Type", "application/json")
	default:
		r.header.Set("Content-Type", "text/plain; charset=utf-8")
	}
}
