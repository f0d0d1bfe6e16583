package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/tools"
)

// addResources gives a server that has resources two more tools, so that grants,
// the policy and the journal take a read of one like any other call to that server.
// Many servers declare resources and have none, and those cost a request nothing.
func (o *offer) addResources(ctx context.Context, l *link) {
	found, err := hasAny(ctx, resourcePages(l.session))
	if !found {
		var ofTemplates error
		found, ofTemplates = hasAny(ctx, templatePages(l.session))
		err = cmp.Or(err, ofTemplates)
	}
	if !found {
		if err != nil {
			o.remark("its resources are left out: %w", err)
		}
		return
	}
	for _, t := range resourceTools(l.server) {
		if o.find(t.spec.Name) == nil { // else the server's own stands
			o.tools = append(o.tools, t)
		}
	}
}

func hasAny(ctx context.Context, page pager[resource]) (bool, error) {
	first, next, err := fetch(ctx, page, "")
	return len(first) > 0 || next != "", err
}

func resourceTools(s *Server) []*tool {
	return []*tool{
		{server: s, send: listResources, spec: tools.Spec{
			Toolset: s.Toolset, Name: "list_mcp_resources", Description: "List this server's resources and URI templates.",
			Parameters: []byte(`{"type":"object","properties":{"contains":{"type":"string","description":"list only those that mention this"}}}`),
		}},
		{server: s, send: readResource, spec: tools.Spec{
			Toolset: s.Toolset, Name: "read_mcp_resource", Description: "Read one of this server's resources.",
			Parameters: []byte(`{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"]}`),
		}},
	}
}

// A resource is one, or a template for many, as a caller is told of it.
type resource struct {
	URI         string `json:"uri,omitempty"`
	Template    string `json:"uri_template,omitempty"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mime_type,omitempty"`
}

func resourcePages(session *mcp.ClientSession) pager[resource] {
	return func(ctx context.Context, cursor string) (found []*resource, _ string, _ error) {
		page, err := session.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", unlessUnknown(err)
		}
		for _, r := range page.Resources {
			if r != nil {
				found = append(found, &resource{URI: r.URI, Name: r.Name, Description: r.Description, MIMEType: r.MIMEType})
			}
		}
		return found, page.NextCursor, nil
	}
}

func templatePages(session *mcp.ClientSession) pager[resource] {
	return func(ctx context.Context, cursor string) (found []*resource, _ string, _ error) {
		page, err := session.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", unlessUnknown(err)
		}
		for _, t := range page.ResourceTemplates {
			if t != nil {
				found = append(found, &resource{Template: t.URITemplate, Name: t.Name, Description: t.Description, MIMEType: t.MIMEType})
			}
		}
		return found, page.NextCursor, nil
	}
}

// unlessUnknown takes a list that the server does not know for an empty one: many serve only one of the two.
func unlessUnknown(err error) error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == jsonrpc.CodeMethodNotFound {
		return nil
	}
	return err
}

// mentioning narrows each page, so that a word also finds what lies beyond the limit of a list.
func mentioning(word string, page pager[resource]) pager[resource] {
	word = strings.ToLower(word)
	return func(ctx context.Context, cursor string) ([]*resource, string, error) {
		found, next, err := page(ctx, cursor)
		return slices.DeleteFunc(found, func(r *resource) bool {
			return !strings.Contains(strings.ToLower(r.URI+r.Template+" "+r.Name+" "+r.Description), word)
		}), next, err
	}
}

func listResources(ctx context.Context, session *mcp.ClientSession, _ mcp.Meta, args arguments) (*mcp.CallToolResult, error) {
	word := args.text("contains")
	resources, ofResources := collect(ctx, mentioning(word, resourcePages(session)))
	templates, ofTemplates := collect(ctx, mentioning(word, templatePages(session)))
	list := struct {
		Incomplete string      `json:"incomplete,omitempty"`
		Resources  []*resource `json:"resources"`
		Templates  []*resource `json:"templates"`
	}{Resources: append([]*resource{}, resources...), Templates: append([]*resource{}, templates...)}
	if err := cmp.Or(ofResources, ofTemplates); err != nil {
		if len(resources)+len(templates) == 0 {
			return nil, err
		}
		list.Incomplete = err.Error()
	}
	text, err := json.Marshal(list)
	return &mcp.CallToolResult{StructuredContent: map[string]any{wrapperKey: string(text)}}, err
}

func readResource(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta, args arguments) (*mcp.CallToolResult, error) {
	read, err := session.ReadResource(ctx, &mcp.ReadResourceParams{Meta: meta, URI: args.text("uri")})
	if err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{}
	for _, part := range read.Contents {
		var content mcp.Content = &mcp.EmbeddedResource{Resource: part}
		if text, isText := textOf(part); isText && len(read.Contents) == 1 {
			content = &mcp.TextContent{Text: text} // the caller knows its URI
		}
		result.Content = append(result.Content, content)
	}
	return result, nil
}

// textOf gives a resource's text, which servers also send as bytes.
func textOf(r *mcp.ResourceContents) (text string, isText bool) {
	if len(r.Blob) == 0 {
		return r.Text, true
	}
	return string(r.Blob), utf8.Valid(r.Blob) && bytes.IndexByte(r.Blob, 0) < 0
}
