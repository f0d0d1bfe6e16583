package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// maxFrameBytes admits a prompt with about 45 MiB of images.
	maxFrameBytes = 64 << 20
	// sdkFrameBytes is the longest line that the SDK reads without closing the connection.
	sdkFrameBytes = 10<<20 - 2
	// envelopeBytes is how far into a refused frame its id is looked for.
	envelopeBytes = 4 << 10
)

// A message is a JSON-RPC frame, without a response's result. The SDK keeps its own type private.
type message struct {
	Version string            `json:"jsonrpc"`
	ID      *json.RawMessage  `json:"id,omitempty"`
	Method  string            `json:"method,omitempty"`
	Params  json.RawMessage   `json:"params,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

// An inbox is the reader from which the SDK takes the editor's frames. It
// answers those that the SDK would drop or choke on. It also hands over calls
// one at a time, where the SDK would let them race, so that a cancel finds the
// prompt sent before it and the first of two prompts is the one that runs.
type inbox struct {
	r      *bufio.Reader
	out    *outbox
	log    *frameLog
	hangUp func(error)

	// The handler of the call that was last handed over reads these, and then calls proceed.
	notification bool
	oversized    json.RawMessage // its params, if they are too long for the SDK to read

	waiting bool
	resume  chan struct{}
	closed  chan struct{}
	unread  []byte
}

func newInbox(r io.Reader, out *outbox, log *frameLog, hangUp func(error)) *inbox {
	return &inbox{
		r: bufio.NewReaderSize(r, 32<<10), out: out, log: log, hangUp: hangUp,
		waiting: true, resume: make(chan struct{}, 1), closed: make(chan struct{}),
	}
}

// proceed lets the next frame in. The first one waits for it too.
func (in *inbox) proceed() { in.resume <- struct{}{} }

func (in *inbox) close() { close(in.closed) }

func (in *inbox) Read(p []byte) (int, error) {
	for len(in.unread) == 0 {
		if in.waiting {
			<-in.resume
			in.waiting, in.oversized = false, nil
		}
		line, err := in.readLine()
		if len(line) == 0 && err != nil {
			in.hangUp(err)
			<-in.closed // until then, the SDK has responses to write
			return 0, io.EOF
		}
		in.unread = in.filter(line)
	}
	n := copy(p, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}

// readLine keeps little more than maxFrameBytes of a line, and skips the rest.
func (in *inbox) readLine() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := in.r.ReadSlice('\n')
		if size <= maxFrameBytes {
			pieces, size = append(pieces, bytes.Clone(piece)), size+len(piece)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(pieces, nil), err
		}
	}
}

// filter returns what the SDK is to read in place of line, if anything.
func (in *inbox) filter(line []byte) []byte {
	if len(line) > maxFrameBytes {
		in.log.recordSkipped(fromEditor, "too long")
		return in.refuse(line, errTooLong(maxFrameBytes))
	}
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return nil
	}
	in.log.record(fromEditor, line)
	var msg message
	err := json.Unmarshal(line, &msg)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return in.refuse(line, rpcError(codeParse, "Parse error: %v", err))
	}
	switch {
	case err != nil, msg.Method == "" && msg.ID == nil && msg.Error == nil:
		return in.refuse(line, rpcError(codeInvalidRequest, "Invalid request: each line must be one JSON-RPC object."))
	case msg.Method != "" && (msg.ID != nil || msg.Method != sdk.ProtocolMethodCancelRequest):
		return in.handOver(line, msg)
	case len(line) > sdkFrameBytes:
		return in.refuse(line, errTooLong(sdkFrameBytes+2))
	}
	return append(line, '\n')
}

// handOver passes on a call, and keeps back the next frame until its handler calls proceed.
func (in *inbox) handOver(line []byte, call message) []byte {
	in.notification = call.ID == nil
	if len(line) <= sdkFrameBytes {
		in.waiting = true
		return append(line, '\n')
	}
	bare := frameOf(message{ID: call.ID, Method: call.Method})
	if len(bare) > envelopeBytes {
		return in.refuse(line, rpcError(codeInvalidRequest, "Invalid request: its id or method is too long."))
	}
	in.oversized, in.waiting = call.Params, true
	return bare
}

func errTooLong(limit int) *sdk.RequestError {
	return rpcError(codeInvalidRequest, "The message is larger than the limit of %d MiB. Send a smaller image or file.", limit>>20)
}

// refuse answers a frame with an error. If the frame is itself a response, the
// error goes to our own request instead, which would otherwise wait forever.
func (in *inbox) refuse(line []byte, reason *sdk.RequestError) []byte {
	id, isResponse := envelope(line[:min(len(line), envelopeBytes)])
	failure := frameOf(message{ID: &id, Error: reason})
	if isResponse {
		return failure
	}
	_, _ = in.out.Write(failure) // it never fails
	return nil
}

// envelope reads what it can from the start of a broken or cut frame.
func envelope(start []byte) (id json.RawMessage, isResponse bool) {
	id = json.RawMessage("null")
	members := json.NewDecoder(bytes.NewReader(start))
	if opening, _ := members.Token(); opening != json.Delim('{') {
		return id, false
	}
	for {
		key, err := members.Token()
		isResponse = isResponse || key == "result" || key == "error"
		var value json.RawMessage
		if err != nil || members.Decode(&value) != nil {
			return id, isResponse
		}
		if key == "id" {
			id = value
		}
	}
}

func frameOf(msg message) []byte {
	msg.Version = "2.0"
	frame, _ := json.Marshal(msg) // its raw parts were decoded from JSON
	return append(frame, '\n')
}
