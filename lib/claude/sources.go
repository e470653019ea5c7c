package claude

import (
	"encoding/json"
	"slices"
	"strings"
)

// flagSettings is what perclst gives to --settings. Claude takes only the last such flag.
type flagSettings struct {
	Hooks       map[string][]commandHooks `json:"hooks,omitempty"`
	Permissions permissionSettings        `json:"permissions,omitzero"`
	Sandbox     *sandboxSettings          `json:"sandbox,omitempty"`
	Env         map[string]string         `json:"env,omitempty"`
}

type permissionSettings struct {
	Restrictions
	DisableBypass string   `json:"disableBypassPermissionsMode,omitempty"`
	DisableAuto   string   `json:"disableAutoMode,omitempty"`
	BlockReads    bool     `json:"blockFileToolReadsOutsideWorkingDirectories,omitempty"`
	BlockWrites   bool     `json:"blockWritesOutsideWorkingDirectories,omitempty"`
	Directories   []string `json:"additionalDirectories,omitempty"`
	Excluded      []string `json:"workingDirectoriesExclude,omitempty"`
}

type commandHooks struct {
	Matcher string        `json:"matcher"`
	Hooks   []commandHook `json:"hooks"`
}

type commandHook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

func (s *flagSettings) setVariable(name, value string) {
	if s.Env == nil {
		s.Env = map[string]string{}
	}
	s.Env[name] = value
}

func (s *flagSettings) arg() string {
	encoded, _ := json.Marshal(s) // strings always encode
	return "--settings=" + string(encoded)
}

// usesSource reports whether the user's arguments leave claude a source of settings: user, project or local.
func usesSource(extra []string, source string) bool {
	lists := FlagValues(extra, "--setting-sources")
	return len(lists) == 0 || strings.Contains(lists[len(lists)-1], source)
}

// LoadsProjectSettings reports whether claude reads the project's settings when given the user's arguments.
func LoadsProjectSettings(extra []string) bool {
	return usesSource(extra, "project") || usesSource(extra, "local")
}

// settingsArgs passes our own settings, and carries out NoProjectSettings. They follow the user's arguments.
func (o Options) settingsArgs(own flagSettings) []string {
	if o.Sandbox != nil {
		own.confine(o.Sandbox, o.PermissionMode)
	}
	if !o.NoProjectSettings {
		if own.Hooks == nil && own.Sandbox == nil {
			return nil
		}
		return []string{own.arg()}
	}

	args := []string{"--setting-sources="}
	if usesSource(o.Extra, "user") {
		args[0] += "user"
	}
	project, _ := ProjectRestrictions(o.Dir) // claude, too, takes no rule from a broken file
	own.Permissions.Deny = append(own.Permissions.Deny, project.Deny...)
	own.Permissions.Ask = append(own.Permissions.Ask, project.Ask...)
	if FlagValues(o.Extra, "--settings") != nil {
		// Ours would replace the user's. No flag makes claude ask, so those rules deny too.
		for _, rule := range slices.Concat(own.Permissions.Deny, own.Permissions.Ask) {
			args = append(args, "--disallowedTools="+rule)
		}
		return args
	}
	// Claude still reads the CLAUDE.md of an added folder, but also the plugins that it enables.
	if !bringsPlugins(o.Dir) {
		args = append(args, "--add-dir="+o.Dir)
		own.setVariable("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1")
	}
	return append(args, own.arg())
}
