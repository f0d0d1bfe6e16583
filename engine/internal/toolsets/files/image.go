package files

import (
	"bytes"
	"fmt"
	"io"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// holdsImage judges the file on disk by its first bytes, since an editor serves only text.
// Why a file cannot be read is left for the read of its text to say.
func (r *request) holdsImage() bool {
	file, _, err := openRegular(r.path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, 4<<10)
	n, _ := io.ReadFull(file, start)
	// A text may begin with "GIF89a", but has no NUL.
	return llm.ImageOf(start[:n]) != nil && bytes.IndexByte(start[:n], 0) >= 0
}

func (r *request) readImage() (tools.Result, error) {
	info, err := r.stat()
	if err != nil {
		return tools.Result{}, err
	}
	if info.Size() > llm.MaxImageBytes {
		return tools.Result{}, fmt.Errorf("%s is an image of more than %d MiB; read a smaller copy of it", r.name, llm.MaxImageBytes>>20)
	}
	file, err := readDisk(r.path)
	if err != nil {
		return tools.Result{}, toolkit.PathError(r.name, err)
	}
	image := llm.ImageOf([]byte(file.raw))
	if image == nil {
		return tools.Result{}, fmt.Errorf("%s changed while it was read; read it again", r.name)
	}
	return tools.Result{
		Text:   fmt.Sprintf("%s is an image (%s, %d bytes).", r.name, image.MIMEType, len(image.Data)),
		Images: []llm.Image{*image},
	}, nil
}
