package text

import (
	"cmp"
	"unicode/utf16"
)

// Units returns the length of s as JavaScript counts it.
func Units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Chunks cuts s into pieces of at most size Units, at a line break if the last tenth of a piece has one.
func Chunks(s string, size int) []string {
	var chunks []string
	for s != "" {
		end := firstChunkEnd(s, size)
		chunks = append(chunks, s[:end])
		s = s[end:]
	}
	return chunks
}

func firstChunkEnd(s string, size int) int {
	lineEnd, units := 0, 0
	for i, r := range s {
		units += utf16.RuneLen(r)
		if units > size {
			return cmp.Or(lineEnd, i)
		}
		if r == '\n' && units >= size*9/10 {
			lineEnd = i + 1
		}
	}
	return len(s)
}
