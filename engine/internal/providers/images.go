package providers

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/catena/catena/engine/internal/providers/scale"
	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/llm"
)

// needsImagesOf reports whether the request must fail without a message's images.
// Not so for a tool's: the model is told of them, and can go on.
func (j *job) needsImagesOf(m *llm.Message) bool {
	return j.req.NeedsImages && m.Role == llm.User && len(m.Images) > 0
}

func (j *job) needsImages() bool { return slices.ContainsFunc(j.req.Messages, j.needsImagesOf) }

func hasImages(m *llm.Message) bool { return len(m.Images) > 0 }

func imagesIn(history []*llm.Message) (images []llm.Image) {
	for _, m := range history {
		images = append(images, m.Images...)
	}
	return images
}

// fitImages returns the prompt's history with images that are within the target's limits.
func (j *job) fitImages(t target, p *prompt) ([]*llm.Message, error) {
	if !slices.ContainsFunc(p.history, hasImages) {
		return p.history, nil
	}
	limits := t.imageLimits()
	history, err := j.limitCount(t, slices.Clone(p.history), limits.count)
	if err != nil {
		return nil, err
	}
	bounds := limits.boundsFor(imagesIn(history), p.modestImages)
	for i, m := range history {
		if history[i], err = j.scaleImages(t, m, bounds); err != nil {
			return nil, err
		}
	}
	return history, nil
}

// limitCount leaves out the oldest images, in place, until there are no more than most.
func (j *job) limitCount(t target, history []*llm.Message, most int) ([]*llm.Message, error) {
	excess := len(imagesIn(history)) - most
	if most == 0 || excess <= 0 {
		return history, nil
	}
	for i, m := range history {
		if excess == 0 || !hasImages(m) || j.needsImagesOf(m) {
			continue
		}
		fewer, gone := *m, min(excess, len(m.Images))
		fewer.Images = m.Images[gone:]
		fewer.Content += fmt.Sprintf("\n[Left out, since this model takes only %d images: the first %d of this message's.]", most, gone)
		history[i], excess = &fewer, excess-gone
	}
	if excess > 0 {
		return nil, fmt.Errorf("the input has %d images, and %s takes at most %d: give it fewer at a time", most+excess, t, most)
	}
	j.noticeAbout(imagesIn(history)[0].Data, fmt.Sprintf("%s takes at most %d images, so it gets a note in place of the oldest.", t, most))
	return history, nil
}

func (j *job) scaleImages(t target, m *llm.Message, bounds scale.Bounds) (*llm.Message, error) {
	if !hasImages(m) {
		return m, nil
	}
	fitted := *m
	fitted.Images = nil
	for _, image := range m.Images {
		if bounds.Admit(image) {
			fitted.Images = append(fitted.Images, image)
			continue
		}
		smaller, err := j.router.pool.scaler.down(image, bounds)
		switch {
		case err == nil:
			fitted.Images = append(fitted.Images, smaller)
			j.noticeAbout(image.Data, fmt.Sprintf("An image is scaled down for %s, so fine detail may be lost.", t))
		case j.needsImagesOf(m):
			return nil, fmt.Errorf("the input has an image that is too large for %s, and %w: scale it down", t, err)
		default:
			fitted.Content += "\n[An image was left out, since it is too large for this model.]"
			j.noticeAbout(image.Data, fmt.Sprintf("An image is too large for %s, and %v. The model gets a note in its place.", t, err))
		}
	}
	return &fitted, nil
}

// noticeAbout tells the person something once for each subject.
func (j *job) noticeAbout(subject []byte, text string) {
	if j.router.pool.firstTime(fmt.Sprintf("%s %x", text, sha256.Sum256(subject))) {
		j.stream(llm.Delta{Notice: text})
	}
}

// scaledImageBytes is more than the images of one request take.
const scaledImageBytes = 48 << 20

// A scaler keeps the images that it made last, since each request of a conversation
// has them again. It makes one at a time, which bounds the memory of a batch.
type scaler struct {
	mu   sync.Mutex
	made recent.Cache[scaling, llm.Image]
}

type scaling struct {
	image  [sha256.Size]byte
	bounds scale.Bounds
}

func (s *scaler) down(image llm.Image, to scale.Bounds) (llm.Image, error) {
	key := scaling{sha256.Sum256(image.Data), to}
	s.mu.Lock()
	defer s.mu.Unlock()
	if made, found := s.made.Get(key); found {
		return made, nil
	}
	made, err := scale.Down(image, to)
	if err == nil {
		s.made.Put(key, made, len(made.Data))
	}
	return made, err
}
