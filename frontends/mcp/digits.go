package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK decodes a filled form with every number as a float64, which changes
// long ids. So before it sees one, the form's JSON is copied as a string into
// the _meta beside it, under writtenKey.
const writtenKey = "catena/content"

// maxFormBytes is the longest message that is searched for forms, which people fill in.
const maxFormBytes = 1 << 20

// contentOf gives the fields of a filled form, as the client wrote them.
func contentOf(reply *sdk.ElicitResult) map[string]json.RawMessage {
	content := map[string]json.RawMessage{}
	for name, value := range reply.Content { // with the defaults that the SDK has added
		content[name], _ = json.Marshal(value) // it was decoded from JSON
	}
	if written, ok := reply.Meta[writtenKey].(string); ok {
		for name, value := range membersOf([]byte(written)) {
			content[name] = value
		}
	}
	return content
}

// membersOf gives nil for what is no object.
func membersOf(data []byte) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(data, &members)
	return members
}

func encodeMembers(members map[string]json.RawMessage) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(members) // they were just decoded
	return data.Bytes()
}

// copyForms finds a form in the response to a request of ours, or in a call that answers a round.
func copyForms(line []byte) []byte {
	if !bytes.Contains(line, []byte(`"content"`)) {
		return line
	}
	message := membersOf(line)
	params := membersOf(message["params"])
	switch replies := membersOf(params["inputResponses"]); {
	case replies != nil:
		for id, reply := range replies {
			replies[id] = copyForm(reply)
		}
		params["inputResponses"] = encodeMembers(replies)
		message["params"] = encodeMembers(params)
	case message["result"] != nil:
		message["result"] = copyForm(message["result"])
	default:
		return line
	}
	return encodeMembers(message)
}

func copyForm(data json.RawMessage) json.RawMessage {
	reply := membersOf(data)
	if reply["content"] == nil {
		return data
	}
	reply["_meta"], _ = json.Marshal(map[string]string{writtenKey: string(reply["content"])}) // strings always encode
	return encodeMembers(reply)
}

// keepingDigits applies a [pruner] and [copyForms] to each line that a client sends.
func keepingDigits(in io.ReadCloser) io.ReadCloser {
	return &clientLines{Closer: in, source: bufio.NewReaderSize(in, maxFormBytes)}
}

type clientLines struct {
	io.Closer
	source *bufio.Reader
	pruner pruner
	unread []byte
	// midLine is set within a line that is longer than the buffer.
	midLine bool
}

func (c *clientLines) Read(buffer []byte) (int, error) {
	for len(c.unread) == 0 {
		part, err := c.source.ReadSlice('\n')
		if len(part) == 0 {
			return 0, err
		}
		part = c.pruner.prune(part)
		if err == nil && !c.midLine {
			part = copyForms(part)
		}
		c.unread, c.midLine = part, errors.Is(err, bufio.ErrBufferFull)
	}
	n := copy(buffer, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
