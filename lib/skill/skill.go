// Package skill finds the skills that Claude Code would load, and is
// perclst-hook, which gives a skill's rules to the agent that touches its files.
package skill

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode"

	"perclst/lib/frontmatter"
	"perclst/lib/text"
)

const maxSize = 1 << 20

// Skill is one SKILL.md.
type Skill struct {
	Name        string   `json:"name"`
	Source      string   `json:"source"` // managed, user, project, added, nested or plugin
	Path        string   `json:"path"`
	Description string   `json:"description"`
	Paths       []string `json:"paths"`
	Inject      bool     `json:"inject"`
	Reason      string   `json:"reason"`

	body      string
	pluginDir string
	broken    bool
}

// read fills in the skill from its file. It sets Reason if the skill is never injected, whatever the file.
func (s *Skill) read() error {
	document, err := text.ReadFile(s.Path, maxSize)
	if err != nil {
		return err
	}
	header, body, err := frontmatter.Parse(document)
	if err != nil {
		return err
	}
	s.body = strings.TrimSpace(body)
	s.Description = header.String("description")
	s.Paths = append(s.Paths, header.List("paths")...)
	switch {
	case header.Is("disable_model_invocation", true):
		s.Reason = "disable-model-invocation is set"
	case header.Is("auto_inject", false):
		s.Reason = "auto-inject is false"
	case strings.EqualFold(header.String("context"), "fork"):
		s.Reason = "context: fork makes it a task for a subagent"
	case strings.Contains(body, "$ARGUMENTS"):
		s.Reason = "it is a task: its body takes $ARGUMENTS"
	case runsCommands(body):
		s.Reason = "it is a task: its body runs a command"
	case strings.ReplaceAll(strings.Join(s.Paths, ""), "**", "") == "":
		s.Reason = "it has no paths, so Claude Code lists it for the agent to call"
	case s.body == "":
		s.Reason = "its body is empty"
	}
	return nil
}

// runsCommands finds !`cmd` and ```! blocks, but not the likes of `println!`.
func runsCommands(body string) bool {
	pieces := strings.Split(body, "!`")
	for i, before := range pieces[:len(pieces)-1] {
		if i == 0 && before == "" || strings.TrimRightFunc(before, unicode.IsSpace) != before {
			return true
		}
	}
	return strings.Contains(body, "```!")
}

// rules is the skill as the model gets it.
func (s *Skill) rules(sessionID string) string {
	dir := filepath.Dir(s.Path)
	body := strings.NewReplacer(
		"${CLAUDE_SKILL_DIR}", dir,
		"${CLAUDE_SESSION_ID}", cmp.Or(sessionID, "unknown"),
	).Replace(s.body)
	if s.pluginDir != "" {
		body = strings.ReplaceAll(body, "${CLAUDE_PLUGIN_ROOT}", s.pluginDir)
	}
	return "# Skill: " + s.Name + "\nBase directory for this skill: " + dir + "\n\n" + body + "\n"
}
