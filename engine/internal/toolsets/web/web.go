// Package web provides webtools: one tool for each common HTTP method.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Tools returns web_get, web_head, web_post, web_put, web_patch and web_delete.
func Tools() []tools.Tool {
	const (
		headers = `,"headers":{"type":"object"}`
		body    = `,"body":{"type":["string","object","array"]}`
	)
	return []tools.Tool{
		tool{http.MethodGet, "Fetch a URL.", headers},
		tool{http.MethodHead, "HTTP HEAD.", ""},
		tool{http.MethodPost, "HTTP POST.", headers + body},
		tool{http.MethodPut, "HTTP PUT.", headers + body},
		tool{http.MethodPatch, "HTTP PATCH.", headers + body},
		tool{http.MethodDelete, "HTTP DELETE.", headers},
	}
}

type tool struct{ method, description, properties string }

func (t tool) name() string { return "web_" + strings.ToLower(t.method) }

func readOnly(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (t tool) Spec() tools.Spec {
	return tools.Spec{
		Toolset: schemas.WebToolset, Name: t.name(), Description: t.description, ReadOnly: readOnly(t.method),
		Parameters: json.RawMessage(`{"type":"object","properties":{"url":{"type":"string"}` + t.properties + `},"required":["url"]}`),
	}
}

func (t tool) Describe(env *tools.Env, call tools.Call) (tools.Action, error) {
	r, err := parseRequest(t.method, env, call)
	if err != nil {
		return tools.Action{}, err
	}
	return tools.Action{Title: schemas.WebToolset + "." + t.name() + ": " + r.url.Redacted(), Kind: tools.Fetch, URL: r.url.Redacted(), Private: r.private}, nil
}

func (t tool) Run(ctx context.Context, env *tools.Env, call tools.Call) (tools.Result, error) {
	r, err := parseRequest(t.method, env, call)
	if err != nil {
		return tools.Result{}, err
	}
	r.reach = env.Reach
	guard, _ := r.guardFor(r.url)
	if err := guard.checkURL(r.url); err != nil {
		return tools.Result{}, err
	}
	got, err := r.sendWithRetries(ctx)
	switch {
	case ctx.Err() != nil && err != nil:
		return tools.Result{}, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no full answer within %s (_request_timeout_seconds)", r.timeout)
	case err == nil:
		return r.result(got)
	}
	return tools.Result{}, fmt.Errorf("%s %s: %w", r.method, r.url.Redacted(), err)
}
