// Package config merges the settings of the user and of a project.
package config

import (
	"path/filepath"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
	"perclst/lib/jsonline"
)

const maxSize = 1 << 20

// Config is the settings in effect for one project.
type Config struct {
	Home home.Dir
	// Checkout is the root of the work tree that config, skills and procedures are read from.
	Checkout string
	Trusted  bool // the user's config lists the project
	// Withheld is what the project's config would add if it were trusted.
	Withheld []Withheld

	SessionsDir     string
	LogsDir         string
	Model           string
	Effort          string
	AllowedTools    []string
	DisallowedTools []string
	HeaderColor     string
	NoColor         bool
	Limits          Limits
	ClaudeCommand   string
	OnPermission    string
	TrustedProjects []string
	NotifyCommand   string
	Snapshots       bool
	WorktreeSetup   string
	Sandbox         Sandbox
	Checks          struct{ Lint, Typecheck, Build, Test string }

	sources map[string][]layer
}

// Load reads the user's config, then that of the project that holds dir.
func Load(dir string, log *fault.Log) (*Config, error) {
	c, err := loadUser(dir, log)
	if err != nil {
		return nil, err
	}
	project := layer{"project", c.ProjectFile(), c.Checkout}
	if !disk.Exists(project.path) || disk.Real(project.path) == disk.Real(c.UserFile()) {
		return c, nil
	}
	if err := c.merge(project, log); err != nil {
		return nil, err
	}
	var ignored []string
	for _, setting := range c.Withheld {
		ignored = append(ignored, setting.Key)
	}
	if ignored != nil {
		c.WarnUntrusted(log, project.path, ignored...)
	}
	return c, nil
}

func loadUser(dir string, log *fault.Log) (*Config, error) {
	home, err := home.Find()
	if err != nil {
		return nil, err
	}
	c := &Config{
		Home: home, Checkout: git.Checkout(dir),
		SessionsDir: home.Sessions(), LogsDir: home.Logs(),
		HeaderColor: "#D97757", ClaudeCommand: "claude",
		Limits: DefaultLimits(), Snapshots: true,
		sources: map[string][]layer{},
	}
	user := layer{"user", c.UserFile(), string(home)}
	if err := c.merge(user, log); err != nil {
		return nil, err
	}
	c.Trusted = c.Trusts(c.Checkout)
	return c, nil
}

// Project returns the root of the main checkout, which stands for the repository with all its worktrees.
func (c *Config) Project() string { return git.MainCheckout(c.Checkout) }

// UserFile is the path of the user's config.
func (c *Config) UserFile() string { return c.Home.Config() }

// ProjectFile is the path of the project's config.
func (c *Config) ProjectFile() string { return filepath.Join(c.Checkout, ".perclst", "config.json") }

// Setting is one value in effect, and where it came from.
type Setting struct {
	Key   string   `json:"key"`
	Value any      `json:"value"`
	Layer string   `json:"layer"`
	Files []string `json:"files"`
}

// Settings lists every key.
func (c *Config) Settings() []Setting {
	var settings []Setting
	for _, k := range c.keys() {
		setting := Setting{Key: k.name, Value: k.value, Layer: "default", Files: []string{}}
		if list, ok := k.value.(*[]string); ok {
			setting.Value = jsonline.List(*list)
		}
		var layers []string
		for _, source := range c.sources[k.name] {
			layers = append(layers, source.name)
			setting.Files = append(setting.Files, source.path)
		}
		if layers != nil {
			setting.Layer = strings.Join(layers, "+")
		}
		settings = append(settings, setting)
	}
	return settings
}
