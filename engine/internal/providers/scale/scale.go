// Package scale makes an image small enough for a server.
package scale

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"math"

	"github.com/disintegration/imaging"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/catena/catena/engine/llm"
)

// maxPixels bounds the memory that decoding takes: a small file can hold a vast image.
const maxPixels = 128_000_000

// Bounds are the most that an image may have. Zero sets no limit.
type Bounds struct {
	Side   int // pixels of its longer side
	Pixels int
	Bytes  int
}

// Admit reports whether an image is within the bounds, as far as its header tells.
func (b Bounds) Admit(picture llm.Image) bool {
	if !b.admitBytes(picture.Data) {
		return false
	}
	if b.Side == 0 && b.Pixels == 0 {
		return true
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(picture.Data))
	return err != nil || b.factor(size) == 1
}

func (b Bounds) admitBytes(data []byte) bool { return b.Bytes == 0 || len(data) <= b.Bytes }

// factor is what the sides must be multiplied by, at most 1.
func (b Bounds) factor(size image.Config) float64 {
	factor := 1.0
	if b.Side > 0 {
		factor = min(factor, float64(b.Side)/float64(max(size.Width, size.Height)))
	}
	if b.Pixels > 0 {
		factor = min(factor, math.Sqrt(float64(b.Pixels)/(float64(size.Width)*float64(size.Height))))
	}
	return factor
}

// Down returns an image within the bounds, in the same proportions. Of an animation it keeps the first frame.
func Down(picture llm.Image, to Bounds) (llm.Image, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(picture.Data))
	if err != nil {
		return llm.Image{}, fmt.Errorf("it cannot be read: %w", err)
	}
	if size.Height > 0 && size.Width > maxPixels/size.Height {
		return llm.Image{}, fmt.Errorf("its %d×%d pixels are too many to scale", size.Width, size.Height)
	}
	// The result has no EXIF data to say how the camera was held, so its pixels are turned.
	source, err := imaging.Decode(bytes.NewReader(picture.Data), imaging.AutoOrientation(format == "jpeg"))
	if err != nil {
		return llm.Image{}, fmt.Errorf("it cannot be read: %w", err)
	}
	scaled := resize(source, to.factor(size))
	// PNG keeps the text of a screenshot sharp, so JPEG is for what is one already, or does not fit otherwise.
	if format != "jpeg" {
		var out bytes.Buffer
		if err := png.Encode(&out, scaled); err != nil || to.admitBytes(out.Bytes()) {
			return llm.Image{MIMEType: "image/png", Data: out.Bytes()}, err
		}
	}
	return toJPEG(onWhite(scaled), to)
}

func toJPEG(source image.Image, to Bounds) (llm.Image, error) {
	for source.Bounds().Dx()*source.Bounds().Dy() > 1 {
		var out bytes.Buffer
		if err := jpeg.Encode(&out, source, &jpeg.Options{Quality: 85}); err != nil || to.admitBytes(out.Bytes()) {
			return llm.Image{MIMEType: "image/jpeg", Data: out.Bytes()}, err
		}
		source = resize(source, 0.9*math.Sqrt(float64(to.Bytes)/float64(out.Len())))
	}
	return llm.Image{}, errors.New("it cannot be made small enough")
}

func resize(source image.Image, factor float64) image.Image {
	if factor == 1 {
		return source
	}
	from := source.Bounds()
	const rounding = 1e-6 // so that the longer side is not a pixel short of its bound
	width, height := max(int(float64(from.Dx())*factor+rounding), 1), max(int(float64(from.Dy())*factor+rounding), 1)
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	x, y := float64(width)/float64(from.Dx()), float64(height)/float64(from.Dy())
	// Scale would be quicker, but takes 32 bytes for each pixel.
	draw.BiLinear.Transform(scaled, [6]float64{x, 0, -x * float64(from.Min.X), 0, y, -y * float64(from.Min.Y)}, source, from, draw.Src, nil)
	return scaled
}

// onWhite fills what is transparent, which JPEG would make black.
func onWhite(source image.Image) image.Image {
	filled := image.NewRGBA(source.Bounds())
	draw.Draw(filled, filled.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(filled, filled.Rect, source, filled.Rect.Min, draw.Over)
	return filled
}
