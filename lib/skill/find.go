package skill

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/text"
)

// Scope is what decides which skills a claude process has. All but Dir are claude's flags of the same name.
type Scope struct {
	Dir            string   `long:"dir" value-name:"DIR" description:"where claude started (default: CLAUDE_PROJECT_DIR, else the input's cwd)"`
	AddDirs        []string `long:"add-dir" value-name:"DIR" description:"as given to claude"`
	Settings       string   `long:"settings" value-name:"FILE|JSON" description:"as given to claude"`
	SettingSources string   `long:"setting-sources" value-name:"LIST" description:"as given to claude"`
}

// root is a folder of skills.
type root struct {
	source, dir string
	owner       string // of a nested root: the folder that holds its .claude
}

// Find lists the skills in order of precedence, each judged for file. With no
// file, Inject says whether there is any file that a skill would be injected for.
func (sc Scope) Find(file string) []Skill { return sc.find(file, false) }

// find, if hasty, leaves out the skills that a glance shows are not for file.
func (sc Scope) find(file string, hasty bool) []Skill {
	var start []byte
	whereabouts := strings.ToLower(file + "\n" + disk.Real(file))
	var skills []Skill
	first := map[string]string{}
	off := sc.switchedOff()
	for _, r := range sc.roots(file) {
		folder, names, _ := disk.List(r.dir) // most roots do not exist
		defer folder.Close()
		slices.Sort(names)
		for _, name := range names {
			relative := name + "/SKILL.md"
			s := Skill{Name: name, Source: r.source, Path: r.dir + "/" + relative, Paths: []string{}}
			if hasty {
				if start, _ = disk.ReadStart(folder, relative, start, 1); ruledOut(start, whereabouts) { // an error shows below
					first[s.Name] = cmp.Or(first[s.Name], s.Path)
					continue
				}
			}
			switch err := s.read(); {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
				continue
			case first[s.Name] != "":
				s.Reason = "hidden by " + first[s.Name]
			case off[s.Name]:
				s.Reason = "switched off by skillOverrides"
			case err != nil:
				s.Reason, s.broken = "unusable: "+err.Error(), true
			case s.Reason != "":
			case file == "":
				s.Inject, s.Reason = true, "for files that match "+strings.Join(s.Paths, ", ")
			default:
				if s.Inject, s.Reason = match(s.Paths, sc.Dir, file); !s.Inject && r.owner != "" {
					s.Inject, s.Reason = match(s.Paths, r.owner, file)
				}
			}
			first[s.Name] = cmp.Or(first[s.Name], s.Path)
			skills = append(skills, s)
		}
	}
	return skills
}

func (sc Scope) uses(source string) bool {
	return sc.SettingSources == "" || strings.Contains(sc.SettingSources, source)
}

func (sc Scope) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(sc.Dir, path)
}

func (sc Scope) roots(file string) []root {
	var roots []root
	in := func(dir string) string { return filepath.Join(dir, ".claude", "skills") }
	if sc.uses("user") {
		roots = append(roots, root{source: "user", dir: filepath.Join(claude.ConfigDir(), "skills")})
	}
	if !sc.uses("project") {
		return roots
	}
	home, _ := os.UserHomeDir() // without one, the walk just goes further up
	for dir := sc.Dir; dir != home; dir = filepath.Dir(dir) {
		roots = append(roots, root{source: "project", dir: in(dir)})
		if dir == filepath.Dir(dir) || disk.Exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	for _, dir := range sc.AddDirs {
		roots = append(roots, root{source: "added", dir: in(sc.absolute(dir))})
	}
	if relative, inside := locate(sc.Dir, file); inside {
		for below := filepath.Dir(relative); below != "."; below = filepath.Dir(below) {
			if dir := filepath.Join(sc.Dir, below); disk.Exists(in(dir)) && !gitIgnores(sc.Dir, dir) {
				roots = append(roots, root{"nested", in(dir), dir})
			}
		}
	}
	return roots
}

func gitIgnores(project, path string) bool {
	return exec.Command("git", "-C", project, "check-ignore", "--quiet", "--", path).Run() == nil
}

// switchedOff reads skillOverrides from claude's settings, later files winning.
func (sc Scope) switchedOff() map[string]bool {
	off := map[string]bool{}
	for _, settings := range []struct {
		used bool
		path string
	}{
		{sc.uses("user"), filepath.Join(claude.ConfigDir(), "settings.json")},
		{sc.uses("project"), filepath.Join(".claude", "settings.json")},
		{sc.uses("local"), filepath.Join(".claude", "settings.local.json")},
		{sc.Settings != "", sc.Settings},
	} {
		if !settings.used {
			continue
		}
		document, err := text.ReadFile(sc.absolute(settings.path), maxSize)
		if err != nil {
			document = settings.path // --settings may be the JSON itself
		}
		if !strings.Contains(document, "skillOverrides") || cli.CheckJSON(document) != nil {
			continue // claude too ignores broken settings
		}
		for name, state := range gjson.Get(document, "skillOverrides").ForEach {
			off[name.Str] = slices.Contains([]string{"off", "user-invocable-only"}, state.Str)
		}
	}
	return off
}
