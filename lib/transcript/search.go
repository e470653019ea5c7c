package transcript

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"perclst/lib/jsonscan"
	"perclst/lib/text"
)

// Match is a line of a conversation that a search found.
type Match struct {
	Index int    `json:"index"` // of its turn, as rewind takes it
	Where string `json:"where"` // prompt, answer, tool_use or tool_result
	Text  string `json:"text"`
}

// Search finds pattern in what the person and the model said, and with tools in tool traffic too.
func (f *File) Search(pattern *regexp.Regexp, tools bool) ([]Match, error) {
	tree, err := f.Tree()
	if err != nil {
		return nil, err
	}
	detail := Words
	if tools {
		detail = Everything
	}
	var matches []Match
	for _, index := range tree.Indexes() {
		turn, err := tree.Turn(index, detail)
		if err != nil {
			return nil, err
		}
		look := func(where, content string) {
			for _, excerpt := range excerpts(pattern, content) {
				matches = append(matches, Match{index, where, excerpt})
			}
		}
		look("prompt", turn.Prompt)
		for _, step := range turn.Steps {
			switch {
			case step.Type == "prompt":
				look("prompt", step.Text)
			case step.Type == "text":
				look("answer", step.Text)
			case step.Type == "tool" && tools:
				s := jsonscan.New(step.Call.Input)
				look("tool_use", step.Call.Name+" "+strings.Join(allStrings(&s, nil), "\n"))
				if step.Call.Result != nil {
					look("tool_result", *step.Call.Result)
				}
			}
		}
	}
	return matches, nil
}

// excerpts returns each line that has a match, starting near it if the line is long.
func excerpts(pattern *regexp.Regexp, content string) (found []string) {
	const before, length = 60, 200
	for content != "" {
		match := pattern.FindStringIndex(content)
		if match == nil {
			break
		}
		start := strings.LastIndexByte(content[:match[0]], '\n') + 1
		cut := ""
		if match[0]-start > before {
			cut = "…"
			start = match[0] - before
			for start < match[0] && !utf8.RuneStart(content[start]) {
				start++
			}
		}
		var line string
		line, content, _ = strings.Cut(content[start:], "\n")
		found = append(found, strings.Clone(cut+text.Head(line, length)))
	}
	return found
}

func allStrings(s *jsonscan.Scanner, found []string) []string {
	switch s.Peek() {
	case '"':
		return append(found, s.Value().String())
	case '[':
		for range s.Array() {
			found = allStrings(s, found)
		}
	default:
		for range s.Object() {
			found = allStrings(s, found)
		}
	}
	return found
}
