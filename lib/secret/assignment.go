package secret

import (
	"slices"
	"strings"
)

const (
	longestName  = 80
	longestValue = 8 << 10
)

// link is how a value is tied to its name.
type link int

const (
	assigned link = iota // name = value or name: value, which may be code
	setting              // NAME=value, --name value or ?name=value, where the value is never code
	nearby               // "the token is value", or set("name", "value")
)

// value is a part of the text that follows a name.
type value struct {
	start, end int
	link       link
	quoted     bool
}

// findNamedValues looks at what follows each name that may be a secret's.
func (f *finder) findNamedValues() {
	text := f.text
	for i := mentionAfter(text, 0); i >= 0; {
		name := span{nameChars.skipBack(text, i), nameChars.skip(text, i)}
		name.start = afterEscape(text, name.start)
		next := name.end
		if name.len() <= longestName {
			next = f.checkName(name)
		}
		i = mentionAfter(text, next)
	}
}

// checkName returns the offset up to which the text is dealt with.
func (f *finder) checkName(name span) int {
	start, how, linked := f.linkAfter(name)
	if !linked {
		return name.end
	}
	said := f.meaningInContext(name)
	if said == nothing {
		return name.end
	}
	v := f.valueAt(start, how)
	switch {
	case v.quoted:
	case said >= authorization && how != nearby:
		v.end = f.endOfHeader(name, v.start)
	case f.isInQuery(name):
		parameter, _, _ := strings.Cut(f.text[v.start:v.end], "&")
		v.end = v.start + len(parameter)
	}
	before := len(f.found)
	f.checkValue(said, v)
	if len(f.found) > before {
		return v.end
	}
	return name.end
}

func (f *finder) isInQuery(name span) bool {
	return at(f.text, name.start-1) == '?' || at(f.text, name.start-1) == '&'
}

func (f *finder) meaningInContext(name span) meaning {
	word := f.text[name.start:name.end]
	if f.isInQuery(name) && endsWithAny(word, "Signature", "signature") { // it is what makes a signed URL work
		return credential
	}
	if strings.EqualFold(word, "key") && at(f.text, name.start-1) == ' ' { // as in "API key"
		return meaningOf(f.text[letters.skipBack(f.text, name.start-1):name.end])
	}
	return meaningOf(word)
}

var nameClosers = setOf("\"'`\\]*")

// linkAfter returns where a name's value starts, if it may have one.
func (f *finder) linkAfter(name span) (start int, how link, linked bool) {
	text := f.text
	closed := nameClosers.skip(text, name.end)
	i := blanks.skip(text, closed)
	rest := text[i:]
	isFlag := strings.HasPrefix(text[name.start:], "--")
	switch {
	case startsWithAny(rest, "==", "::"):
		return 0, nearby, false
	case startsWithAny(rest, ":=", "=>"):
		return i + 2, assigned, true
	case strings.HasPrefix(rest, "="):
		isTight := i == name.end && !blanks[at(rest, 1)]
		isParameter := f.isInQuery(name) || at(text, name.start-1) == ';'
		if isTight && (isFlag || isParameter || !lowers.any(text[name.start:name.end])) {
			return i + 1, setting, true
		}
		return i + 1, assigned, true
	case strings.HasPrefix(rest, ":"):
		return afterType(text, i+1), assigned, true
	case strings.HasPrefix(rest, ">") && at(text, name.start-1) == '<':
		return i + 1, assigned, true
	case strings.HasPrefix(rest, "is "):
		return i + 3, nearby, true
	case startsWithAny(rest, `, "`, `, '`, `,"`, `("`, `('`):
		return i + 1, nearby, true
	case strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n"): // a list of names and values in YAML
		next := blanks.skip(text, i+strings.IndexByte(rest, '\n')+1)
		return next + len("value:"), assigned, strings.HasPrefix(text[next:], "value:")
	case isFlag && i > closed:
		return i, setting, true
	}
	return i, nearby, i > closed
}

// afterType passes the type in `name: string = value`.
func afterType(text string, i int) int {
	end := letters.skip(text, blanks.skip(text, i))
	if strings.HasPrefix(text[end:], " = ") {
		return end + len(" =")
	}
	return i
}

func (f *finder) valueAt(start int, how link) value {
	text := f.text[:min(len(f.text), start+longestValue)]
	start = blanks.skip(text, start)
	opened := start
	for at(text, opened) == '\\' { // JSON inside JSON
		opened++
	}
	if quotes[at(text, opened)] {
		end := closingQuote(text, opened+1, text[start:opened+1])
		return value{start: opened + 1, end: end, link: how, quoted: true}
	}
	word, _, _ := strings.Cut(text[start:wordEnds.next(text, start)], "</")
	return value{start: start, end: start + len(strings.TrimRight(word, ",;:.)}]")), link: how}
}

// closingQuote returns where a quoted value ends: at the same quote, or with its line.
func closingQuote(text string, i int, quote string) int {
	for ; i < len(text) && text[i] != '\n' && text[i] != '\r'; i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i
		}
		if text[i] == '\\' {
			i++
		}
	}
	return min(i, len(text))
}

// endOfHeader returns the end of the line, or of the quotes that the header stands in.
func (f *finder) endOfHeader(name span, start int) int {
	text := f.text[:min(len(f.text), start+longestValue)]
	quote := `\n`
	if quotes[at(text, name.start-1)] {
		quote = text[name.start-1 : name.start]
	}
	return closingQuote(text, start, quote)
}

func (f *finder) checkValue(said meaning, v value) {
	text := f.text[v.start:v.end]
	switch {
	case len(text) < shortest || said == nothing:
	case said == authorization:
		f.checkAuthorization(v)
	case said == cookie:
		name, content, isPair := strings.Cut(text, "=")
		if isPair && v.link != nearby && !isReference(content) && !strings.ContainsAny(name, " (") {
			f.hide(v.start, v.end)
		}
	case f.isSecret(said, v):
		f.hide(v.start, v.end)
	}
}

var schemes = []string{"bearer", "basic", "token", "bot", "apikey", "key", "negotiate", "ntlm"}

// checkAuthorization keeps the scheme, which tells the reader what was there.
func (f *finder) checkAuthorization(v value) {
	scheme, rest, hasScheme := strings.Cut(f.text[v.start:v.end], " ")
	if hasScheme && nameChars.all(scheme) && !isOpaque(scheme) || scheme == "AWS4-HMAC-SHA256" {
		v.start = v.end - len(strings.TrimLeft(rest, " "))
	}
	text := f.text[v.start:v.end]
	word := text[:wordEnds.next(text, 0)]
	if len(word) < shortest || isReference(word) || strings.ContainsAny(word, "([{") {
		return
	}
	isAllThereIs := word == text && slices.Contains(schemes, strings.ToLower(scheme)) && hasScheme
	isParameter := strings.Contains(strings.TrimRight(word, "="), "=") || strings.HasPrefix(text[len(word)-1:], `="`)
	switch {
	case v.link != nearby && isParameter:
		f.hide(v.start, v.end)
	case isAllThereIs, isOpaque(word), v.link != nearby && digits.any(word):
		f.hide(v.start, v.start+len(word))
	}
}
