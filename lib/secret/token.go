package secret

import (
	"slices"
	"strings"
)

const (
	shortestToken = 20
	shortestHex   = 32 // 128 bits
	lookBehind    = 200
)

var (
	// keyPrefixes start keys that may be too short or too regular to pass for random, or that stand in a path.
	keyPrefixes = []string{
		"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
		"glpat-", "xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "AKIA", "ASIA", "AIza",
		"hf_", "npm_", "dapi", "dckr_pat_", "GOCSPX-", "sq0atp-", "sq0csp-", "whsec_",
	}
	// publicPrefixes start the ids of the model's API, the hashes of lock files, and images and PDFs in base64.
	publicPrefixes = []string{
		"toolu_", "srvtoolu_", "mcptoolu_", "msg_", "msgbatch_", "req_", "call_", "file_", "container_", "session_",
		"chatcmpl-", "sha1-", "sha256-", "sha384-", "sha512-", "iVBORw0KGg", "/9j/", "R0lGOD", "UklGR", "JVBERi",
	}
	// publicWords end the names of hashes, ids and signatures.
	publicWords = []string{
		"id", "ids", "uuid", "hash", "sha", "md", "h", "integrity", "checksum", "digest", "etag", "fingerprint",
		"signature", "base", "commit", "rev",
	}
	// hashLabels are what people put before a hash. They are not a vendor's prefix.
	hashLabels = []string{
		"build", "cache", "tmp", "temp", "test", "agent", "task", "job", "run", "user", "trace", "span", "blob", "tree",
		"main", "master", "dev", "git", "image", "layer", "chunk", "index", "data", "node", "release", "v",
	}
	joiners = setOf(" \t:=,\"'\\")
)

// findTokens looks at each long run of the characters that tokens are made of.
func (f *finder) findTokens() {
	text := f.text
	// A run that is long enough cannot lie between two probes, so most bytes are never read.
	for probe := shortestToken - 1; probe < len(text); probe += shortestToken {
		if !tokenChars[text[probe]] {
			continue
		}
		run := span{tokenChars.skipBack(text, probe), tokenChars.skip(text, probe)}
		if run.len() >= shortestToken {
			run.start = afterEscape(text, run.start)
			run.end = f.checkRun(run)
		}
		probe = run.end
	}
}

// checkRun returns the offset up to which the text is dealt with.
func (f *finder) checkRun(run span) int {
	token := f.text[run.start:run.end]
	if startsWithAny(token, publicPrefixes...) {
		return run.end
	}
	if f.isPath(run) {
		f.checkPath(run)
		return run.end
	}
	if !hasKeyPrefix(token) && (!looksGenerated(token) || f.isCalledPublic(run) || f.isFileName(run)) {
		return run.end
	}
	whole := f.withOtherParts(run)
	f.hide(whole.start, whole.end)
	return whole.end
}

func hasKeyPrefix(token string) bool {
	if len(token) < shortestToken || !startsWithAny(token, keyPrefixes...) {
		return false
	}
	return alnums.all(token) || longestWord(token).len() >= 24 || randomness(token) >= convincing/2
}

func looksGenerated(token string) bool {
	word := longestWord(token)
	if word.len() >= shortestHex && hexDigits.all(token[word.start:word.end]) && isVendorPrefix(token[:word.start]) {
		return true
	}
	if isUUID(token[max(0, len(token)-36):]) {
		return false
	}
	return word.len() >= 8 && !isSortableID(token[word.start:word.end]) && randomness(token) >= convincing
}

// isSortableID knows ULIDs and the ids of Anthropic's API, which start with a time or a version.
func isSortableID(word string) bool {
	return strings.HasPrefix(word, "01") && (len(word) == 24 || len(word) == 26 && !lowers.any(word))
}

// isVendorPrefix reports whether hexadecimal digits after this prefix are a key, and not a hash with a label.
func isVendorPrefix(prefix string) bool {
	words := wordsOf(prefix)
	if len(words) == 0 || len(prefix) > 12 || strings.Contains(prefix, "/") || !letters[prefix[0]] {
		return false
	}
	if slices.Contains(hashLabels, words[0]) || slices.Contains(publicWords, words[len(words)-1]) {
		return false
	}
	// After a hyphen, a hash is the usual way to name a build of anything.
	return strings.HasSuffix(prefix, "_") || strings.Contains(strings.ToLower(prefix), "key")
}

func (f *finder) isCalledPublic(run span) bool {
	name := f.field
	if run.start > 0 {
		before := f.text[max(0, run.start-lookBehind):run.start]
		end := joiners.skipBack(before, len(before))
		name = before[nameChars.skipBack(before, end):end]
	}
	words := wordsOf(name)
	if len(words) == 0 || strings.Contains(strings.ToLower(name), "sess") { // a session's id lets its holder in
		return false
	}
	return slices.Contains(publicWords, words[len(words)-1])
}

func (f *finder) isFileName(run span) bool {
	if at(f.text, run.end) != '.' {
		return false
	}
	end := tokenChars.skip(f.text, run.end+1)
	extension := f.text[run.end+1 : end]
	return len(extension) >= 2 && len(extension) <= 5 && lowers.all(extension) && at(f.text, end) != '.'
}

// isPath tells a path, or that of a URL, from base64 with a slash in it. A path starts with a plain word.
func (f *finder) isPath(run span) bool {
	token := f.text[run.start:run.end]
	if !strings.Contains(token, "/") || strings.Contains(token, "+") || at(f.text, run.end) == '=' {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimLeft(token, "/"), "/")
	if len(first) < 3 {
		endsHost := at(f.text, run.start-1) == '.' || at(f.text, run.start-1) == ':'
		return endsHost && !uppers.any(first)
	}
	return !uppers.any(first[1:]) && randomness(first) < letterAndDigit*2
}

// checkPath leaves the ids that paths are full of, unless the address is itself a credential, as a webhook's is.
func (f *finder) checkPath(run span) {
	start, previous := run.start, ""
	for segment := range strings.SplitSeq(f.text[run.start:run.end], "/") {
		if hasKeyPrefix(segment) || len(segment) >= shortestToken && f.grantsAccess(start, previous, segment) {
			f.hide(start, start+len(segment))
		}
		start += len(segment) + 1
		previous = segment
	}
}

func (f *finder) grantsAccess(start int, previous, segment string) bool {
	before := f.text[max(0, start-lookBehind):start]
	_, address, isURL := strings.Cut(before[strings.LastIndexAny(before, " \t\n\"'")+1:], "://")
	if !isURL {
		return false
	}
	followsVersion := len(previous) == 2 && previous[0] == 'v' && digits[previous[1]]
	return (followsVersion || strings.Contains(address, "hook")) && randomness(segment) >= convincing/2 &&
		digits.any(segment)
}

// withOtherParts widens a token to the parts that dots or tildes join to it, as in a JWT, and to its padding.
func (f *finder) withOtherParts(run span) span {
	text := f.text
	joins := func(i int) bool {
		return (at(text, i) == '.' || at(text, i) == '~') && tokenChars[at(text, i-1)] && tokenChars[at(text, i+1)]
	}
	for joins(run.start - 1) {
		run.start = afterEscape(text, tokenChars.skipBack(text, run.start-1))
	}
	for joins(run.end) {
		run.end = tokenChars.skip(text, run.end+1)
	}
	for at(text, run.end) == '=' {
		run.end++
	}
	return run
}
