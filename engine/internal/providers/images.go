package providers

import (
	"fmt"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// neededImages are those without which the request must fail. A tool's are not: the model is told of them, and can go on.
func (j *job) neededImages() (images []llm.Image) {
	for _, message := range j.req.Messages {
		if j.req.NeedsImages && message.Role == llm.User {
			images = append(images, message.Images...)
		}
	}
	return images
}

// checkImages is the error for a request that needs an image which the model would not get.
func (j *job) checkImages(t target, model wire.Model) error {
	for _, image := range j.neededImages() {
		if !model.Vision {
			return &failure{t, wire.ErrNoVision}
		}
		if model.MaxImageBytes > 0 && len(image.Data) > model.MaxImageBytes {
			return fmt.Errorf("the input has an image of %d bytes, and %s takes at most %d: scale it down", len(image.Data), t, model.MaxImageBytes)
		}
	}
	return nil
}
