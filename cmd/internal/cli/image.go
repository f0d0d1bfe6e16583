package cli

import (
	"io"
	"os"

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

// addImageFile goes by a file's bytes, whatever its name.
func (f *InputFlags) addImageFile(m *Message, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return Usagef("--image: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, llm.MaxImageBytes+1))
	if err != nil {
		return Usagef("--image: %w", err)
	}
	image := llm.ImageOf(data)
	if image == nil {
		return Usagef("--image: %s is not a PNG, JPEG, GIF or WebP image: convert it, or give a text with --input @FILE", path)
	}
	return f.addImage(m, *image, path)
}
