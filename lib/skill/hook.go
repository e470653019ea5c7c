package skill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/jsonline"
	"perclst/lib/text"
)

// Hook is perclst-hook.
type Hook struct {
	claude.SkillScope
	Reply      string `long:"reply" value-name:"ID" description:"the model's reply that made this call; its other writes are held too"`
	MaxContext int    `long:"max-context" value-name:"N" base:"10" description:"hold the call if the rules are longer than this (default 10000)"`
}

// maxDelivery is how much of the rules goes with one call, leaving room for the words around them.
const maxDelivery = claude.MaxHookReason - 5000

// delivery is one skill, or one part of a very long one, given to one agent.
type delivery struct {
	Agent string `json:"agent"`
	Skill string `json:"skill"`
	Part  int    `json:"part,omitempty"`
	Reply string `json:"reply"`
}

// Serve answers one hook event.
func (h Hook) Serve(in io.Reader, out io.Writer, log *fault.Log) error {
	document, err := text.Read(in, cli.MaxRequest)
	var input claude.HookInput
	if err == nil {
		err = json.Unmarshal([]byte(document), &input)
	}
	if err != nil {
		return fault.Errorf(fault.InvalidInput, "hook input: %s", cli.Explain(err))
	}
	var output claude.HookOutput
	switch {
	case input.Event == claude.PreToolUse:
		output = h.inject(input, log)
	case input.Event == claude.PostCompact, input.Event == claude.SessionStart && (input.Source == "compact" || input.Source == "clear"):
		updateLedger(input.SessionID, log, func(given []delivery) []delivery {
			return slices.DeleteFunc(given, func(d delivery) bool { return d.Agent == input.AgentID })
		})
	}
	return jsonline.Write(out, output)
}

func (h Hook) inject(input claude.HookInput, log *fault.Log) claude.HookOutput {
	file := claude.FileOf(input.ToolName, input.ToolInput)
	if file == "" {
		return claude.HookOutput{}
	}
	h.Dir, _ = filepath.Abs(cmp.Or(h.Dir, os.Getenv("CLAUDE_PROJECT_DIR"), input.Cwd)) // an empty Dir matches nothing
	if !filepath.IsAbs(file) {
		file = h.Absolute(filepath.Join(input.Cwd, file))
	}
	skills := slices.DeleteFunc(Find(h.SkillScope, file), func(s Skill) bool {
		if s.broken {
			log.Warn("bad_skill", "%s is %s", s.Path, s.Reason)
		}
		return !s.Inject
	})
	if len(skills) == 0 {
		return claude.HookOutput{}
	}

	var rules []string
	unread := false // given during this very reply, which the model wrote before reading them
	more := false   // than one call can carry
	updateLedger(input.SessionID, log, func(given []delivery) []delivery {
		for _, s := range skills {
			for part, chunk := range text.Chunks(s.rules(input.SessionID), maxDelivery) {
				switch i := slices.IndexFunc(given, func(d delivery) bool { return d == delivery{input.AgentID, s.Path, part, d.Reply} }); {
				case i >= 0:
					unread = unread || h.Reply != "" && given[i].Reply == h.Reply
				case more || text.Units(strings.Join(rules, "")+chunk) > maxDelivery:
					more = true
				default:
					given, rules = append(given, delivery{input.AgentID, s.Path, part, h.Reply}), append(rules, chunk)
					log.Send(fault.Message{Status: "notice", Code: "skill_injected", Notice: "injected the skill " + s.Name, Skill: s.Name})
				}
			}
		}
		return given
	})

	context := fmt.Sprintf("These project rules apply to %s:\n\n%s", file, strings.Join(rules, "\n"))
	held := "This call was held, not refused: the file is untouched. Read the rules, then make the call again, following them.\n\n"
	switch writes := claude.Writes(input.ToolName); {
	case rules == nil && writes && unread:
		return claude.Hold(held + "The rules for " + file + " come with another result of this same reply.")
	case rules == nil:
		return claude.HookOutput{}
	case more:
		return claude.Hold(held + context + "\nMore rules come with the next call.")
	case writes, text.Units(context) > cmp.Or(h.MaxContext, claude.MaxHookContext):
		return claude.Hold(held + context)
	}
	return claude.AddContext(context)
}

// updateLedger calls change even if the ledger is lost: rules given twice do less harm than rules not given.
func updateLedger(sessionID string, log *fault.Log, change func([]delivery) []delivery) {
	home, err := home.Find()
	var file *os.File
	if err == nil {
		file, err = disk.Lock(home.SkillLedger(sessionID))
	}
	var given []delivery
	if err == nil {
		defer file.Close()
		_ = json.NewDecoder(file).Decode(&given) // new or torn
	}
	before := len(given)
	if given = change(given); len(given) == before { // a change either adds or removes
		return
	}
	encoded, _ := jsonline.Marshal(jsonline.List(given)) // strings always encode
	if err == nil {
		_, err = file.WriteAt(encoded, 0)
	}
	if err == nil {
		err = file.Truncate(int64(len(encoded)))
	}
	if err != nil {
		log.Warn("skill_ledger", "cannot record which skills were injected: %v", err)
	}
}
