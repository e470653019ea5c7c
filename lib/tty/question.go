package tty

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/proc"
	"perclst/lib/text"
)

// The behaviours of a Decision.
const (
	Allow = "allow"
	Deny  = "deny"
)

// MaxRule is the longest rule worth offering: nobody reads more before agreeing to it.
const MaxRule = 500

// shortDiff is how many lines of a diff are shown until the user asks for all.
const shortDiff = 200

// Question is the input of perclst-tty.
type Question struct {
	Version  int             `json:"version,omitempty"`
	ToolName string          `json:"tool_name"`
	Input    json.RawMessage `json:"input"`
	Rules    []string        `json:"rules,omitempty"` // what "always" would allow; without them it is not offered
	Reason   string          `json:"reason,omitempty"`
	Title    string          `json:"title,omitempty"` // the session or task that asks
	Subagent bool            `json:"subagent,omitempty"`
}

// Decision is the output of perclst-tty.
type Decision struct {
	Behavior string            `json:"behavior"`
	Always   bool              `json:"always,omitempty"`
	Message  string            `json:"message,omitempty"`
	Answers  map[string]string `json:"answers,omitempty"`
}

// Serve reads a question from in, asks it, and writes the decision to out: a denial, if it could not be asked.
func Serve(in io.Reader, out io.Writer) error {
	var q Question
	if err := cli.ReadRequest(in, &q); err != nil {
		return err
	}
	if q.ToolName == "" {
		return cli.Errorf(cli.InvalidInput, "request: tool_name is missing")
	}
	decision, err := q.ask()
	if err != nil {
		decision = Decision{Behavior: Deny}
	}
	return cmp.Or(err, cli.WriteJSON(out, decision))
}

// Ask has perclst-tty put a question. Ending ctx withdraws it.
func Ask(ctx context.Context, q Question, log *cli.Log) (decision Decision, err error) {
	encoded, err := cli.Marshal(q)
	if err == nil {
		err = proc.Call(ctx, "perclst-tty", nil, encoded, &decision, log.Send)
	}
	return decision, err
}

func (q Question) ask() (Decision, error) {
	t, err := openTerminal()
	if err != nil {
		return Decision{}, err
	}
	defer t.close()
	if q.ToolName == claude.AskUserQuestion {
		return q.menus(t)
	}
	return q.permission(t)
}

func (q Question) heading(what string) string {
	who := cmp.Or(q.Title, "The agent")
	if q.Subagent {
		who += " (a subagent)"
	}
	return "\n" + paint(bold, text.Line(who+" "+what, 0)) + "\n"
}

func (q Question) permission(t *terminal) (Decision, error) {
	what, prompt := "wants to use "+q.ToolName, "Allow "+text.Line(q.ToolName, 0)
	if q.ToolName == claude.ExitPlanMode {
		what, prompt = "has a plan", "Carry it out"
	}
	details, isDiff := describe(q.ToolName, q.Input)
	if len(details) > 20 {
		prompt += fmt.Sprintf(" (%d lines above)", len(details)) // its start may have scrolled away
	}
	keys := "y = allow once, Enter = deny, d = deny with a message"
	always := strings.Join(q.Rules, ", ")
	if len(always) > MaxRule {
		always = ""
	}
	if always != "" {
		keys += "\na = allow for the rest of this session: " + text.Line(always, 0)
	}
	shown := details
	if isDiff && len(details) > shortDiff {
		shown, keys = details[:shortDiff], keys+fmt.Sprintf("\nv = view the %d lines that are not shown", len(details)-shortDiff)
	}
	if q.Reason != "" {
		keys = text.Line(q.Reason, 0) + "\n" + keys
	}
	prompt += "? [y/N] "

	line, err := t.ask(q.heading(what) + strings.Join(shown, "") + keys + "\n" + prompt)
	for err == nil {
		switch key, message, _ := strings.Cut(line, " "); {
		case strings.EqualFold(line, "y"), strings.EqualFold(line, "yes"):
			return Decision{Behavior: Allow}, nil
		case always != "" && (strings.EqualFold(line, "a") || strings.EqualFold(line, "always")):
			return Decision{Behavior: Allow, Always: true}, nil
		case line == "", strings.EqualFold(line, "n"), strings.EqualFold(line, "no"):
			return Decision{Behavior: Deny}, nil
		case strings.EqualFold(key, "d"):
			if message == "" {
				message, err = t.read("Message for the agent: ")
			}
			return Decision{Behavior: Deny, Message: message}, err
		case strings.EqualFold(line, "v"):
			line, err = t.ask(strings.Join(details, "") + prompt)
		default:
			line, err = t.read(keys + "\n" + prompt)
		}
	}
	return Decision{}, err
}

// menus asks each question of an AskUserQuestion call.
func (q Question) menus(t *terminal) (Decision, error) {
	answers := map[string]string{}
	for _, question := range gjson.GetBytes(q.Input, "questions").Array() {
		wording, several := question.Get("question").Str, question.Get("multiSelect").Bool()
		menu := q.heading("asks") + strings.Join(quote(wording), "")
		var labels []string
		for i, option := range question.Get("options").Array() {
			labels = append(labels, option.Get("label").Str)
			menu += fmt.Sprintf("  %d. %s  %s\n", i+1, text.Line(labels[i], 0), paint(dim, text.Line(option.Get("description").Str, 0)))
		}
		prompt := "Type a number or your own answer (Enter skips): "
		if several {
			prompt = "Type numbers such as 1,3 or your own answer (Enter skips): "
		}
		line, err := t.ask(menu + prompt)
		if err != nil {
			return Decision{}, err
		}
		if line != "" {
			answers[wording] = choose(line, labels, several)
		}
	}
	if len(answers) == 0 {
		return Decision{Behavior: Deny, Message: "The user chose not to answer."}, nil
	}
	return Decision{Behavior: Allow, Answers: answers}, nil
}

// choose turns option numbers into their labels. Anything else is the user's own answer.
func choose(line string, labels []string, several bool) string {
	var chosen []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(labels) || !several && chosen != nil {
			return line
		}
		chosen = append(chosen, labels[n-1])
	}
	return cmp.Or(strings.Join(chosen, ", "), line)
}
