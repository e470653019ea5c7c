// Package dialog is perclst-tty, which asks a person one question on the terminal.
package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/text"
	"perclst/lib/tty"
)

// shortDiff is how many lines of a diff are shown until the user asks for all.
const shortDiff = 200

type question struct{ event.Question }

// Serve reads a question from in, asks it, and writes the decision to out: a denial, if it could not be asked.
func Serve(in io.Reader, out io.Writer) error {
	var q question
	if err := cli.ReadRequest(in, &q.Question); err != nil {
		return err
	}
	if q.ToolName == "" {
		return fault.Errorf(fault.InvalidInput, "request: tool_name is missing")
	}
	decision, err := q.ask()
	if errors.Is(err, tty.ErrTyping) {
		return jsonline.Write(out, event.Decision{Behavior: event.Deny, Postponed: true})
	}
	if err != nil {
		_ = jsonline.Write(out, event.Decision{Behavior: event.Deny}) // why it could not be asked matters more
		return err
	}
	return jsonline.Write(out, decision)
}

func (q question) ask() (event.Decision, error) {
	t, err := openTerminal(q.Yields)
	if err != nil {
		return event.Decision{}, err
	}
	defer t.close()
	t.write(q.backdrop())
	switch q.ToolName {
	case claude.AskUserQuestion:
		return q.menus(t)
	case event.TrustProject:
		return q.trust(t)
	default:
		return q.permission(t)
	}
}

// backdrop stands in for the live view that the question has erased.
func (q question) backdrop() string {
	shown := tty.Backdrop()
	if shown == "" || q.Recent == nil {
		return shown
	}
	shown += paint(dim, text.Line("── last calls of "+q.Title, 0)) + "\n"
	for _, call := range q.Recent {
		shown += "● " + text.Line(call, 76) + "\n"
	}
	return shown
}

func (q question) heading(what string) string {
	who := cmp.Or(q.Title, "The agent")
	if q.Subagent {
		who += " (a subagent)"
	}
	return "\n" + paint(bold, text.Line(who+" "+what, 0)) + "\n"
}

func (q question) permission(t *terminal) (event.Decision, error) {
	what := "wants to use " + q.ToolName
	prompt := "Allow " + text.Line(q.ToolName, 0)
	if q.ToolName == claude.ExitPlanMode {
		what = "has a plan"
		prompt = "Carry it out"
	}
	details, isDiff := describe(q.ToolName, q.Input)
	if len(details) > 20 {
		prompt += fmt.Sprintf(" (%d lines above)", len(details)) // its start may have scrolled away
	}
	keys := "y = allow once, Enter = deny, d = deny with a message"
	always := strings.Join(q.Rules, ", ")
	if len(always) > event.MaxRule {
		always = ""
	}
	if always != "" {
		keys += "\na = allow for the rest of this session: " + text.Line(always, 0)
	}
	if q.Workspace != "" {
		keys += "\ne = allow all edits for the rest of this session in " + text.Line(q.Workspace, 0)
	}
	shown := details
	if isDiff && len(details) > shortDiff {
		shown = details[:shortDiff]
		keys += fmt.Sprintf("\nv = view the %d lines that are not shown", len(details)-shortDiff)
	}
	if q.Reason != "" {
		keys = text.Line(q.Reason, 0) + "\n" + keys
	}
	prompt += "? [y/N] "

	line, err := t.ask(q.heading(what) + strings.Join(shown, "") + keys + "\n" + prompt)
	for err == nil {
		switch key, message, _ := strings.Cut(line, " "); {
		case strings.EqualFold(line, "y"), strings.EqualFold(line, "yes"):
			return event.Decision{Behavior: event.Allow}, nil
		case always != "" && (strings.EqualFold(line, "a") || strings.EqualFold(line, "always")):
			return event.Decision{Behavior: event.Allow, Always: true}, nil
		case q.Workspace != "" && (strings.EqualFold(line, "e") || strings.EqualFold(line, "edits")):
			return event.Decision{Behavior: event.Allow, Edits: true}, nil
		case line == "", strings.EqualFold(line, "n"), strings.EqualFold(line, "no"):
			return event.Decision{Behavior: event.Deny}, nil
		case strings.EqualFold(key, "d"):
			if message == "" {
				message, err = t.read("Message for the agent: ")
			}
			return event.Decision{Behavior: event.Deny, Message: message}, err
		case strings.EqualFold(line, "v"):
			line, err = t.ask(strings.Join(details, "") + prompt)
		default:
			line, err = t.read("That is not an answer, and was not sent.\n" + keys + "\n" + prompt)
		}
	}
	return event.Decision{}, err
}

// menus asks each question of an AskUserQuestion call.
func (q question) menus(t *terminal) (event.Decision, error) {
	answers := map[string]string{}
	for _, menu := range claude.ReadMenus(q.Input) {
		shown := q.heading("asks") + strings.Join(quote(menu.Question), "")
		for i, choice := range menu.Choices {
			description := paint(dim, text.Line(choice.Description, 0))
			shown += fmt.Sprintf("  %d. %s  %s\n", i+1, text.Line(choice.Label, 0), description)
		}
		prompt := "Type a number or your own answer (Enter skips): "
		if menu.Several {
			prompt = "Type numbers such as 1,3 or your own answer (Enter skips): "
		}
		line, err := t.ask(shown + prompt)
		if err != nil {
			return event.Decision{}, err
		}
		if line != "" {
			answers[menu.Question] = choose(line, menu)
		}
	}
	if len(answers) == 0 {
		return event.Decision{Behavior: event.Deny, Message: "The user chose not to answer."}, nil
	}
	return event.Decision{Behavior: event.Allow, Answers: answers}, nil
}

// choose turns option numbers into their labels. Anything else is the user's own answer.
func choose(line string, menu claude.Menu) string {
	var chosen []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(menu.Choices) || !menu.Several && chosen != nil {
			return line
		}
		chosen = append(chosen, menu.Choices[n-1].Label)
	}
	return cmp.Or(strings.Join(chosen, ", "), line)
}
