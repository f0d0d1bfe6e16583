package scale

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestAScaledPhotoStandsAsItsCameraMeant(t *testing.T) {
	source := image.NewGray(image.Rect(0, 0, 400, 200))
	draw.Draw(source, image.Rect(0, 0, 200, 100), image.White, image.Point{}, draw.Src)
	var stored bytes.Buffer
	if err := jpeg.Encode(&stored, source, nil); err != nil {
		t.Fatal(err)
	}
	wide, tall := image.Pt(100, 50), image.Pt(50, 100)
	for orientation, want := range map[byte]struct{ size, white image.Point }{
		1: {wide, image.Pt(25, 12)}, 3: {wide, image.Pt(75, 37)}, 6: {tall, image.Pt(37, 25)}, 8: {tall, image.Pt(12, 75)},
	} {
		exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00")
		exif = append(exif, orientation, 0, 0, 0, 0, 0, 0)
		got, err := Down(llm.Image{MIMEType: "image/jpeg", Data: slices.Insert(slices.Clone(stored.Bytes()), 2, exif...)}, Bounds{Side: 100})
		if err != nil {
			t.Fatal(err)
		}
		picture, err := jpeg.Decode(bytes.NewReader(got.Data))
		if err != nil {
			t.Fatal(err)
		}
		if light, _, _, _ := picture.At(want.white.X, want.white.Y).RGBA(); picture.Bounds().Size() != want.size || light < 0xf000 {
			t.Errorf("orientation %d: the size is %v, and the white corner has %x", orientation, picture.Bounds().Size(), light)
		}
	}
}
