package text

import "unicode/utf16"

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
		end, lineEnd, units := len(s), 0, 0
		for i, r := range s {
			if units += utf16.RuneLen(r); units > size {
				if end = i; lineEnd > 0 {
					end = lineEnd
				}
				break
			}
			if r == '\n' && units >= size*9/10 {
				lineEnd = i + 1
			}
		}
		chunks, s = append(chunks, s[:end]), s[end:]
	}
	return chunks
}
