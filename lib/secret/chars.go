package secret

import (
	"slices"
	"strings"
)

// charSet is a set of bytes.
type charSet [256]bool

const (
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"
	upperLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	decimal      = "0123456789"
	alphanumeric = lowerLetters + upperLetters + decimal
)

var (
	lowers     = setOf(lowerLetters)
	uppers     = setOf(upperLetters)
	letters    = setOf(lowerLetters + upperLetters)
	digits     = setOf(decimal)
	hexDigits  = setOf(decimal + "abcdefABCDEF")
	alnums     = setOf(alphanumeric)
	nameChars  = setOf(alphanumeric + "_-")
	tokenChars = setOf(alphanumeric + "_-+/") // both alphabets of base64
	blanks     = setOf(" \t")
	quotes     = setOf("\"'`")
	wordEnds   = setOf(" \t\r\n\"'`\\\x1b")
)

func setOf(members string) *charSet {
	set := new(charSet)
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// skip returns the first offset, from i on, that holds no member.
func (s *charSet) skip(text string, i int) int {
	for i < len(text) && s[text[i]] {
		i++
	}
	return i
}

// skipBack returns where the members that end at i start.
func (s *charSet) skipBack(text string, i int) int {
	for i > 0 && s[text[i-1]] {
		i--
	}
	return i
}

// next returns the first offset, from i on, that holds a member, or the end of text.
func (s *charSet) next(text string, i int) int {
	for i < len(text) && !s[text[i]] {
		i++
	}
	return i
}

func (s *charSet) all(text string) bool { return s.skip(text, 0) == len(text) }

func (s *charSet) any(text string) bool { return s.next(text, 0) < len(text) }

// at returns a byte of text, or 0 outside it.
func at(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func endsWithAny(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// indexFrom is strings.Index for the part of text from i on. The result is an offset in text.
func indexFrom(text, wanted string, i int) int {
	found := strings.Index(text[i:], wanted)
	if found < 0 {
		return -1
	}
	return i + found
}

// afterEscape passes the end of an escape, such as the n of \n or the 32m of a colour, that looks like a word's start.
func afterEscape(text string, start int) int {
	switch at(text, start-1) {
	case '\\':
		if strings.IndexByte("nrt", at(text, start)) >= 0 {
			return start + 1
		}
	case '[', ';':
		if end := digits.skip(text, start); end > start && at(text, end) == 'm' {
			return end + 1
		}
	}
	return start
}
