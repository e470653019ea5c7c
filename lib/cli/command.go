package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jessevdk/go-flags"

	"perclst/lib/fault"
)

// Command describes one command line.
type Command struct {
	Name    string // as typed: "perclst rename"
	Args    string // "SESSION [NAME]"; brackets and … also say how many are taken
	Summary string
	// Flags points to a struct with go-flags tags. A list tagged many:"always"
	// takes every value up to the next flag. With many:"trailing" it does so
	// only after the required arguments, which it would otherwise swallow.
	// choices:"a,b" limits a value, and nonzero:"true" refuses 0. A switch
	// tagged replaces:"SESSION" takes the place of that argument.
	Flags any
}

func (c Command) parser() *flags.Parser {
	parser := flags.NewNamedParser(c.Name, flags.None)
	if c.Flags == nil {
		return parser
	}
	group, err := parser.AddGroup("Flags", "", c.Flags)
	if err != nil {
		panic(err) // a mistake in a struct tag
	}
	for _, option := range group.Options() {
		if choices := option.Field().Tag.Get("choices"); choices != "" {
			option.Choices = strings.Split(choices, ",")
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

// FlagNames lists the long flags, with their dashes.
func (c Command) FlagNames() []string {
	var names []string
	for _, option := range c.Options() {
		names = append(names, "--"+option.LongName)
	}
	return names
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

// given returns the command as words make it: without the arguments that their flags replace.
func (c Command) given(words []string) Command {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	for _, option := range c.Options() {
		replaced := option.Field().Tag.Get("replaces")
		if replaced != "" && slices.Contains(words, "--"+option.LongName) {
			c.Args = strings.Replace(c.Args, replaced+" ", "", 1)
			c.Name += " --" + option.LongName
		}
	}
	return c
}

// CheckCount refuses too few or too many arguments.
func (c Command) CheckCount(args []string) error {
	least, most := c.Arity()
	if len(args) < least {
		return c.Usagef("missing %s", c.placeholder(len(args)))
	}
	if most >= 0 && len(args) > most {
		return c.Usagef("unexpected argument %q", args[most])
	}
	return nil
}

// placeholder names the argument at index, as in SESSION. It is "" past the command's own arguments.
func (c Command) placeholder(index int) string {
	own, _, _ := strings.Cut(c.Args, "[--")
	names := strings.Fields(own)
	if strings.Contains(own, "…") {
		index = min(index, len(names)-1)
	}
	if index >= len(names) {
		return ""
	}
	return strings.Trim(names[index], "[]…")
}

// Usagef makes a usage error that points to the command's help.
func (c Command) Usagef(format string, args ...any) *fault.Error {
	usage := strings.TrimSpace(c.Name + " " + c.Args)
	return fault.Errorf(fault.Usage, format, args...).WithHint("usage: " + usage + "; see: " + c.Name + " --help")
}
