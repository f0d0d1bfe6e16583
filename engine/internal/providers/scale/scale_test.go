package scale

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func encoded(t *testing.T, picture image.Image) llm.Image {
	var out bytes.Buffer
	if err := png.Encode(&out, picture); err != nil {
		t.Fatal(err)
	}
	return llm.Image{MIMEType: "image/png", Data: out.Bytes()}
}

func TestDownKeepsThePictureWithinEachBound(t *testing.T) {
	// The left half is dark noise, and the right half is transparent.
	source := image.NewNRGBA(image.Rect(0, 0, 400, 200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(source.Pix)
	for i := range source.Pix {
		if source.Pix[i] /= 2; i%4 == 3 {
			source.Pix[i] = 255
		}
	}
	draw.Draw(source, image.Rect(200, 0, 400, 200), image.Transparent, image.Point{}, draw.Src)
	for bounds, kind := range map[Bounds]string{{Side: 100}: "png", {Pixels: 5000}: "png", {Bytes: 3000}: "jpeg"} {
		original := encoded(t, source)
		got, err := Down(original, bounds)
		if err != nil || bounds.Admit(original) || !bounds.Admit(got) {
			t.Fatalf("%+v: %d bytes, %v", bounds, len(got.Data), err)
		}
		picture, format, err := image.Decode(bytes.NewReader(got.Data))
		if err != nil || format != kind || got.MIMEType != "image/"+kind {
			t.Fatalf("%+v: a %s called %s, %v", bounds, format, got.MIMEType, err)
		}
		size := picture.Bounds().Size()
		if kind == "png" && size != image.Pt(100, 50) || size.X/size.Y != 2 {
			t.Errorf("%+v: the size is %v", bounds, size)
		}
		left, _, _, _ := picture.At(size.X/4, size.Y/2).RGBA()
		right, _, _, alpha := picture.At(size.X*3/4, size.Y/2).RGBA()
		if left < 0x1000 || left > 0x8000 || alpha > 0 && right < 0xf000 {
			t.Errorf("%+v: the halves are %x and %x", bounds, left, right)
		}
	}
}

func TestAVastImageIsNotDecoded(t *testing.T) {
	vast := encoded(t, image.NewGray(image.Rect(0, 0, 1, 1)))
	binary.BigEndian.PutUint32(vast.Data[16:], 20000)
	binary.BigEndian.PutUint32(vast.Data[20:], 20000)
	binary.BigEndian.PutUint32(vast.Data[29:], crc32.ChecksumIEEE(vast.Data[12:29]))
	if _, err := Down(vast, Bounds{Side: 8000}); err == nil || !strings.Contains(err.Error(), "20000×20000") {
		t.Errorf("got %v", err)
	}
}
