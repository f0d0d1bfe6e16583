package llm

import "net/http"

// MaxImageBytes bounds an image that a person gives.
const MaxImageBytes = 20 << 20

// ImageOf gives data as an image if its bytes are those of a PNG, JPEG, GIF or
// WebP file, which every provider takes, and nil otherwise. A name or a
// declared type counts for nothing: a provider refuses an image that is not
// what it claims, and with it every later request of the conversation.
func ImageOf(data []byte) *Image {
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return &Image{MIMEType: kind, Data: data}
	}
	return nil
}
