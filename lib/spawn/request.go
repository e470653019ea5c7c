// Package spawn is perclst-spawn: it runs one prompt on claude and reports what
// happens as events. It knows nothing of the session store.
package spawn

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/sandbox"
)

// Request is the input of perclst-spawn.
type Request struct {
	Version           int             `json:"version,omitempty"`
	Prompt            string          `json:"prompt"`
	Data              string          `json:"data,omitempty"`
	PromptID          string          `json:"prompt_id,omitempty"`
	Cwd               string          `json:"cwd,omitempty"`
	SessionID         string          `json:"session_id,omitempty"`
	Resume            bool            `json:"resume,omitempty"`
	Model             string          `json:"model,omitempty"`
	Effort            string          `json:"effort,omitempty"`
	SystemPrompt      string          `json:"system_prompt,omitempty"`
	SameSystemPrompt  bool            `json:"same_system_prompt,omitempty"`
	AllowedTools      []string        `json:"allowed_tools,omitempty"`
	DisallowedTools   []string        `json:"disallowed_tools,omitempty"`
	EditsAllowed      bool            `json:"edits_allowed,omitempty"`
	EditsExcept       []string        `json:"edits_except,omitempty"`
	PermissionMode    string          `json:"permission_mode,omitempty"`
	OnPermission      string          `json:"on_permission,omitempty"`
	Limits            config.Limits   `json:"limits,omitzero"`
	JSONSchema        json.RawMessage `json:"json_schema,omitempty"`
	NoSkills          bool            `json:"no_skills,omitempty"`
	NoProjectSettings bool            `json:"no_project_settings,omitempty"`
	KeepProcesses     bool            `json:"keep_processes,omitempty"`
	Sandbox           *sandbox.Grants `json:"sandbox,omitempty"`
	SandboxHides      []string        `json:"sandbox_hides,omitempty"`
	SandboxExcepts    []string        `json:"sandbox_excepts,omitempty"`
	Title             string          `json:"title,omitempty"`
	ConfigDir         string          `json:"config_dir,omitempty"`
	ClaudeCommand     string          `json:"claude_command,omitempty"`
	ClaudeArgs        []string        `json:"claude_args,omitempty"`

	toolServer []string // the command of perclst-mcp, if the run may use it
	noTools    bool
}

// maxSchema keeps a schema inside what one argument can carry.
const maxSchema = 120 << 10

// Check refuses a request that cannot run, and fills in its defaults.
func (r *Request) Check() error {
	invalid := func(format string, args ...any) error { return fault.Errorf(fault.InvalidInput, format, args...) }
	if string(r.JSONSchema) == "null" {
		r.JSONSchema = nil
	}
	switch {
	case strings.TrimSpace(r.Prompt) == "":
		return invalid("the prompt is empty")
	case r.Resume && r.SessionID == "":
		return invalid("resume needs a session_id")
	case r.SessionID != "" && uuid.Validate(r.SessionID) != nil:
		return invalid("session_id %q is not a UUID", r.SessionID)
	case r.PromptID != "" && uuid.Validate(r.PromptID) != nil:
		return invalid("prompt_id %q is not a UUID", r.PromptID)
	case r.JSONSchema != nil && (r.JSONSchema[0] != '{' || len(r.JSONSchema) > maxSchema):
		return invalid("the JSON schema must be an object of at most %d KB", maxSchema>>10)
	}
	if r.PromptID == "" { // it is how the prompt is found in the transcript
		r.PromptID = uuid.NewString()
	}
	r.Limits = r.Limits.Over(config.DefaultLimits())
	r.OnPermission = cmp.Or(r.OnPermission, "ask")
	if err := config.Choose(&r.OnPermission, config.PermissionPolicies); err != nil {
		return invalid("on_permission %v", err)
	}
	if err := config.Choose(&r.Effort, config.Efforts); err != nil {
		return invalid("effort %v", err)
	}
	dir, err := filepath.Abs(r.Cwd)
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return invalid("the working directory %s does not exist", dir)
	}
	r.Cwd = disk.Real(dir)
	r.AllowedTools, err = claude.CleanRules(r.AllowedTools, false)
	if err != nil {
		return err
	}
	r.DisallowedTools, err = claude.CleanRules(r.DisallowedTools, true)
	if err != nil {
		return err
	}
	if err := claude.CheckExtra(r.ClaudeArgs, r.SystemPrompt != ""); err != nil {
		return err
	}
	if err := r.checkSandbox(); err != nil {
		return err
	}
	if slices.ContainsFunc(r.AllowedTools, claude.NamesOwnServer) {
		path, err := proc.Plumbing("perclst-mcp")
		if err != nil {
			return err
		}
		r.toolServer = []string{path, "--config-dir=" + cmp.Or(r.ConfigDir, r.Cwd)}
		if r.Sandbox != nil {
			grants, _ := json.Marshal(r.Sandbox) // strings always encode
			r.toolServer = append(r.toolServer, "--sandbox="+string(grants))
		}
	}
	r.ClaudeCommand, err = claude.Find(r.ClaudeCommand)
	return err
}

// ClaudeOptions is the part of the request that claude's flags carry.
func (r *Request) ClaudeOptions() claude.Options {
	return claude.Options{
		Command: r.ClaudeCommand, Dir: r.Cwd, SessionID: r.SessionID, Resume: r.Resume,
		Model: r.Model, Effort: r.Effort,
		PermissionMode: r.PermissionMode, AllowedTools: r.AllowedTools, DisallowedTools: r.DisallowedTools,
		JSONSchema: r.JSONSchema, NoTools: r.noTools, ToolServer: r.toolServer, Extra: r.ClaudeArgs,
		NoProjectSettings: r.NoProjectSettings,
	}
}
