package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
)

// The SDK decodes a structured result and a tool's schema with every number as
// a float64, which changes long ids, and it has no option against that. So
// before it sees a message, each of those is wrapped as {"catena/json": TEXT},
// and [unwrap] decodes the text afterwards. This is done on the bytes because
// a wrapper around the SDK's connection would hide methods that the SDK needs.
//
// The SDK also fails a whole page of tools over one field of the wrong type. So what
// it gets as a tool's schema is that tool's whole entry, for [unwrapTool] to read.
const wrapperKey = "catena/json"

// unwrap gives the value of a field that may have been wrapped.
func unwrap(field any) (any, error) {
	wrapper, _ := field.(map[string]any)
	if text, wrapped := wrapper[wrapperKey].(string); wrapped {
		return chains.DecodeJSON([]byte(text))
	}
	return field, nil
}

// wrapFields gives a JSON-RPC message with its fields wrapped, and anything else as it is.
func wrapFields(message []byte) []byte {
	has := func(key string) bool { return bytes.Contains(message, []byte(key)) }
	if !has("structuredContent") && !has(`"tools"`) && !has(`"resources"`) && !has(`"resourceTemplates"`) {
		return message
	}
	return editMember(message, "result", func(result []byte) []byte {
		result = editMember(result, "structuredContent", wrap)
		result = editMember(result, "tools", wrapTools)
		result = editMember(result, "resources", trimResources)
		result = editMember(result, "resourceTemplates", trimResources)
		return editMember(result, "nextCursor", asCursor)
	})
}

func wrap(value []byte) []byte {
	wrapped, _ := plainjson.Marshal(map[string]string{wrapperKey: string(value)}) // strings always encode
	return wrapped
}

func wrapTools(list []byte) []byte {
	var listed []json.RawMessage
	if json.Unmarshal(list, &listed) != nil {
		return list
	}
	var entries []json.RawMessage
	for _, tool := range listed {
		entries = append(entries, slices.Concat([]byte(`{"inputSchema":`), wrap(tool), []byte("}")))
		if twin := headerTwin(tool); twin != nil {
			entries = append(entries, twin)
		}
	}
	edited, _ := plainjson.Marshal(entries) // they were just decoded
	return edited
}

// headerTwin gives a second, unwrapped entry for a tool that wants arguments repeated as HTTP
// headers, and else nil. The SDK sends those by the schema that it has seen under the tool's name.
func headerTwin(tool []byte) []byte {
	var twin struct {
		Name        string         `json:"name"`
		InputSchema map[string]any `json:"inputSchema"`
	}
	if !bytes.Contains(tool, []byte(`"x-mcp-header"`)) || json.Unmarshal(tool, &twin) != nil || twin.Name == "" {
		return nil
	}
	entry, _ := plainjson.Marshal(twin) // it was just decoded
	return entry
}

// isHeaderTwin relies on a wrapped entry's having no name.
func isHeaderTwin(tool *mcp.Tool) bool { return tool.Name != "" }

// trimResources leaves each entry the texts that Catena uses, so that no other field can fail the page.
func trimResources(list []byte) []byte {
	var listed []map[string]any
	if json.Unmarshal(list, &listed) != nil {
		return list
	}
	for _, entry := range listed {
		maps.DeleteFunc(entry, func(key string, value any) bool {
			_, isText := value.(string)
			return !isText || !slices.Contains([]string{"uri", "uriTemplate", "name", "description", "mimeType"}, key)
		})
	}
	edited, _ := plainjson.Marshal(listed) // they were just decoded
	return edited
}

// asCursor mends a cursor that is no text: a number stands for its digits, and anything else for the end.
func asCursor(value []byte) []byte {
	var number json.Number
	switch {
	case value[0] == '"':
		return value
	case json.Unmarshal(value, &number) == nil:
		return []byte(`"` + number + `"`)
	}
	return []byte("null")
}

func editMember(object []byte, name string, edit func([]byte) []byte) []byte {
	var members map[string]json.RawMessage
	if json.Unmarshal(object, &members) != nil || members[name] == nil {
		return object
	}
	members[name] = edit(members[name])
	edited, _ := plainjson.Marshal(members) // they were just decoded
	return edited
}

// A framing reads the next message of a stream, and gives it back with its fields wrapped.
type framing func(*bufio.Reader) ([]byte, error)

func wholeBody(r *bufio.Reader) ([]byte, error) {
	body, err := io.ReadAll(r)
	if err == nil {
		return wrapFields(body), io.EOF
	}
	return body, err
}

func nextLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return line, err
	}
	return append(wrapFields(line[:len(line)-1]), '\n'), nil
}

// nextEvent reads a server-sent event, whose data may be spread over several lines.
func nextEvent(r *bufio.Reader) (event []byte, err error) {
	var data, others, line []byte
	for err == nil && len(event) <= maxMessageBytes {
		line, err = r.ReadBytes('\n')
		event = append(event, line...)
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
		if part, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, part...)
		} else {
			others = append(others, line...)
		}
	}
	if wrapped := wrapFields(data); !bytes.Equal(wrapped, data) {
		event = slices.Concat(others, []byte("data: "), wrapped, []byte("\n\n"))
	}
	return event, err
}

// keepingDigits wraps the fields of each message in a stream.
func keepingDigits(stream io.ReadCloser, next framing) io.ReadCloser {
	return &framed{Closer: stream, source: bufio.NewReader(stream), next: next}
}

type framed struct {
	io.Closer
	source *bufio.Reader
	next   framing
	unread []byte
	err    error
}

func (f *framed) Read(buffer []byte) (int, error) {
	for len(f.unread) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.unread, f.err = f.next(f.source)
	}
	n := copy(buffer, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
