package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"perclst/lib/fault"
	"perclst/lib/text"
)

// Parse fills Flags from argv and returns the arguments, and the index in them of the
// first that came after "--". It answers --help and --version itself, with fault.Exit(0).
func (c Command) Parse(argv []string) (args []string, dash int, err error) {
	c = c.given(argv)
	parser := c.parser()
	least, _ := c.Arity()
	var spelled []string
	greedy := "" // a flag that may have swallowed an argument
	dash = -1
	for _, t := range c.tokenize(parser, argv) {
		switch {
		case t.flag == "":
			args = append(args, t.word)
		case t.word == "--":
			dash = len(args)
		case t.word == "-h" || t.word == "--help":
			c.WriteHelp(os.Stdout)
			return nil, 0, fault.Exit(0)
		case t.word == "--version":
			fmt.Println(strings.Fields(c.Name)[0], Version())
			return nil, 0, fault.Exit(0)
		default:
			words, err := c.spell(t)
			if err != nil {
				return nil, 0, err
			}
			spelled = append(spelled, words...)
			if t.option.Field().Tag.Get("many") == "always" && len(args) < least {
				greedy = t.flag
			}
		}
	}
	if _, err := parser.ParseArgs(spelled); err != nil {
		return nil, 0, c.Usagef("%s", explainFlag(err.Error()))
	}
	if dash < 0 {
		dash = len(args)
	}
	err = c.CheckCount(args)
	if len(args) < least && greedy != "" {
		err = fmt.Errorf("%w: %s takes every value after it, so put that flag last", err, greedy)
	}
	return args, dash, err
}

// spell checks a flag and writes it for go-flags, which takes one value a flag and unquotes it: --flag="value".
func (c Command) spell(t token) ([]string, error) {
	switch {
	case t.option == nil:
		return nil, c.unknownFlag(t.flag)
	case isSwitch(t.option):
		return []string{t.word}, nil
	case len(t.values) == 0:
		return nil, c.Usagef("%s needs a value", t.flag)
	}
	var words []string
	for _, value := range t.values {
		if strings.TrimSpace(value) == "" {
			return nil, c.Usagef("%s needs a value", t.flag)
		}
		if t.option.Field().Tag.Get("nonzero") != "" && isZero(value) {
			return nil, c.Usagef("%s cannot be 0; -1 turns it off", t.flag)
		}
		words = append(words, "--"+t.option.LongName+"="+strconv.Quote(Spelling(value, t.option.Choices)))
	}
	return words, nil
}

// isZero reports whether value is the number 0, with or without a unit.
func isZero(value string) bool {
	number, err := strconv.ParseFloat(strings.TrimRightFunc(value, unicode.IsLetter), 64)
	return err == nil && number == 0
}

// explainFlag takes Go's names for things out of a message of go-flags.
func explainFlag(message string) string {
	subject, rest, found := strings.Cut(message, " (expected ")
	if !found {
		return message
	}
	_, reason, _ := strings.Cut(rest, "): ")
	if strings.HasPrefix(reason, "strconv.") {
		reason = "it takes a whole number in its range"
	}
	return subject + ": " + reason
}

func (c Command) unknownFlag(name string) error {
	failure := c.Usagef("unknown flag %s", name)
	if suggestion := text.Suggest(name, c.FlagNames()); suggestion != "" {
		failure.Hint = suggestion
	}
	return failure
}

// Spelling returns the choice that differs from value only in case or outer spaces, else value.
func Spelling(value string, choices []string) string {
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(value), choice) {
			return choice
		}
	}
	return value
}
