package cli

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/jessevdk/go-flags"
)

// token is an argument, the "--" that ends the flags, or a flag with its values.
type token struct {
	word   string        // as typed
	flag   string        // the part of word before any "="; "" for an argument
	option *flags.Option // nil unless it is one of the command's flags
	values []string
}

// tokenize groups the words of a command line. Parsing and completion both use it, so they always agree.
func (c Command) tokenize(parser *flags.Parser, words []string) []token {
	var tokens []token
	missing, _ := c.Arity()
	flagsEnded := false
	for len(words) > 0 {
		t := token{word: words[0]}
		words = words[1:]
		switch {
		case flagsEnded || !isFlag(t.word):
			missing--
		case t.word == "--":
			t.flag = t.word
			flagsEnded = true
		default:
			t, words = readFlag(parser, t.word, words, missing > 0)
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// readFlag takes the flag's values from the words that follow it, and returns the rest.
func readFlag(parser *flags.Parser, word string, following []string, needsArgs bool) (token, []string) {
	name, value, attached := strings.Cut(word, "=")
	t := token{word: word, flag: name, option: findOption(parser, name)}
	if t.option == nil || isSwitch(t.option) {
		return t, following
	}
	if attached {
		t.values = []string{value}
		return t, following
	}
	count := slices.IndexFunc(following, isFlag)
	if count < 0 {
		count = len(following)
	}
	many := t.option.Field().Tag.Get("many")
	takesAll := many == "always" || many == "trailing" && !needsArgs
	if !takesAll {
		count = min(count, 1)
	}
	t.values = following[:count]
	return t, following[count:]
}

func findOption(parser *flags.Parser, name string) *flags.Option {
	if len(name) == 2 {
		return parser.FindOptionByShortName(rune(name[1]))
	}
	return parser.FindOptionByLongName(strings.TrimPrefix(name, "--"))
}

func isSwitch(option *flags.Option) bool { return option.Field().Type.Kind() == reflect.Bool }

// isFlag takes "-", "-1" and "- a list item" for values.
func isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	if len(name) < 2 || name[0] != '-' {
		return false
	}
	return !unicode.IsDigit(rune(name[1])) && !strings.ContainsFunc(name, unicode.IsSpace)
}

// Expectation is what Parse would take the next word of a command line for, unless that word is a flag.
type Expectation struct {
	Flag       string   // the long name of the flag whose value it would be
	Choices    []string // the only values that this flag takes, if it lists them
	Argument   string   // otherwise the argument that it would be, as in SESSION
	FlagsEnded bool     // "--" has come, so the word cannot be a flag
}

// Expect says what may follow the words of an unfinished command line.
func (c Command) Expect(words []string) Expectation {
	c = c.given(words)
	tokens := c.tokenize(c.parser(), slices.Concat(words, []string{"next"}))
	earlier, next := tokens[:len(tokens)-1], tokens[len(tokens)-1]
	if next.option != nil {
		return Expectation{Flag: next.option.LongName, Choices: next.option.Choices}
	}
	var expected Expectation
	given := 0
	for _, t := range earlier {
		switch t.flag {
		case "":
			given++
		case "--":
			expected.FlagsEnded = true
		}
	}
	expected.Argument = c.placeholder(given)
	return expected
}
