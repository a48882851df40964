package transcript

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"
)

func TestAnImageThatProvidersRefuseIsShrunk(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 4000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for want, picture := range map[image.Point]image.Image{
		{2000, 500}: noise,
		{1, 2000}:   image.NewGray(image.Rect(0, 0, 2, 9000)),
		{3000, 30}:  image.NewGray(image.Rect(0, 0, 3000, 30)),
	} {
		var file bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		data := Shrink(file.Bytes())
		size, _, _ := image.DecodeConfig(bytes.NewReader(data))
		if _, err := Image(data); err != nil || image.Pt(size.Width, size.Height) != want {
			t.Errorf("got %dx%d, %v; want %v", size.Width, size.Height, err, want)
		}
	}
}

func TestASmallFileWithALongSideIsNoImageForAModel(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, maxSide+1))); err != nil {
		t.Fatal(err)
	}
	if _, err := Image(file.Bytes()); err == nil {
		t.Error("it was taken")
	}
}
