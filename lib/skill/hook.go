package skill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/text"
)

// Hook is perclst-hook.
type Hook struct {
	claude.SkillScope
	Reply      string `long:"reply" value-name:"ID" description:"the model's reply that made this call; its other writes are held too"`           //nolint:lll // a tag cannot be wrapped
	MaxContext int    `long:"max-context" value-name:"N" base:"10" description:"hold the call if the rules are longer than this (default 10000)"` //nolint:lll // a tag cannot be wrapped
}

// maxDelivery is how much of the rules goes with one call, leaving room for the words around them.
const maxDelivery = claude.MaxHookReason - 5000

// Serve answers one hook event.
func (h Hook) Serve(in io.Reader, out io.Writer, log *fault.Log) error {
	input, err := readInput(in)
	if err != nil {
		return fault.Errorf(fault.InvalidInput, "hook input: %s", cli.Explain(err))
	}
	var output claude.HookOutput
	switch {
	case input.Event == claude.PreToolUse:
		output = h.inject(input, log)
	case emptiesContext(input):
		given := openLedger(input.SessionID)
		given.forget(input.AgentID)
		given.close(log)
	}
	return jsonline.Write(out, output)
}

func readInput(in io.Reader) (input claude.HookInput, err error) {
	document, err := text.Read(in, cli.MaxRequest)
	if err != nil {
		return input, err
	}
	err = json.Unmarshal([]byte(document), &input)
	return input, err
}

// emptiesContext reports whether, after this event, the agent no longer has the rules that it was given.
func emptiesContext(input claude.HookInput) bool {
	if input.Event == claude.SessionStart {
		return input.Source == "compact" || input.Source == "clear"
	}
	return input.Event == claude.PostCompact
}

func (h Hook) inject(input claude.HookInput, log *fault.Log) claude.HookOutput {
	file := claude.FileOf(input.ToolName, input.ToolInput)
	if file == "" {
		return claude.HookOutput{}
	}
	// If there is no working directory, Dir becomes empty and nothing matches.
	h.Dir, _ = filepath.Abs(cmp.Or(h.Dir, os.Getenv("CLAUDE_PROJECT_DIR"), input.Cwd))
	if !filepath.IsAbs(file) {
		file = h.Absolute(filepath.Join(input.Cwd, file))
	}
	var skills []Skill
	for _, s := range Find(h.SkillScope, file) {
		if s.broken {
			log.Warn("bad_skill", "%s is %s", s.Path, s.Reason)
		}
		if s.Inject {
			skills = append(skills, s)
		}
	}
	if len(skills) == 0 {
		return claude.HookOutput{}
	}
	return h.answer(h.deliver(skills, input, log), file, claude.Writes(input.ToolName))
}

// parcel is the rules that go with one call.
type parcel struct {
	rules  []string
	unread bool // some rules were given during this very reply, which the model wrote before reading them
	more   bool // there are more rules than one call can carry
}

// deliver picks the rules that the agent has not had yet, and records them as given.
func (h Hook) deliver(skills []Skill, input claude.HookInput, log *fault.Log) parcel {
	given := openLedger(input.SessionID)
	defer given.close(log)
	var p parcel
	for _, s := range skills {
		for part, chunk := range text.Chunks(s.rules(input.SessionID), maxDelivery) {
			next := delivery{Agent: input.AgentID, Skill: s.Path, Part: part, Reply: h.Reply}
			earlier, wasGiven := given.find(next)
			switch {
			case wasGiven:
				p.unread = p.unread || h.Reply != "" && earlier.Reply == h.Reply
			case p.more || text.Units(strings.Join(p.rules, "")+chunk) > maxDelivery:
				p.more = true
			default:
				given.add(next)
				p.rules = append(p.rules, chunk)
				log.Send(fault.Message{
					Status: "notice", Code: "skill_injected", Notice: "injected the skill " + s.Name, Skill: s.Name,
				})
			}
		}
	}
	return p
}

// answer adds the rules to a call's result, or holds the call if it would write before they are read.
func (h Hook) answer(p parcel, file string, writes bool) claude.HookOutput {
	const held = "This call was held, not refused: the file is untouched. " +
		"Read the rules, then make the call again, following them.\n\n"
	context := fmt.Sprintf("These project rules apply to %s:\n\n%s", file, strings.Join(p.rules, "\n"))
	switch {
	case p.rules == nil && writes && p.unread:
		return claude.Hold(held + "The rules for " + file + " come with another result of this same reply.")
	case p.rules == nil:
		return claude.HookOutput{}
	case p.more:
		return claude.Hold(held + context + "\nMore rules come with the next call.")
	case writes, text.Units(context) > cmp.Or(h.MaxContext, claude.MaxHookContext):
		return claude.Hold(held + context)
	}
	return claude.AddContext(context)
}
