package transcript

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"net/http"
)

// MaxImage is the largest image in bytes. In base64 it is the 5 MiB that the
// strictest provider takes.
const MaxImage = 5 << 20 * 3 / 4

// Image returns the block for a PNG, JPEG, GIF or WebP file's content.
func Image(data []byte) (Block, error) {
	// Only JPEG and PNG can be measured here.
	size, _, _ := image.DecodeConfig(bytes.NewReader(data))
	switch kind := http.DetectContentType(data); {
	case !isImageType(kind):
		return Block{}, fmt.Errorf("it is %s, and a model takes only PNG, JPEG, GIF and WebP images", kind)
	case len(data) > MaxImage:
		return Block{}, fmt.Errorf("the image has %d KiB and the limit is %d: scale it down", len(data)>>10, MaxImage>>10)
	case max(size.Width, size.Height) > maxSide:
		// A provider would refuse every later request of the session too.
		return Block{}, fmt.Errorf("the image has %d by %d pixels and the limit for a side is %d: scale it down", size.Width, size.Height, maxSide)
	default:
		return Block{Type: ImageBlock, MimeType: kind, Data: base64.StdEncoding.EncodeToString(data)}, nil
	}
}

// Sendable reports whether an image block is within what Image allows. An imported one may not be.
func (b Block) Sendable() bool {
	return isImageType(b.MimeType) && b.Data != "" && len(b.Data) <= base64.StdEncoding.EncodedLen(MaxImage)
}

func isImageType(kind string) bool {
	return kind == "image/png" || kind == "image/jpeg" || kind == "image/gif" || kind == "image/webp"
}
