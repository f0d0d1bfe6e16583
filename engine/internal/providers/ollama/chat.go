package ollama

import (
	"cmp"
	"context"
	"errors"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// errDone stops Ollama's client, which would read on for as long as the server holds the stream open.
var errDone = errors.New("the reply is whole")

func (*protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	chat, err := newRequest(req)
	if err != nil {
		return wire.Result{}, err
	}
	var result wire.Result
	var reason string
	stream := &tap{transport: at}
	err = clientThrough(at, stream).Chat(ctx, chat, func(part api.ChatResponse) error {
		sink.Chunk(part.Message.Thinking, part.Message.Content)
		made, err := callsIn(stream.nextLine(), part)
		if err != nil {
			return err
		}
		result.Calls = append(result.Calls, made...)
		if !part.Done {
			return nil
		}
		wire.Drain(stream.body)
		result.Usage = llm.Usage{Input: part.PromptEvalCount, Output: part.EvalCount}
		reason = cmp.Or(part.DoneReason, "stop") // old servers give none
		return errDone
	})
	if !errors.Is(err, errDone) {
		return wire.Result{}, stream.explain(err)
	}
	result.Stop, err = wire.Ending(reason)
	return result, err
}
