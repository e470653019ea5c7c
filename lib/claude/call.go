package claude

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Call is a tool call, read for a person who is asked about it. It is one of the types below.
type Call any

// ShellCall runs a command.
type ShellCall struct {
	Command       string
	LeavesSandbox bool
}

// PlanCall asks to carry out a plan.
type PlanCall struct{ Plan string }

// WriteCall gives a file its whole content.
type WriteCall struct{ Path, Content string }

// EditCall replaces parts of a file, in order.
type EditCall struct {
	Path         string
	Replacements []Replacement
}

// Replacement is one step of an EditCall.
type Replacement struct {
	Old, New string
	All      bool
}

// OtherCall is any call that is best shown as its JSON.
type OtherCall struct{}

// ReadCall reads a tool's input.
func ReadCall(tool string, raw json.RawMessage) Call {
	input := gjson.ParseBytes(raw)
	switch tool {
	case "Bash":
		return ShellCall{input.Get("command").Str, input.Get("dangerouslyDisableSandbox").Bool()}
	case ExitPlanMode:
		return PlanCall{input.Get("plan").Str}
	case "Write":
		return WriteCall{FileOf(tool, raw), input.Get("content").Str}
	case "Edit":
		return EditCall{FileOf(tool, raw), replacements(input)}
	case "MultiEdit":
		return EditCall{FileOf(tool, raw), replacements(input.Get("edits").Array()...)}
	}
	return OtherCall{}
}

func replacements(edits ...gjson.Result) []Replacement {
	var all []Replacement
	for _, edit := range edits {
		all = append(all, Replacement{
			Old: edit.Get("old_string").Str, New: edit.Get("new_string").Str, All: edit.Get("replace_all").Bool(),
		})
	}
	return all
}

// Menu is one question of an AskUserQuestion call.
type Menu struct {
	Question string
	Several  bool // more than one choice may be taken
	Choices  []Choice
}

// Choice is an answer that a Menu offers.
type Choice struct{ Label, Description string }

// ReadMenus reads the input of an AskUserQuestion call.
func ReadMenus(input json.RawMessage) []Menu {
	var menus []Menu
	for _, question := range gjson.GetBytes(input, "questions").Array() {
		menu := Menu{Question: question.Get("question").Str, Several: question.Get("multiSelect").Bool()}
		for _, option := range question.Get("options").Array() {
			menu.Choices = append(menu.Choices, Choice{option.Get("label").Str, option.Get("description").Str})
		}
		menus = append(menus, menu)
	}
	return menus
}
