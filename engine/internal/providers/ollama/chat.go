package ollama

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ollama/ollama/auth"
	"github.com/ollama/ollama/envconfig"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/internal/quickjson"
	"github.com/catena/catena/engine/llm"
)

const (
	chatPath = "/api/chat"
	// maxLine bounds one line of a reply, which may hold a whole tool call.
	maxLine = 32 << 20
)

// A line is the part of [api.ChatResponse] that is used.
type line struct {
	Message    message `json:"message"`
	Done       bool    `json:"done"`
	DoneReason string  `json:"done_reason"`
	Input      int     `json:"prompt_eval_count"`
	Output     int     `json:"eval_count"`
	Error      string  `json:"error"`
}

// Chat does without Ollama's client, which sets 8 MB aside for every call.
func (p *protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	chat, err := p.newRequest(req)
	if err != nil {
		return wire.Result{}, err
	}
	body, err := req.Encode(chat)
	if err != nil {
		return wire.Result{}, err
	}
	to, header := at.URL.JoinPath(chatPath), http.Header{"Accept": {"application/x-ndjson"}}
	if envconfig.UseAuth() || to.Hostname() == "ollama.com" {
		if err := sign(ctx, to, header); err != nil {
			return wire.Result{}, err
		}
	}
	resp, err := at.Send(ctx, http.MethodPost, to, header, body)
	if err != nil {
		return wire.Result{}, err
	}
	defer resp.Body.Close()
	return readReply(resp.Body, sink)
}

// sign proves the user's Ollama key, as its client does for the other calls.
func sign(ctx context.Context, to *url.URL, header http.Header) error {
	now, query := strconv.FormatInt(time.Now().Unix(), 10), to.Query()
	query.Set("ts", now)
	to.RawQuery = query.Encode()
	token, err := auth.Sign(ctx, []byte(http.MethodPost+","+chatPath+"?ts="+now))
	header.Set("Authorization", token)
	return err
}

func readReply(body io.ReadCloser, sink wire.Sink) (result wire.Result, _ error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLine)
	for part := new(line); lines.Scan(); {
		data := bytes.TrimSpace(lines.Bytes())
		if len(data) == 0 {
			continue
		}
		if err := quickjson.Unmarshal(data, part); err != nil {
			if data[0] == '{' && !lines.Scan() {
				break // the stream ends in mid-line
			}
			return wire.Result{}, fmt.Errorf("the reply cannot be read: %w", err)
		}
		if part.Error != "" {
			return wire.Result{}, errors.New(part.Error)
		}
		sink.Chunk(part.Message.Thinking, part.Message.Content)
		for _, c := range part.Message.ToolCalls {
			arguments := string(c.Function.Arguments)
			if arguments == "" || arguments == "null" {
				arguments = "{}"
			}
			result.Calls = append(result.Calls, llm.ToolCall{ID: c.ID, Function: llm.Function{Name: c.Function.Name, Arguments: arguments}})
		}
		if part.Done {
			wire.Drain(body)
			result.Usage = llm.Usage{Input: part.Input, Output: part.Output}
			stop, err := wire.Ending(cmp.Or(part.DoneReason, "stop")) // old servers give none
			result.Stop = stop
			return result, err
		}
	}
	if err := lines.Err(); err != nil {
		return wire.Result{}, fmt.Errorf("%s: %w", wire.ErrCutOff.Reason, err)
	}
	return wire.Result{}, wire.ErrCutOff
}
