package skill

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"perclst/lib/claude"
)

// Find lists the skills in order of precedence, each judged for file. With no
// file, Inject says whether there is any file that a skill would be injected for.
func Find(scope claude.SkillScope, file string) []Skill {
	var skills []Skill
	first := map[string]string{} // the path of the skill that has each name
	available := scope.Skills(file)
	for _, root := range available.Roots {
		for _, s := range skillsOf(root) {
			err := s.read()
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || first[s.Name] == s.Path {
				continue
			}
			switch {
			case first[s.Name] != "":
				s.Reason = "hidden by " + first[s.Name]
			case available.Off[s.Name] && root.Plugin == "":
				s.Reason = "switched off by skillOverrides"
			case err != nil:
				s.Reason = "unusable: " + err.Error()
				s.broken = true
			case s.Reason == "":
				s.Inject, s.Reason = s.appliesTo(file, scope.Dir, root.Owner)
			}
			if first[s.Name] == "" {
				first[s.Name] = s.Path
			}
			skills = append(skills, s)
		}
	}
	return skills
}

// skillsOf returns, unread, what may be a skill in root.
func skillsOf(root claude.SkillRoot) []Skill {
	var skills []Skill
	entries, _ := os.ReadDir(root.Dir) // most roots do not exist
	for _, entry := range entries {
		name := entry.Name()
		if root.Only != "" && name != root.Only {
			continue
		}
		path := filepath.Join(root.Dir, name, "SKILL.md")
		if root.Plugin != "" {
			name = root.Plugin + ":" + name
		}
		skills = append(skills, Skill{
			Name: name, Source: root.Source, Path: path, Paths: []string{}, pluginDir: root.PluginDir,
		})
	}
	return skills
}

// appliesTo matches file from where claude started, and for a nested skill also from the folder that owns it.
func (s *Skill) appliesTo(file, start, owner string) (applies bool, why string) {
	if file == "" {
		return true, "for files that match " + strings.Join(s.Paths, ", ")
	}
	applies, why = match(s.Paths, start, file)
	if !applies && owner != "" {
		return match(s.Paths, owner, file)
	}
	return applies, why
}
