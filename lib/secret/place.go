package secret

import "strings"

// findPrivateKeys hides a PEM block whole, since its last line may be too short to look random.
func (f *finder) findPrivateKeys() {
	const begin, end, dashes = "-----BEGIN ", "-----END ", "-----"
	text := f.text
	for start := indexFrom(text, begin, 0); start >= 0; {
		next := start + len(begin)
		label, body, _ := strings.Cut(text[next:min(len(text), next+lookBehind*2)], dashes)
		if strings.Contains(label, "PRIVATE KEY") {
			closing := indexFrom(text, end, next)
			if closing < 0 { // a key that was cut short, or a program that looks for the first line
				if longestWord(body).len() >= shortestToken {
					f.hide(start, len(text))
				}
				return
			}
			next = closing + len(end)
			if last := indexFrom(text, dashes, next); last >= 0 {
				next = last + len(dashes)
			}
			f.hide(start, next)
		}
		start = indexFrom(text, begin, next)
	}
}

var hostEnds = setOf(" \t\r\n\"'`\\/")

// findURLPasswords hides the password in scheme://user:password@host, and a token that stands there alone.
func (f *finder) findURLPasswords() {
	text := f.text
	for i := indexFrom(text, "://", 0); i >= 0; i = indexFrom(text, "://", i+1) {
		start := i + len("://")
		length := strings.LastIndexByte(text[start:hostEnds.next(text, start)], '@')
		if length < 0 {
			continue
		}
		user, secret, _ := strings.Cut(text[start:start+length], ":")
		if len(user) >= shortestToken && isOpaque(user) {
			f.hide(start, start+len(user))
		}
		if !isReference(secret) {
			f.hide(start+len(user)+1, start+length)
		}
	}
}

// findCurlPasswords hides the password in curl -u user:password, which is a credential header by another name.
func (f *finder) findCurlPasswords() {
	text := f.text
	if !strings.Contains(text, "curl ") {
		return
	}
	for _, flag := range []string{" -u ", " --user "} {
		for i := indexFrom(text, flag, 0); i >= 0; i = indexFrom(text, flag, i+1) {
			login := f.valueAt(i+len(flag), setting)
			_, secret, _ := strings.Cut(text[login.start:login.end], ":")
			if !isReference(secret) && !digits.all(secret) { // docker's -u takes two numbers
				f.hide(login.end-len(secret), login.end)
			}
		}
	}
}
