package cli

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"
	"unicode"

	"github.com/jessevdk/go-flags"

	"perclst/lib/fault"
	"perclst/lib/text"
)

// version is set by the Makefile; a plain go install has the module's.
var version string

// Version returns the version of this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}

// Command describes one command line.
type Command struct {
	Name    string // as typed: "perclst rename"
	Args    string // "SESSION [NAME]"; brackets and … also say how many are taken
	Summary string
	// Flags points to a struct with go-flags tags. A list tagged many:"always"
	// takes every value up to the next flag. With many:"trailing" it does so
	// only after the required arguments, which it would otherwise swallow.
	// choices:"a,b" limits a value, and nonzero:"true" refuses 0.
	Flags any
}

func (c Command) parser() *flags.Parser {
	parser := flags.NewNamedParser(c.Name, flags.None)
	if c.Flags != nil {
		group, err := parser.AddGroup("Flags", "", c.Flags)
		if err != nil {
			panic(err) // a mistake in a struct tag
		}
		for _, option := range group.Options() {
			if choices := option.Field().Tag.Get("choices"); choices != "" {
				option.Choices = strings.Split(choices, ",")
			}
		}
	}
	return parser
}

// Options lists the command's flags.
func (c Command) Options() []*flags.Option {
	var options []*flags.Option
	for _, group := range c.parser().Groups() {
		options = append(options, group.Options()...)
	}
	return options
}

// WriteHelp writes the usage and the flags.
func (c Command) WriteHelp(w io.Writer) {
	fmt.Fprintf(w, "Usage: %s\n\n%s.\n\nFlags:\n", strings.TrimSpace(c.Name+" [FLAGS] "+c.Args), c.Summary)
	for _, option := range c.Options() {
		short := "   "
		if option.ShortName != 0 {
			short = fmt.Sprintf("-%c,", option.ShortName)
		}
		fmt.Fprintf(w, "  %s %-30s %s\n", short, "--"+option.LongName+" "+option.ValueName, option.Description)
	}
	fmt.Fprintf(w, "  -h, %-30s show this help\n", "--help")
}

// Arity reads from Args how many arguments are needed and allowed; -1 is any number.
func (c Command) Arity() (least, most int) {
	for word := range strings.FieldsSeq(c.Args) {
		if word[0] != '[' && !strings.HasSuffix(word, "]") {
			least++
		}
		most++
	}
	if strings.Contains(c.Args, "…") {
		most = -1
	}
	return least, most
}

// Parse fills Flags from argv and returns the arguments, and the index in them
// of the first that came after "--".
func (c Command) Parse(argv []string) (args []string, dash int, err error) {
	parser := c.parser()
	least, _ := c.Arity()
	var spelled []string // go-flags takes one value a flag and unquotes it, so each is handed over as --flag="value"
	dash = -1
	greedy := "" // a flag that may have taken an argument
	for i := 0; i < len(argv); i++ {
		word := argv[i]
		switch {
		case dash >= 0 || !isFlag(word):
			args = append(args, word)
			continue
		case word == "--":
			dash = len(args)
			continue
		case word == "-h" || word == "--help":
			c.WriteHelp(os.Stdout)
			return nil, 0, fault.Exit(0)
		case word == "--version":
			fmt.Println(strings.Fields(c.Name)[0], Version())
			return nil, 0, fault.Exit(0)
		}
		name, value, attached := strings.Cut(word, "=")
		option := parser.FindOptionByLongName(strings.TrimPrefix(name, "--"))
		if len(name) == 2 {
			option = parser.FindOptionByShortName(rune(name[1]))
		}
		if option == nil {
			return nil, 0, c.unknownFlag(name)
		}
		if option.Field().Type.Kind() == reflect.Bool {
			spelled = append(spelled, word)
			continue
		}
		if !attached && i+1 < len(argv) && !isFlag(argv[i+1]) {
			i++
			value = argv[i]
		}
		values := []string{value}
		many := option.Field().Tag.Get("many")
		for !attached && (many == "always" || many == "trailing" && len(args) >= least) && i+1 < len(argv) && !isFlag(argv[i+1]) {
			i++
			values = append(values, argv[i])
		}
		if many == "always" && len(args) < least {
			greedy = name
		}
		for _, value := range values {
			if strings.TrimSpace(value) == "" {
				return nil, 0, c.Usagef("%s needs a value", name)
			}
			if number, err := strconv.ParseFloat(strings.TrimRightFunc(value, unicode.IsLetter), 64); err == nil && number == 0 && option.Field().Tag.Get("nonzero") != "" {
				return nil, 0, c.Usagef("%s cannot be 0; -1 turns it off", name)
			}
			if option.Choices != nil {
				value = Spelling(value, option.Choices)
			}
			spelled = append(spelled, "--"+option.LongName+"="+strconv.Quote(value))
		}
	}
	if _, err := parser.ParseArgs(spelled); err != nil {
		return nil, 0, c.Usagef("%s", explainFlag(err.Error()))
	}
	if dash < 0 {
		dash = len(args)
	}
	if err = c.CheckCount(args); len(args) < least && greedy != "" {
		err = fmt.Errorf("%w: %s takes every value after it, so put that flag last", err, greedy)
	}
	return args, dash, err
}

// CheckCount refuses too few or too many arguments.
func (c Command) CheckCount(args []string) error {
	switch least, most := c.Arity(); {
	case len(args) < least:
		return c.Usagef("missing %s", strings.TrimSuffix(strings.Fields(c.Args)[len(args)], "…"))
	case most >= 0 && len(args) > most:
		return c.Usagef("unexpected argument %q", args[most])
	}
	return nil
}

// explainFlag takes Go's names for things out of a message of go-flags.
func explainFlag(message string) string {
	subject, rest, found := strings.Cut(message, " (expected ")
	if _, reason, _ := strings.Cut(rest, "): "); found && strings.HasPrefix(reason, "strconv.") {
		return subject + ": it takes a whole number in its range"
	} else if found {
		return subject + ": " + reason
	}
	return message
}

// isFlag takes "-", "-1" and "- a list item" for values.
func isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return len(name) > 1 && name[0] == '-' && !unicode.IsDigit(rune(name[1])) && !strings.ContainsFunc(name, unicode.IsSpace)
}

func (c Command) unknownFlag(name string) error {
	var known []string
	for _, option := range c.Options() {
		known = append(known, "--"+option.LongName)
	}
	failure := c.Usagef("unknown flag %s", name)
	if suggestion := text.Suggest(name, known); suggestion != "" {
		failure.Hint = suggestion
	}
	return failure
}

// Usagef makes a usage error that points to the command's help.
func (c Command) Usagef(format string, args ...any) *fault.Error {
	return fault.Errorf(fault.Usage, format, args...).WithHint(strings.TrimSpace("usage: "+c.Name+" "+c.Args) + "; see: " + c.Name + " --help")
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
