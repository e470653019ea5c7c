package secret

import (
	"slices"
	"strings"
)

var (
	// nonValues are types and keywords, and what programs print in a secret's place.
	nonValues = []string{
		"string", "number", "boolean", "bool", "bytes", "text", "object", "unknown", "optional", "required", "true",
		"false", "null", "none", "undefined", "await", "yield", "uint8array", "uint32", "uint64", "int32", "int64",
		"redacted", "hidden", "include", "inherit", "write", "read",
	}
	codeChars     = setOf(alphanumeric + "_.?")
	constantChars = setOf(upperLetters + "_")
)

// isSecret decides on a value whose name says that it may be one.
func (f *finder) isSecret(said meaning, v value) bool {
	text := f.text[v.start:v.end]
	switch {
	case isReference(text) || slices.Contains(nonValues, strings.ToLower(text)):
		return false
	case said == perhaps:
		return isOpaque(text) && !isUUID(text)
	case isOpaque(text):
		return true
	case v.link == nearby:
		return said == password && isTypedPassword(text)
	case said == credential && (len(text) < 6 || digits.all(text) && len(text) < 12 || blanks.any(text)):
		return false
	case said == credential && v.link != setting && isLabel(text):
		return false
	case v.quoted:
		return !blanks[text[0]] // that quote closed a string, as in "password: " + value + "."
	case v.link == setting:
		return !isExpression(text)
	}
	return f.isBareLiteral(said, v)
}

// isBareLiteral tells the value in a configuration file from a variable or a type in code.
func (f *finder) isBareLiteral(said meaning, v value) bool {
	text := f.text[v.start:v.end]
	if isExpression(text) || !alnums[text[0]] {
		return false
	}
	if !codeChars.all(text) {
		return said == password || digits.any(text) || nameChars.all(text)
	}
	rest := f.text[v.end:]
	if strings.Contains(text, ".") || startsWithAny(rest, ",", ";", ")") {
		return false
	}
	if digits.any(text) {
		return said == password || len(text) >= 8
	}
	endsLine := rest == "" || startsWithAny(rest, "\n", "\r", `\n`, "</")
	return said == password && endsLine && lowers.all(text) && wordMeaning(text) == nothing
}

// isReference reports whether text only says where a secret is, or stands in for one.
func isReference(text string) bool {
	if text == "" || startsWithAny(text, "${", "$(", "{", "<", "%(", "%s", "#{", "***", "...", "…", "--", Mark[:5]) {
		return true
	}
	if text[0] == '$' {
		return constantChars[at(text, 1)] && !lowers.any(text) || codeChars.all(text[1:]) && !digits.any(text)
	}
	isVariable := constantChars.all(text) && strings.Contains(text, "_")
	isPath := startsWithAny(text, "/", "./", "../", "~/") && randomness(text) < convincing
	return isVariable || isPath || startsWithAny(text, "http://", "https://")
}

// isExpression reports whether text starts as a call, an index, a generic type or a well-known look-up does.
func isExpression(text string) bool {
	end := codeChars.skip(text, 0)
	return strings.IndexByte("([{<", at(text, end)) >= 0 || strings.Contains(text, "::") ||
		strings.Contains(text, "->") || startsWithAny(text, "process.env", "os.", "self.", "this.")
}

var opaqueChars = setOf(alphanumeric + "_-+/=.~%:|")

// isOpaque reports whether a machine made text. With a name to go by, less evidence is needed, and hex counts.
func isOpaque(text string) bool {
	if len(text) < 10 || !opaqueChars.all(text) {
		return false
	}
	longest := longestWord(text)
	word := text[longest.start:longest.end]
	if len(word) >= 12 && hexDigits.all(word) && letters.any(word) && digits.any(word) {
		return true
	}
	enough := convincing * 3 / 4
	if digits.any(word) {
		enough = convincing / 2
	}
	return isUUID(text) || len(word) >= 10 && randomness(text) >= enough
}

// isTypedPassword reports whether a word in a sentence is more than a word.
func isTypedPassword(text string) bool {
	return len(text) >= 7 && alnums[text[0]] && digits.any(text) && letters.any(text) &&
		!strings.ContainsAny(text, " .") && !isExpression(text)
}

// isLabel reports whether text is a colour or itself a name, as in GRANT_TOKEN = "refresh_token".
func isLabel(text string) bool {
	return text[0] == '#' || !digits.any(text) && meaningOf(text) != nothing
}
