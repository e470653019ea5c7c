package secret

import (
	"slices"
	"strings"
)

// meaning is what a name says about its value.
type meaning int

const (
	nothing       meaning = iota
	perhaps               // such as "key", which maps have too: the value must look the part
	credential            // a key or token
	password              // which may be any words
	authorization         // a header with a scheme and a credential
	cookie
)

// mentions marks three letters of each word that wordMeaning knows. Each letter is five bits of the index.
var mentions = func() *[1 << 15]bool {
	set := new([1 << 15]bool)
	for _, part := range []string{"key", "oke", "ecr", "pas", "pwd", "uth", "oki", "bea", "cre", "sig"} {
		set[int(part[0]&31)<<10|int(part[1]&31)<<5|int(part[2]&31)] = true
	}
	return set
}()

// mentionAfter returns an offset inside the next word that may name a secret, or -1. It reads every
// byte of a transcript, so it only looks up the last three letters, by the five bits that ignore case.
func mentionAfter(text string, from int) int {
	set, window := mentions, 0
	for i := from; i < len(text); i++ {
		window = window<<5 | int(text[i]&31)
		if set[window&(1<<15-1)] && letters[text[i]] {
			return i
		}
	}
	return -1
}

var (
	// aboutWords follow a secret's name when the value only describes the secret, as in token_type.
	aboutWords = []string{
		"name", "names", "id", "ids", "path", "file", "dir", "url", "uri", "endpoint", "type", "kind", "count",
		"len", "size", "limit", "ttl", "expiry", "expires", "at", "prefix", "field", "label", "env", "var", "source",
		"ref", "arn", "error", "message", "hint", "prompt", "placeholder", "pattern", "regex", "format", "method",
		"mode", "policy", "provider", "helper", "command", "usage", "budget", "hash", "fingerprint", "algorithm",
		"length",
	}
	secretKeys = []string{
		"api", "access", "private", "secret", "app", "application", "auth", "signing", "encryption", "master",
		"license", "licence", "account", "client", "admin", "service", "subscription", "shared", "deploy",
	}
	plainKeys = []string{"public", "pub", "foreign", "sort", "partition", "cache", "idempotency", "storage", "query"}
)

func meaningOf(name string) meaning {
	words := wordsOf(name)
	strongest := nothing
	for i, word := range words {
		said := wordMeaning(word)
		isLast := i == len(words)-1
		switch {
		case said == nothing:
			continue
		case !isLast && slices.Contains(aboutWords, words[len(words)-1]):
			return nothing
		case word == "key" && i > 0:
			said = keyMeaning(name, words[i-1])
		case (word == "pass" || word == "pwd") && i > 0 && isLast:
			said = password
		case !isLast && (lowers.any(name) || said >= authorization) && words[i+1] != "header":
			said = perhaps // in code, the last word says what a thing is
		}
		strongest = max(strongest, said)
	}
	return strongest
}

func wordMeaning(word string) meaning {
	switch word {
	case "authorization":
		return authorization
	case "cookie":
		return cookie
	case "apikey", "accesskey", "secretkey", "privatekey", "appkey":
		return credential
	case "key", "keys", "secrets", "pass", "pwd", "auth", "bearer", "sig", "credential", "credentials":
		return perhaps
	}
	switch {
	case endsWithAny(word, "password", "passwd", "passphrase", "secret"):
		return password
	case strings.HasSuffix(word, "token"):
		return credential
	case strings.HasSuffix(word, "key"):
		return perhaps
	}
	return nothing
}

func keyMeaning(name, qualifier string) meaning {
	switch {
	case slices.Contains(plainKeys, qualifier):
		return nothing
	case slices.Contains(secretKeys, qualifier), !lowers.any(name):
		return credential
	}
	return perhaps
}

// wordsOf splits a name in any style into lower-case words, without its digits.
func wordsOf(name string) []string {
	words := make([]string, 0, 4)
	for start := letters.next(name, 0); start < len(name); {
		end := uppers.skip(name, start)
		if end-start > 1 && lowers[at(name, end)] {
			end-- // the K of APIKey
		} else {
			end = lowers.skip(name, end)
		}
		words = append(words, strings.ToLower(name[start:end]))
		start = letters.next(name, end)
	}
	return words
}
