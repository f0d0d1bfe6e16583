package cli

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// imageInput makes a history of a message with images, which a text could not carry.
func imageInput(message Message, graph *chains.Graph) (any, error) {
	if !graph.ShowsImages() {
		return nil, Usagef("the input is an image, and %s does not hand its input to a model as it is: "+
			"start the chain with a chat_completion task that has no prompt_template, or give it text", graph.Name())
	}
	return &engine.History{Messages: []*llm.Message{{Role: llm.User, Content: message.Text, Images: message.Images}}}, nil
}
