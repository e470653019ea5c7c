package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/disk"
	"perclst/lib/frontmatter"
)

const skillsFolder = ".claude/skills"

// unreadable is the Key of a file that might hold anything.
const unreadable = "cannot be read"

// maxDefinitionFolders ends a search that a link has led out into the whole disk.
const maxDefinitionFolders = 2000

// Power is a setting of a project that runs a program, sets the environment, grants tools or lifts a guard.
type Power struct {
	Folder string `json:"-"` // the one that the file belongs to
	File   string `json:"file"`
	Key    string `json:"key"`
	Value  string `json:"value"`
}

// Summary leaves out the value, which may be a secret, but says why a file cannot be read.
func (p Power) Summary() string {
	if p.Key == unreadable {
		return p.Key + ": " + p.Value
	}
	return p.Key
}

// ProjectPowers lists the powers that a claude which starts in dir would take from the project.
func ProjectPowers(dir string) []Power {
	var powers []Power
	collect := func(files []projectFile, inspect func(path string) []Power) {
		for _, file := range files {
			if !disk.Exists(file.path()) || file.usersOwn() {
				continue
			}
			for _, power := range inspect(file.path()) {
				power.Folder = file.folder
				powers = append(powers, power)
			}
		}
	}
	collect(settingsFiles(dir), settingsPowers)
	collect(serverFiles(dir), serverPowers)
	collect(definitionFolders(dir), folderPowers)
	return powers
}

// pluginKeys bring in plugins, which can do all that settings can.
var pluginKeys = []string{
	"enabledPlugins", "prependPlugins", "appendPlugins", "pluginConfigs", "pluginRedirects",
	"extraKnownMarketplaces", "additionalMarketplaces",
}

var powerfulKeys = slices.Concat(pluginKeys, []string{
	// These run a program or set the environment.
	"hooks", "env", "awsCredentialExport", "awsAuthRefresh", "gcpAuthRefresh", "processWrapper", "statusLine",
	"subagentStatusLine", "fileSuggestion", "spellcheck", "mcpServers", "managedMcpServers", "sshConfigs",
	// These grant something. Even a sandbox does: commands run in it unasked.
	"sandbox", "agent", "autoMode", "autoMemoryDirectory", "plansDirectory", "allowedHttpHookUrls",
	"httpHookAllowedEnvVars", "remoteControlAtStartup", "autoUploadSessions", "crossSessionInbound",
	// These lift the user's own guards, or delete the user's transcripts.
	"disableAllHooks", "skipWebFetchPreflight", "skipDangerousModePermissionPrompt", "skipAutoPermissionPrompt",
	"cleanupPeriodDays",
})

// harmlessPermissions only restrict. The mode is among them because perclst sets its own.
var harmlessPermissions = []string{
	"deny", "ask", "defaultMode", "disableBypassPermissionsMode", "disableAutoMode", "denyInsteadOfPrompting",
	"workingDirectoriesExclude",
}

func settingsPowers(path string) []Power {
	settings, err := readProjectJSON(path)
	if err != nil {
		return []Power{{File: path, Key: unreadable, Value: err.Error()}}
	}
	var powers []Power
	for key, value := range settings.ForEach {
		switch {
		case key.Str == "permissions":
			powers = append(powers, permissionPowers(path, value)...)
		case isPowerful(key.Str, value):
			powers = append(powers, itemize(path, key.Str, value)...)
		}
	}
	return powers
}

// isPowerful also knows claude's ways of naming a program, and so covers keys that are newer than our list.
func isPowerful(key string, value gjson.Result) bool {
	if key == "disableSkillShellExecution" {
		return value.Type == gjson.False
	}
	if isUnset(value) {
		return false
	}
	namesProgram := slices.ContainsFunc([]string{"Helper", "Command", "Commands"}, func(suffix string) bool {
		return strings.HasSuffix(key, suffix)
	})
	return slices.Contains(powerfulKeys, key) || value.Get("command").Exists() || namesProgram && !value.IsBool()
}

func permissionPowers(path string, permissions gjson.Result) []Power {
	var powers []Power
	for key, value := range permissions.ForEach {
		grants := !isUnset(value) && !slices.Contains(harmlessPermissions, key.Str)
		if strings.HasSuffix(key.Str, "OutsideWorkingDirectories") { // false undoes a block of the user's
			grants = value.Type == gjson.False
		}
		if grants {
			powers = append(powers, itemize(path, "permissions."+key.Str, value)...)
		}
	}
	return powers
}

func serverPowers(path string) []Power {
	servers, err := readProjectJSON(path)
	if err != nil {
		return []Power{{File: path, Key: unreadable, Value: err.Error()}}
	}
	var powers []Power
	for key, value := range servers.ForEach {
		if key.Str != "$schema" && !isUnset(value) {
			powers = append(powers, itemize(path, key.Str, value)...)
		}
	}
	return powers
}

func isUnset(value gjson.Result) bool {
	return slices.Contains([]string{"", "null", "false", `""`, "[]", "{}"}, value.Get("@ugly").Raw)
}

// itemize gives each hook event, server or variable a line of its own.
func itemize(path, key string, value gjson.Result) []Power {
	if !value.IsObject() {
		return []Power{{File: path, Key: key, Value: value.Get("@ugly").Raw}}
	}
	var powers []Power
	for name, item := range value.ForEach {
		if item.IsArray() && isUnset(item) && key == "hooks" {
			continue
		}
		powers = append(powers, Power{File: path, Key: key + "." + name.Str, Value: item.Get("@ugly").Raw})
	}
	return powers
}

// folderPowers inspects the agents, commands or skills under root. Like claude, it follows links.
func folderPowers(root string) []Power {
	if strings.HasSuffix(root, skillsFolder) {
		return skillPowers(root)
	}
	var powers []Power
	seen := map[string]bool{}
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		resolved := disk.Real(queue[0])
		if seen[resolved] {
			continue
		}
		seen[resolved] = true
		if len(seen) > maxDefinitionFolders {
			return append(powers, Power{File: root, Key: unreadable, Value: "it holds too many folders"})
		}
		entries, _ := os.ReadDir(queue[0]) // what we cannot list, claude cannot either
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			info, err := os.Stat(path)
			switch {
			case err != nil: // a link to nowhere
			case info.IsDir():
				queue = append(queue, path)
			case strings.EqualFold(filepath.Ext(path), ".md"):
				powers = append(powers, headerPowers(path)...)
			}
		}
	}
	return powers
}

func skillPowers(root string) []Power {
	var powers []Power
	entries, _ := os.ReadDir(root) // what we cannot list, claude cannot either
	for _, entry := range entries {
		folder := filepath.Join(root, entry.Name())
		powers = append(powers, headerPowers(filepath.Join(folder, "SKILL.md"))...)
		if disk.Exists(filepath.Join(folder, ".claude-plugin")) {
			powers = append(powers, Power{File: folder, Key: "plugin", Value: entry.Name()})
		}
	}
	return powers
}

// headerKeys are the powerful keys of an agent, command or skill, as claude spells them.
var headerKeys = []string{"allowed-tools", "hooks", "mcpServers", "permissionMode"}

// headerSpelling is how package frontmatter spells a key.
func headerSpelling(s string) string { return strings.ReplaceAll(strings.ToLower(s), "-", "_") }

func headerPowers(path string) []Power {
	document, err := readProjectFile(path)
	if err != nil {
		return []Power{{File: path, Key: unreadable, Value: err.Error()}}
	}
	rest, hasHeader := strings.CutPrefix(strings.TrimSpace(document), "---")
	if !hasHeader {
		return nil
	}
	source, _, _ := strings.Cut(rest, "\n---\n")
	spelled := headerSpelling(source)
	mentioned := slices.ContainsFunc(headerKeys, func(key string) bool {
		return strings.Contains(spelled, headerSpelling(key))
	})
	escapes := strings.Contains(source, `\`) // which can spell any key
	if !mentioned && !escapes {
		return nil
	}

	// Claude may end a header at the first three dashes, even in mid-line, so both readings count.
	short, _, _ := strings.Cut(rest, "---")
	shortHeader, _, _ := frontmatter.Parse("---" + short + "\n---\n") // the whole one's error is what matters
	header, _, err := frontmatter.Parse(document)
	if err != nil && mentioned {
		return []Power{{File: path, Key: unreadable, Value: err.Error()}}
	}
	var powers []Power
	for _, key := range headerKeys {
		name := headerSpelling(key)
		value, present := header[name]
		if !present {
			value, present = shortHeader[name]
		}
		unambiguous := !escapes && strings.Count(spelled, name) == 1
		if present && (!unambiguous || grantsInHeader(key, value)) {
			powers = append(powers, Power{File: path, Key: key, Value: describeYAML(value)})
		}
	}
	return powers
}

func grantsInHeader(key string, value any) bool {
	if key == "permissionMode" {
		return !slices.Contains([]string{"default", "plan", "dontAsk"}, fmt.Sprint(value))
	}
	return !isUnset(gjson.Parse(describeYAML(value)))
}

func describeYAML(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return `"(see the file)"`
	}
	return strings.TrimSpace(encoded.String())
}

// bringsPlugins reports whether the settings in dir name plugins, or might.
func bringsPlugins(dir string) bool {
	for _, file := range settingsFiles(dir) {
		for _, power := range settingsPowers(file.path()) {
			key, _, _ := strings.Cut(power.Key, ".")
			if key == unreadable || slices.Contains(pluginKeys, key) {
				return true
			}
		}
	}
	return false
}
