package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAnyTextIsSafeAndFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) +
			rapid.StringOf(rapid.RuneFrom([]rune("a語\u202e\u009b\x1b\r\n "))).Draw(t, "text")
		width := rapid.IntRange(1, 40).Draw(t, "width")
		if safe := Safe(s); !utf8.ValidString(safe) || strings.ContainsFunc(safe, Live) {
			t.Fatalf("Safe gives %q", safe)
		}
		if line := Line(s, width); Width(line) > width || strings.ContainsAny(line, "\n\t") {
			t.Fatalf("Line gives %q", line)
		}
	})
}

func TestChunksLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("a語😀\n"))).Draw(t, "text")
		size := rapid.IntRange(2, 20).Draw(t, "size")
		chunks := Chunks(s, size)
		for _, chunk := range chunks {
			if Units(chunk) > size || !utf8.ValidString(chunk) {
				t.Fatalf("bad chunk %q", chunk)
			}
		}
		if strings.Join(chunks, "") != s {
			t.Fatalf("got %q", chunks)
		}
	})
}

func TestReadDecodesAndLimits(t *testing.T) {
	for _, saved := range []string{"hé", "\uFEFFhé", "\xff\xfeh\x00\xe9\x00"} {
		if got, err := Read(strings.NewReader(saved), 6); got != "hé" || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
	if _, err := Read(strings.NewReader("1234567"), 6); err == nil {
		t.Error("read past the limit")
	}
}
