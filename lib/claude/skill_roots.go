package claude

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/git"
)

// SkillScope is what decides which skills a claude process has, beside its environment.
type SkillScope struct {
	Dir string `long:"dir" value-name:"DIR" description:"where claude started (default: CLAUDE_PROJECT_DIR or cwd)"`

	AddDirs        []string `long:"add-dir" value-name:"DIR" description:"as given to claude"`
	PluginDirs     []string `long:"plugin-dir" value-name:"DIR" description:"as given to claude"`
	Settings       string   `long:"settings" value-name:"FILE|JSON" description:"as given to claude"`
	SettingSources string   `long:"setting-sources" value-name:"LIST" description:"as given to claude"`
	Restricted     bool     `long:"restricted" description:"as given to claude"`

	NoProjectPlugins bool `long:"no-project-plugins" description:"leave out the plugins that only the project enables"`
}

// SkillScopeArgs returns, of claude's flags, those that a SkillScope takes. It reports false if they turn skills off.
func SkillScopeArgs(extra []string) (args []string, on bool) {
	for _, flag := range []string{"--bare", "--safe-mode", "--disable-slash-commands"} {
		if slices.Contains(extra, flag) {
			return nil, false
		}
	}
	if slices.Contains(extra, "--restricted") {
		args = append(args, "--restricted")
	}
	for _, flag := range []string{"--add-dir", "--plugin-dir", "--settings", "--setting-sources"} {
		for _, value := range FlagValues(extra, flag) {
			if value == "" {
				value = "none"
			}
			args = append(args, flag+"="+value)
		}
	}
	return args, true
}

// SkillRoot is a folder of skills.
type SkillRoot struct {
	Source    string // managed, user, project, added, nested or plugin
	Dir       string
	Only      string // if set, the one skill in Dir that counts
	Plugin    string // whose name its skills start with
	PluginDir string // the plugin's own folder
	Owner     string // of a nested root: the folder that holds its .claude
}

// Skills is where a claude process looks for skills.
type Skills struct {
	Roots []SkillRoot     // in order of precedence
	Off   map[string]bool // by skillOverrides, which does not apply to plugins
}

// skillSettings is one settings file.
type skillSettings struct {
	gjson.Result
	ofProject bool
}

// Skills returns the roots that claude has once it has touched file, which may be "".
func (sc SkillScope) Skills(file string) Skills {
	sc.Restricted = sc.Restricted || isSwitchedOn("CLAUDE_CODE_RESTRICTED", nil)
	managed := readLenientJSON(filepath.Join(managedFolder(), "managed-settings.json"))
	settings := append(sc.settings(), skillSettings{Result: managed})
	if isSwitchedOn("CLAUDE_CODE_SAFE_MODE", settings) || isSwitchedOn("CLAUDE_CODE_SIMPLE", settings) {
		return Skills{}
	}

	skills := Skills{Off: map[string]bool{}}
	for _, layer := range settings {
		for name, state := range layer.Get("skillOverrides").ForEach {
			skills.Off[name.Str] = state.Str == "off" || state.Str == "user-invocable-only"
		}
	}
	if !isSwitchedOn("CLAUDE_CODE_DISABLE_POLICY_SKILLS", settings) {
		skills.Roots = append(skills.Roots, SkillRoot{Source: "managed", Dir: skillsIn(managedFolder())})
	}
	locked := managed.Get("strictPluginOnlyCustomization")
	pluginsOnly := locked.Type == gjson.True || locked.Get(`#(=="skills")`).Exists()
	if sc.uses("user") && !pluginsOnly {
		skills.Roots = append(skills.Roots, SkillRoot{Source: "user", Dir: filepath.Join(ConfigDir(), "skills")})
	}
	if sc.uses("project") && !pluginsOnly {
		skills.Roots = slices.Concat(skills.Roots, sc.projectRoots(), sc.nestedRoots(file))
	}
	skills.Roots = append(skills.Roots, sc.pluginRoots(settings)...)
	return skills
}

func managedFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

func skillsIn(dir string) string { return filepath.Join(dir, ".claude", "skills") }

func (sc SkillScope) uses(source string) bool {
	return !sc.Restricted && (sc.SettingSources == "" || strings.Contains(sc.SettingSources, source))
}

// Absolute resolves a path as claude does, from where it started.
func (sc SkillScope) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(sc.Dir, path)
}

func (sc SkillScope) projectRoots() []SkillRoot {
	var roots []SkillRoot
	home, _ := os.UserHomeDir() // without one, the walk just goes further up
	top, inGit := git.Root(sc.Dir)
	for dir := sc.Dir; !disk.SamePath(dir, home); dir = filepath.Dir(dir) {
		roots = append(roots, SkillRoot{Source: "project", Dir: skillsIn(dir)})
		if dir == top || dir == filepath.Dir(dir) {
			break
		}
	}
	if inGit && !disk.Exists(skillsIn(top)) {
		if main := git.MainCheckout(top); main != top {
			roots = append(roots, SkillRoot{Source: "project", Dir: skillsIn(main)})
		}
	}
	for _, dir := range sc.AddDirs {
		roots = append(roots, SkillRoot{Source: "added", Dir: skillsIn(sc.Absolute(dir))})
	}
	return roots
}

func (sc SkillScope) nestedRoots(file string) []SkillRoot {
	if !filepath.IsAbs(file) {
		return nil
	}
	relative, inside := disk.Within(sc.Dir, file)
	if !inside {
		relative, inside = disk.Within(disk.Real(sc.Dir), disk.Real(file))
	}
	if !inside {
		return nil
	}
	var roots []SkillRoot
	for below := filepath.Dir(relative); below != "."; below = filepath.Dir(below) {
		dir := filepath.Join(sc.Dir, below)
		if disk.Exists(skillsIn(dir)) && !(git.Repo{Dir: sc.Dir}).IsIgnored(dir) {
			roots = append(roots, SkillRoot{Source: "nested", Dir: skillsIn(dir), Owner: dir})
		}
	}
	return roots
}

// settings returns the settings that claude reads, later ones winning.
func (sc SkillScope) settings() []skillSettings {
	var layers []skillSettings
	if sc.uses("user") {
		layers = append(layers, skillSettings{Result: readLenientJSON(filepath.Join(ConfigDir(), "settings.json"))})
	}
	for _, file := range settingsFiles(sc.Dir) {
		source := "project"
		if strings.HasSuffix(file.name, ".local.json") {
			source = "local"
		}
		if sc.uses(source) {
			layers = append(layers, skillSettings{Result: readLenientJSON(file.path()), ofProject: true})
		}
	}
	if cli.CheckJSON(sc.Settings) == nil {
		layers = append(layers, skillSettings{Result: gjson.Parse(sc.Settings)})
	} else if sc.Settings != "" {
		layers = append(layers, skillSettings{Result: readLenientJSON(sc.Absolute(sc.Settings))})
	}
	return layers
}

// readLenientJSON takes a file that is missing or broken for an empty one, as claude does.
func readLenientJSON(path string) gjson.Result {
	document, _ := readProjectJSON(path)
	return document
}

// switchValue returns a variable as claude sees it. A project's settings cannot set these.
func switchValue(name string, settings []skillSettings) string {
	value := os.Getenv(name)
	for _, layer := range settings {
		if set := layer.Get("env." + name); set.Exists() && !layer.ofProject {
			value = set.String()
		}
	}
	return value
}

func isSwitchedOn(name string, settings []skillSettings) bool {
	value := strings.ToLower(strings.TrimSpace(switchValue(name, settings)))
	return slices.Contains([]string{"1", "true", "yes", "on"}, value)
}
