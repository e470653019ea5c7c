package claude

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/disk"
)

const (
	pluginManifest = ".claude-plugin/plugin.json"
	marketManifest = ".claude-plugin/marketplace.json"
)

// pluginRoots returns the skill folders of the plugins that claude loads.
func (sc SkillScope) pluginRoots(settings []skillSettings) []SkillRoot {
	var roots []SkillRoot
	given := slices.Concat(sc.PluginDirs, filepath.SplitList(switchValue("CLAUDE_CODE_PLUGIN_DIRS", settings)))
	for _, dir := range given {
		for _, plugin := range pluginsIn(sc.Absolute(dir)) {
			roots = append(roots, rootsOfPlugin(plugin, filepath.Base(plugin), gjson.Result{})...)
		}
	}
	enabled := sc.enabledPlugins(settings)
	if len(enabled) == 0 {
		return roots
	}
	store := cmp.Or(switchValue("CLAUDE_CODE_PLUGIN_CACHE_DIR", settings), filepath.Join(ConfigDir(), "plugins"))
	markets := readLenientJSON(filepath.Join(store, "known_marketplaces.json")).Map()
	installed := readLenientJSON(filepath.Join(store, "installed_plugins.json")).Get("plugins").Map()
	for _, id := range enabled {
		name, marketName, _ := strings.Cut(id, "@")
		marketDir, entry := marketEntry(markets[marketName], name)
		dir := sc.installPath(installed[id])
		// Claude reads a plugin in place if its marketplace is on this machine, or if it has no copy yet.
		source := markets[marketName].Get("source.source").Str
		inPlace := dir == "" || source == "directory" || source == "file"
		if source := entry.Get("source").Str; source != "" && inPlace {
			dir = filepath.Join(marketDir, source)
		}
		if dir != "" {
			roots = append(roots, rootsOfPlugin(dir, name, entry.Get("skills"))...)
		}
	}
	return roots
}

// pluginsIn returns dir if it is a plugin, else the plugins in it.
func pluginsIn(dir string) []string {
	if disk.Exists(filepath.Join(dir, pluginManifest)) || disk.Exists(filepath.Join(dir, "skills")) {
		return []string{dir}
	}
	var plugins []string
	children, _ := os.ReadDir(dir) // an archive has no folder that could be read
	for _, child := range children {
		if disk.Exists(filepath.Join(dir, child.Name(), pluginManifest)) {
			plugins = append(plugins, filepath.Join(dir, child.Name()))
		}
	}
	return plugins
}

// enabledPlugins returns ids of the form plugin@marketplace.
func (sc SkillScope) enabledPlugins(settings []skillSettings) []string {
	var added []skillSettings
	for _, dir := range sc.AddDirs {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			document := readLenientJSON(filepath.Join(sc.Absolute(dir), ".claude", name))
			added = append(added, skillSettings{Result: document, ofProject: true})
		}
	}
	enabled := map[string]bool{}
	for _, layer := range slices.Concat(added, settings) {
		if layer.ofProject && sc.NoProjectPlugins {
			continue
		}
		for id, state := range layer.Get("enabledPlugins").ForEach {
			enabled[id.Str] = state.Type == gjson.True || state.IsArray()
		}
	}
	maps.DeleteFunc(enabled, func(_ string, on bool) bool { return !on })
	return slices.Sorted(maps.Keys(enabled))
}

// marketEntry returns a marketplace's folder, and what it says of a plugin.
func marketEntry(market gjson.Result, plugin string) (dir string, entry gjson.Result) {
	dir = market.Get("installLocation").Str
	if dir == "" {
		return "", gjson.Result{}
	}
	for _, entry := range readLenientJSON(filepath.Join(dir, marketManifest)).Get("plugins").Array() {
		if entry.Get("name").Str == plugin {
			return dir, entry
		}
	}
	return dir, gjson.Result{}
}

// installPath prefers the copy that was installed for this project, and then the user's.
func (sc SkillScope) installPath(installations gjson.Result) string {
	var users, others string
	for _, installation := range installations.Array() {
		path := installation.Get("installPath").Str
		switch installation.Get("projectPath").Str {
		case sc.Dir:
			return path
		case "":
			users = path
		default:
			others = path
		}
	}
	return cmp.Or(users, others)
}

// rootsOfPlugin returns a plugin's skills folder, and those that its manifest or its marketplace lists.
func rootsOfPlugin(dir, name string, listed gjson.Result) []SkillRoot {
	manifest := readLenientJSON(filepath.Join(dir, pluginManifest))
	name = cmp.Or(manifest.Get("name").Str, name)
	folders := []string{filepath.Join(dir, "skills")}
	if listed.Exists() && disk.Exists(filepath.Join(dir, marketManifest)) {
		// The plugins at the top of a marketplace share its folder, and each has only what is listed.
		folders = nil
	}
	for _, extra := range slices.Concat(manifest.Get("skills").Array(), listed.Array()) {
		folder := filepath.Join(dir, extra.Str)
		if filepath.IsLocal(extra.Str) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	var roots []SkillRoot
	for _, folder := range folders {
		root := SkillRoot{Source: "plugin", Dir: folder, Plugin: name, PluginDir: dir}
		if disk.Exists(filepath.Join(folder, "SKILL.md")) {
			root.Dir = filepath.Dir(folder)
			root.Only = filepath.Base(folder)
		}
		roots = append(roots, root)
	}
	return roots
}
