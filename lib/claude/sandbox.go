package claude

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/sandbox"
)

// SandboxVersion is the oldest Claude Code whose sandbox is known to hold.
// In 2.1.114 a project's settings open it, and commands get the API key.
const SandboxVersion = "2.1.358"

// CanConfine fails unless this machine and the claude at path can give an agent a sandbox.
func CanConfine(path string) error {
	machine := make(chan error, 1)
	go func() { machine <- sandbox.Available() }()
	version, err := Version(path)
	if err != nil {
		return err
	}
	if Older(version, SandboxVersion) {
		return fault.Errorf(fault.CommandMissing, "the sandbox needs Claude Code %s or later, and this is %s",
			SandboxVersion, version).WithHint("update it with: claude update")
	}
	return <-machine
}

// CheckConfined refuses a mode, or an argument of the user's, that would undo the sandbox.
func CheckConfined(permissionMode string, extra []string) error {
	refuse := func(what string) error {
		return fault.Errorf(fault.Usage, "%s cannot be used in a sandbox, which it would undo", what).
			WithHint("widen the sandbox with --allow-write or --allow-domain, or leave it with --no-sandbox")
	}
	for _, mode := range append(FlagValues(extra, "--permission-mode"), permissionMode) {
		if mode == "bypassPermissions" || mode == "auto" {
			return refuse("the permission mode " + mode)
		}
	}
	undoing := []string{
		"--settings", "--managed-settings", "--add-dir", "--bare", "--safe-mode", "--chrome",
		"--dangerously-skip-permissions", "--allow-dangerously-skip-permissions",
	}
	for _, arg := range extra {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(undoing, flag) {
			return refuse(flag)
		}
	}
	return nil
}

// WidensSandbox reports whether claude would also open the paths or hosts of an allow rule to commands.
func WidensSandbox(rule string) bool {
	tool, _ := SplitRule(rule)
	return Writes(tool) || tool == "WebFetch"
}

// sandboxSettings confine the Bash tool. A value that is false is written, to override the user's settings.
type sandboxSettings struct {
	Enabled           bool `json:"enabled"`
	FailIfUnavailable bool `json:"failIfUnavailable"`
	AutoAllow         bool `json:"autoAllowBashIfSandboxed"`
	AllowUnsandboxed  bool `json:"allowUnsandboxedCommands"`
	WeakerNesting     bool `json:"enableWeakerNestedSandbox"`
	Filesystem        struct {
		Disabled   bool     `json:"disabled"`
		AllowWrite []string `json:"allowWrite"`
		DenyWrite  []string `json:"denyWrite"`
		DenyRead   []string `json:"denyRead"`
		AllowRead  []string `json:"allowRead"`
	} `json:"filesystem"`
	Network struct {
		AllowedDomains []string `json:"allowedDomains,omitempty"`
		AllUnixSockets bool     `json:"allowAllUnixSockets"`
	} `json:"network"`
	Credentials struct {
		Variables []deniedVariable `json:"envVars"`
	} `json:"credentials"`
}

type deniedVariable struct {
	Name string `json:"name"`
	Mode string `json:"mode"`
}

// confine adds the sandbox to our settings.
func (s *flagSettings) confine(policy *sandbox.Policy, permissionMode string) {
	box := &sandboxSettings{Enabled: true, FailIfUnavailable: true, AutoAllow: permissionMode != PlanMode}
	box.Filesystem.AllowWrite = policy.Writable
	box.Filesystem.DenyWrite = policy.ReadOnly
	box.Filesystem.DenyRead = policy.Hidden
	box.Filesystem.AllowRead = slices.Concat(policy.Visible, policy.Writable)
	box.Network.AllowedDomains = policy.Domains
	for _, name := range policy.Secrets {
		box.Credentials.Variables = append(box.Credentials.Variables, deniedVariable{name, "deny"})
	}
	s.Sandbox = box
	// A subagent's file can ask for these modes, and plan mode falls back on the second.
	s.Permissions.DisableBypass = "disable"
	s.Permissions.DisableAuto = "disable"
	s.Permissions.Deny = append(s.Permissions.Deny, leavingTools...)
	// Only the Bash tool reads this file. Hooks and MCP servers, which are not confined, keep their own caches.
	s.setVariable("CLAUDE_ENV_FILE", policy.EnvFile())
	s.setVariable("CLAUDE_CODE_TMPDIR", policy.Temp)
}

// SandboxEnv returns the variables without which claude could not start its sandbox. It makes sockets in TMPDIR, with
// names of up to 35 bytes, and a socket's path may have only about 100.
func (o Options) SandboxEnv() []string {
	const longestTemp = 60
	if o.Sandbox == nil || len(os.TempDir()) <= longestTemp {
		return nil
	}
	return []string{"TMPDIR=/tmp"}
}

// SandboxFailure returns the error for a command's failed result which says that claude has no sandbox, or nil.
func SandboxFailure(result string) error {
	cause, failed := strings.CutPrefix(result, "Sandbox is required but failed to initialize: ")
	if !failed {
		return nil
	}
	cause, _, _ = strings.Cut(cause, ". Restart")
	return fault.Errorf(fault.CommandMissing, "Claude Code could not start its sandbox, so no command can run: %s",
		cause).WithHint("check it with: perclst doctor")
}

var credentialsNotice = regexp.MustCompile(`(?m)^.*Sandboxed commands can.t read your .* by default\..*\n?`)

// WithoutSandboxNotice takes from claude's stderr its notice that credentials are hidden, which is what was asked for.
func WithoutSandboxNotice(stderr string) string {
	return strings.TrimSpace(credentialsNotice.ReplaceAllString(stderr, ""))
}

// leavingTools make worktrees, or reach other sessions, which no sandbox of ours confines.
var leavingTools = []string{"EnterWorktree", "ExitWorktree", "Workflow", "ListAgents"}

// confineTools keeps the other tools inside where claude has the terminal, and so asks us nothing.
func (s *flagSettings) confineTools(policy *sandbox.Policy) {
	s.Permissions.BlockReads = true
	s.Permissions.BlockWrites = true
	s.Permissions.Directories = slices.DeleteFunc(slices.Clone(policy.Writable), func(dir string) bool {
		return !disk.IsDir(dir)
	})
	s.Permissions.Excluded = slices.DeleteFunc(slices.Clone(policy.Hidden), func(hidden string) bool {
		_, holdsWorkspace := disk.Within(hidden, policy.Workspace)
		return holdsWorkspace
	})
	s.Permissions.Ask = append(s.Permissions.Ask, "WebFetch", "WebSearch", "Monitor", "SendMessage")
	for _, path := range policy.ReadOnly {
		s.Permissions.Ask = append(s.Permissions.Ask, "Edit(/"+path+")", "Edit(/"+path+"/**)")
	}
}

// sandboxGap says what in claude's merged settings undoes the sandbox, or is "". sources lists each file's settings.
func sandboxGap(effective, sources gjson.Result) string {
	box := effective.Get("sandbox")
	if !box.Get("enabled").Bool() || box.Get("allowUnsandboxedCommands").Type != gjson.False ||
		box.Get("filesystem.disabled").Bool() {
		return "managed settings turn it off"
	}
	for _, source := range sources.Array() {
		name := source.Get("source").Str
		if name == "projectSettings" || name == "localSettings" { // claude ignores these beside ours
			continue
		}
		if key := undoingKey(source.Get("settings")); key != "" {
			return key + " is set in Claude Code's " + name
		}
	}
	return ""
}

// undoingKey returns a key of these settings that opens the sandbox, and that ours cannot override, or "".
func undoingKey(settings gjson.Result) string {
	for _, key := range []string{"excludedCommands.0", "network.httpProxyPort", "network.socksProxyPort"} {
		if settings.Get("sandbox." + key).Exists() {
			return "sandbox." + strings.TrimSuffix(key, ".0")
		}
	}
	return ""
}

// CheckSandboxSettings is CheckSandbox for an interactive claude, which cannot be asked what is in effect.
func CheckSandboxSettings(extra []string) error {
	files, _ := filepath.Glob(managedFolder() + "/managed-settings.d/*.json") // the pattern is well formed
	files = append(files, managedFolder()+"/managed-settings.json")
	for _, file := range files {
		box := readLenientJSON(file).Get("sandbox")
		if box.Get("enabled").Type == gjson.False || box.Get("allowUnsandboxedCommands").Bool() ||
			box.Get("filesystem.disabled").Bool() {
			return wouldNotHold(file + " turns it off")
		}
	}
	if usesSource(extra, "user") {
		files = append(files, filepath.Join(ConfigDir(), "settings.json"))
	}
	for _, file := range files {
		if key := undoingKey(readLenientJSON(file)); key != "" {
			return wouldNotHold(key + " is set in " + file)
		}
	}
	return nil
}

// CheckSandbox fails unless the sandbox that was asked for is in effect. s is nil if claude never told.
func (s *InEffect) CheckSandbox() error {
	gap := "claude did not say which settings it uses"
	if s != nil {
		gap = s.sandboxGap
	}
	if gap == "" {
		return nil
	}
	return wouldNotHold(gap)
}

func wouldNotHold(gap string) error {
	return fault.Errorf(fault.InvalidConfig, "the sandbox would not hold: %s", gap).
		WithHint("change that setting, or run with --no-sandbox")
}
