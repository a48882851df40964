package transcript

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	_ "image/png" // Lets image.Decode read PNG.

	"golang.org/x/image/draw"
)

const (
	// maxSide is the longest side, in pixels, that every provider takes.
	maxSide = 8000
	// shrunkSide is about what providers scale an image to themselves.
	shrunkSide = 2000
	// maxPixels bounds the memory that decoding takes.
	maxPixels = 52_000_000
)

// Shrink makes a smaller JPEG of a JPEG or PNG that a provider would refuse, such as
// a photo from a phone. It returns any other image as it is. Decoding can take
// a few hundred megabytes, so it is not for what a stranger sent.
func Shrink(data []byte) []byte {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	side := max(size.Width, size.Height)
	pixels := int64(size.Width) * int64(size.Height)
	if size.ColorModel == color.RGBA64Model || size.ColorModel == color.NRGBA64Model {
		pixels *= 2 // Each takes the memory of two.
	}
	if err != nil || len(data) <= MaxImage && side <= maxSide || pixels > maxPixels {
		return data
	}
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return data
	}
	scale := min(float64(shrunkSide)/float64(side), 1)
	small := image.NewRGBA(image.Rect(0, 0, max(int(float64(size.Width)*scale), 1), max(int(float64(size.Height)*scale), 1)))
	// JPEG has no transparency.
	draw.Draw(small, small.Bounds(), image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(small, small.Bounds(), source, source.Bounds(), draw.Over, nil)
	var out bytes.Buffer
	if jpeg.Encode(&out, small, &jpeg.Options{Quality: 80}) != nil {
		return data
	}
	return out.Bytes()
}
