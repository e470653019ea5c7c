package sandbox

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"perclst/lib/text"
)

// caches are the variables that move a tool's cache, and the folder that each gets.
// Nothing outside the sandbox uses them: a cache holds code that its tool runs unchecked.
var caches = [][2]string{
	{"XDG_CACHE_HOME", ""}, {"GOCACHE", "go-build"}, {"GOLANGCI_LINT_CACHE", "golangci-lint"},
	{"npm_config_cache", "npm"}, {"YARN_CACHE_FOLDER", "yarn"}, {"BUN_INSTALL_CACHE_DIR", "bun"},
	{"PIP_CACHE_DIR", "pip"}, {"UV_CACHE_DIR", "uv"}, {"CCACHE_DIR", "ccache"},
}

func (p *Policy) variables(user string) []string {
	env := []string{"TMPDIR=" + p.Temp, "npm_config_update_notifier=false"}
	for _, cache := range caches {
		env = append(env, cache[0]+"="+filepath.Join(p.cache(), cache[1]))
	}
	if len(p.Domains) > 0 {
		env = append(env, p.goModules(user)...)
	}
	// These come after any settings that the user gives git in the same way.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // none, if it is no number
	for _, setting := range p.gitSettings() {
		n := strconv.Itoa(count)
		env = append(env, "GIT_CONFIG_KEY_"+n+"="+setting[0], "GIT_CONFIG_VALUE_"+n+"="+setting[1])
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// goModules lets go download modules. Those that the user already has are taken from the user's cache.
func (p *Policy) goModules(user string) []string {
	goPath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), filepath.Join(user, "go")), ":")
	shared := cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	local := url.URL{Scheme: "file", Path: filepath.Join(shared, "cache", "download")}
	return []string{
		"GOPATH=" + filepath.Join(p.cache(), "go"),
		"GOMODCACHE=" + filepath.Join(p.cache(), "go", "pkg", "mod"),
		"GOPROXY=" + local.String() + "," + cmp.Or(os.Getenv("GOPROXY"), "https://proxy.golang.org,direct"),
	}
}

func (p *Policy) gitSettings() [][2]string {
	settings := [][2]string{{"commit.gpgSign", "false"}, {"tag.gpgSign", "false"}} // the keys are hidden
	gitDir := p.repository.own
	if p.shielded {
		gitDir = filepath.Join(p.Own, privateGit)
	}
	if gitDir == "" {
		return settings
	}
	return append(settings, [2]string{"includeIf.gitdir:" + gitDir + ".path", filepath.Join(p.Own, gitConfig)})
}

var secretName = regexp.MustCompile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|AUTHTOKEN|` +
	`(API|ACCESS|PRIVATE)_KEY)(_|$)|_(KEY|PAT)$`)

// secretNames returns the variables of env that are named like a secret, and those that Claude Code logs in with,
// which its settings can also set.
func secretNames(env []string) []string {
	names := []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY",
		"CLAUDE_CODE_OAUTH_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
		"AWS_BEARER_TOKEN_BEDROCK", "SSH_AUTH_SOCK",
	}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if secretName.MatchString(name) && identifier.MatchString(name) {
			names = append(names, name)
		}
	}
	return text.Union(names)
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Environ returns env as a confined process gets it. Where a name comes twice, the later entry counts.
func (p *Policy) Environ(env []string) []string {
	var kept []string
	path := os.Getenv("PATH")
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" {
			path = value
		} else if !slices.Contains(p.Secrets, name) && !secretName.MatchString(name) {
			kept = append(kept, entry)
		}
	}
	return slices.Concat(kept, p.Env, []string{"PATH=" + p.Bin + ":" + path})
}

// EnvFile is a shell script that sets Env and PATH. Prepare writes it.
func (p *Policy) EnvFile() string { return filepath.Join(p.Own, "env-"+digest(p.envScript())) }

func (p *Policy) envScript() string {
	var script strings.Builder
	for _, entry := range p.Env {
		script.WriteString("export " + text.ShellQuote(entry) + "\n")
	}
	script.WriteString("export PATH=" + text.ShellQuote(p.Bin) + `:"$PATH"` + "\n")
	return script.String()
}
