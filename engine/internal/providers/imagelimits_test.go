package providers

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func blankPNG(t *testing.T, width, height int) []byte {
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// sizesIn gives the size of each PNG in a request.
func sizesIn(body string) (sizes []image.Point) {
	for _, data := range regexp.MustCompile(`iVBORw0KGgo[\w+/=]*`).FindAllString(body, -1) {
		size, _ := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
		sizes = append(sizes, image.Pt(size.Width, size.Height))
	}
	return sizes
}

func TestClaudeGetsImagesWithinItsPixels(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.models[0].name, f.opts.DefaultModel = "claude-x", "claude-x"
	tall, wide := withImage(blankPNG(t, 144, 8570)), withImage(blankPNG(t, 2500, 10))
	o := f.ask(llm.Request{Messages: []*llm.Message{tall, wide}, NeedsImages: true})
	equal(t, "sizes", sizesIn(f.last().body), []image.Point{{134, 8000}, {2500, 10}})
	holds(t, strings.Join(o.notices, ""), "scaled down")

	f.ask(llm.Request{Messages: slices.Repeat([]*llm.Message{wide}, 20)})
	equal(t, "one of twenty", sizesIn(f.last().body)[0], image.Pt(2500, 10))
	f.ask(llm.Request{Messages: slices.Repeat([]*llm.Message{wide}, 21)})
	equal(t, "a crowd", sizesIn(f.last().body), slices.Repeat([]image.Point{{2000, 8}}, 21))

	damaged := withImage(tall.Images[0].Data[:60])
	failsWith(t, f.try(llm.Request{Messages: []*llm.Message{damaged}, NeedsImages: true}).err, "cannot be read")
	holds(t, strings.Join(f.ask(llm.Request{Messages: []*llm.Message{damaged}}).notices, ""), "a note in its place")
	holds(t, f.last().body, "An image was left out")
}

func TestTheOldestImagesGoWhenThereAreTooMany(t *testing.T) {
	f := newFake(t, "groq", says("ok"))
	f.opts.Backends[0].APIKey = func() (string, error) { return "key", nil }
	var messages []*llm.Message
	for width := range 7 {
		messages = append(messages, withImage(blankPNG(t, width+1, 1)))
	}
	holds(t, strings.Join(f.ask(llm.Request{Messages: messages}).notices, ""), "at most 5 images")
	equal(t, "sizes", sizesIn(f.last().body), []image.Point{{3, 1}, {4, 1}, {5, 1}, {6, 1}, {7, 1}})
	holds(t, f.last().body, "Left out")
	failsWith(t, f.try(llm.Request{Messages: messages, NeedsImages: true}).err, "has 7 images", "at most 5")
}

func TestAServerOfUnknownLimitsGetsASmallerImageBeforeNone(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.refusing(400, func(body string) bool { return sizesIn(body)[0].X > 2048 })
		req := llm.Request{Messages: []*llm.Message{withImage(blankPNG(t, 4000, 20))}, NeedsImages: true}
		holds(t, strings.Join(f.ask(req).notices, ""), "full size", unheardOf)
		equal(t, "sizes", sizesIn(f.last().body), []image.Point{{2000, 10}})
		asked := len(f.requests())
		f.ask(req)
		equal(t, "later requests", len(f.requests())-asked, 1)
	})
}

func TestImagesShareARequestsBytes(t *testing.T) {
	limits := imageLimits{bytes: 1000}
	small, large := llm.Image{Data: make([]byte, 100)}, llm.Image{Data: make([]byte, 800)}
	equal(t, "with room", limits.boundsFor([]llm.Image{small, large}, false).Bytes, 0)
	equal(t, "without", limits.boundsFor([]llm.Image{small, large, large}, false).Bytes, 250)
}
