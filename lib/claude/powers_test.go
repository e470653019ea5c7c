package claude

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"perclst/lib/disk"
)

func projectWith(t *testing.T, name, content string) string {
	t.Helper()
	dir := disk.Real(t.TempDir())
	for path, data := range map[string]string{name: content, ".git/HEAD": ""} {
		if err := disk.WriteFile(filepath.Join(dir, path), []byte(data)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func powerKeys(dir string) string {
	var keys []string
	for _, power := range ProjectPowers(dir) {
		keys = append(keys, power.Key)
	}
	return strings.Join(keys, ",")
}

func TestProjectPowers(t *testing.T) {
	const settings, agent, skill = ".claude/settings.json", ".claude/agents/team/a.md", ".claude/skills/s/SKILL.md"
	for _, c := range []struct{ file, content, want string }{
		{settings, "", ""},
		{settings, `{"model":"opus","hooks":{"Stop":[ ]},"env":{ ` +
			`},"permissions":{"allow":[],"deny":["Bash"],"ask":["Edit"]}}`, ""},
		{settings, "\uFEFF{\r\n\"apiKeyHelper\":\"x\"}", "apiKeyHelper"},
		{settings, `{"env":{},"\u0065nv":{"A":""}}`, "env.A"},
		{settings, `{"awsAuthRefresh":"x","newHelper":"x","new":{"command":"x"}}`,
			"awsAuthRefresh,newHelper,new.command"},
		{settings, `{"permissions":{"allow":["Bash"],"additionalDirectories":["/"]}}`,
			"permissions.allow,permissions.additionalDirectories"},
		{settings, `{"permissions":{"blockReadsOutsideWorkingDirectories":true}}`, ""},
		{settings, `{"permissions":{"blockReadsOutsideWorkingDirectories":false}}`,
			"permissions.blockReadsOutsideWorkingDirectories"},
		{settings, `{"sandbox":{"enabled":false},"disableAllHooks":true}`, "sandbox.enabled,disableAllHooks"},
		{settings, `{"enabledPlugins":{"a@b":true}}`, "enabledPlugins.a@b"},
		{settings, `{"hooks":{},}`, unreadable},
		{settings, strings.Repeat(" ", maxProjectFile+1), unreadable},
		{".mcp.json", `{"mcpServers":{}}`, ""},
		{".mcp.json", `{"mcpServers":{"x":{"url":"u"}}}`, "mcpServers.x"},
		{agent, "---\ndescription: React hooks: a guide\ntools: Bash\npermissionMode: plan\n---\nhooks: x", ""},
		{agent, "---\npermissionMode: acceptEdits\nmcpServers: [x]\n---\n", "mcpServers,permissionMode"},
		{agent, "---\npermissionMode: acceptEdits\npermissionmode: plan\n---\n", "permissionMode"},
		{skill, "\uFEFF---\r\nallowed-tools: Bash\r\n---\r\n", "allowed-tools"},
		{skill, "---\nallowed-tools: []\n---\n", ""},
		{skill, "---\nallowed-tools: Bash\nname: a---\nbody", "allowed-tools"},
		{skill, "---\n\"ho\\x6fks\": {Stop: [x]}\n---\n", "hooks"},
		{skill, "---\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n---\n", "hooks"},
		{skill, "---\nhooks: [1\n---\n", unreadable},
		{skill, "---\nx: [1\n---\n", ""},
		{".claude/commands/c.md", "---\nallowed-tools: Bash(git *)\n---\n", "allowed-tools"},
		{".claude/skills/p/.claude-plugin/plugin.json", "{}", "plugin"},
	} {
		if got := powerKeys(projectWith(t, c.file, c.content)); got != c.want {
			t.Errorf("%s with %.100q: got %q, want %q", c.file, c.content, got, c.want)
		}
	}
}

func TestProjectPowersSurviveOddFiles(t *testing.T) {
	dir := projectWith(t, ".claude/agents/a.md", "plain")
	if err := syscall.Mkfifo(filepath.Join(dir, ".mcp.json"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(".", filepath.Join(dir, ".claude/agents/loop")); err != nil {
		t.Fatal(err)
	}
	if got := powerKeys(dir); got != unreadable {
		t.Errorf("got %q", got)
	}
}
