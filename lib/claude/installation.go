package claude

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/fault"
	"perclst/lib/proc"
)

// The versions of Claude Code that perclst is tested on.
const (
	OldestVersion = "2.1.114"
	TestedVersion = "2.1.358"
)

// InstallHint says how to get claude.
const InstallHint = `install Claude Code with: npm install -g @anthropic-ai/claude-code, ` +
	`or set "claude_command" in the config`

// Find returns the path of the claude program; an empty command is "claude".
func Find(command string) (string, error) {
	command = cmp.Or(command, "claude")
	path, err := exec.LookPath(command)
	if err != nil {
		return "", fault.Errorf(fault.CommandMissing, "cannot run %s: %v", command, errors.Unwrap(err)).
			WithHint(InstallHint)
	}
	return filepath.Abs(path)
}

// ConfigDir is where Claude Code keeps the user's settings, skills and transcripts.
func ConfigDir() string {
	home, _ := os.UserHomeDir() // without one, nothing is found there
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

// OwnFolders returns where Claude Code keeps its settings, transcripts and caches. They need not exist.
func OwnFolders() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return []string{ConfigDir()}
	}
	return []string{
		ConfigDir(),
		filepath.Join(home, ".claude"),
		filepath.Join(home, ".cache", "claude-cli-nodejs"),
		filepath.Join(home, "Library", "Caches", "claude-cli-nodejs"),
	}
}

// query returns what claude prints, also if it fails.
func query(command string, args ...string) ([]byte, error) {
	path, err := Find(command)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	var output bytes.Buffer
	err = proc.Command{Path: path, Args: args, Foreground: true}.Run(ctx, nil, &output)
	return output.Bytes(), err
}

// Version asks the program at path for its version.
func Version(path string) (string, error) {
	output, err := query(path, "--version")
	if err != nil {
		return "", fmt.Errorf("%s --version: %w", path, err)
	}
	version, _, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	return version, nil
}

// Older reports whether version comes before other.
func Older(version, other string) bool {
	return slices.CompareFunc(strings.Split(version, "."), strings.Split(other, "."), func(a, b string) int {
		x, _ := strconv.Atoi(a) // what is not a number counts as the oldest
		y, _ := strconv.Atoi(b)
		return cmp.Compare(x, y)
	}) < 0
}

// Login says which kind of login claude will bill. It holds no secret.
func Login(path string, projectSettings bool) (string, error) {
	args := []string{"auth", "status"}
	if !projectSettings {
		args = slices.Insert(args, 0, "--setting-sources=user")
	}
	output, err := query(path, args...) // exits 1 when logged out
	status := gjson.ParseBytes(output)
	method := status.Get("authMethod").Str
	provider := status.Get("apiProvider").Str
	source := status.Get("apiKeySource").Str
	switch {
	case !status.Get("loggedIn").Exists() && err != nil:
		return "", fmt.Errorf("claude auth status gave no answer (%w)", err)
	case !status.Get("loggedIn").Exists():
		return "", errors.New("claude auth status gave no answer (not JSON)")
	case !status.Get("loggedIn").Bool():
		return "", errors.New("not logged in; run claude and type /login, or set ANTHROPIC_API_KEY")
	case provider != "" && provider != "firstParty":
		return "the cloud provider " + provider + " is billed", nil
	case method == "oauth_token" &&
		(variable("ANTHROPIC_AUTH_TOKEN") != "" || variable("CLAUDE_CODE_OAUTH_TOKEN") == ""):
		return "token from ANTHROPIC_AUTH_TOKEN: billed to whoever issued it", nil
	case method == "claude.ai", method == "oauth_token": // it wins over the key of an earlier /login
		return "Claude subscription (" + method + "): counts against its usage limits", nil
	case source != "":
		return "API key from " + source + ": billed by the token, not to a subscription", nil
	}
	return "token (" + method + "): billed to whoever issued it", nil
}

// variable returns an environment variable as claude sees it: the user's settings can set one too.
func variable(name string) string {
	settings, _ := os.ReadFile(filepath.Join(ConfigDir(), "settings.json")) // then it sets none
	return cmp.Or(gjson.GetBytes(settings, "env."+name).Str, os.Getenv(name))
}
