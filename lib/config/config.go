// Package config merges the settings of the user and of a project.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
	"perclst/lib/jsonline"
	"perclst/lib/text"
)

const maxSize = 1 << 20

// Config is the settings in effect for one project.
type Config struct {
	Home home.Dir
	// Checkout is the root of the work tree that config, skills and procedures are read from.
	Checkout string
	Trusted  bool // the user's config lists Project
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
	Checks          struct{ Lint, Typecheck, Build, Test string }

	sources map[string][]layer
}

// layer is one config file.
type layer struct {
	name, path string
	base       string // what its relative paths start from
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
		return c, err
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

func (c *Config) merge(from layer, log *fault.Log) error {
	document, err := text.ReadFile(from.path, maxSize)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && strings.TrimSpace(document) == "":
		return nil
	case err != nil:
		return fault.Errorf(fault.InvalidConfig, "%s: %v", from.path, err)
	}
	if err := cli.CheckJSON(document); err != nil {
		return fault.Errorf(fault.InvalidConfig, "%s, %v", from.path, err)
	}
	return c.mergeObject(from, document, "", gjson.Parse(document), log)
}

func (c *Config) mergeObject(from layer, document, prefix string, object gjson.Result, log *fault.Log) error {
	keys := c.keys()
	for field, value := range object.ForEach {
		name := prefix + strings.ToLower(field.Str)
		where := fmt.Sprintf("%s, line %d", from.path, text.LineAt(document, field.Index))
		var err error
		switch i := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); {
		case name == "$schema":
		case i >= 0:
			if err = c.set(keys[i], from, value, where, log); err != nil {
				err = fault.Errorf(fault.InvalidConfig, "%s: %s %s", where, name, cli.Explain(err))
			}
		case !slices.ContainsFunc(keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") }):
			log.Warn("unknown_key", "%s", strings.TrimSuffix(fmt.Sprintf("%s: unknown key %q; %s", where, name, text.Suggest(name, names(keys))), "; "))
		case value.IsObject():
			err = c.mergeObject(from, document, name+".", value, log)
		case value.Type != gjson.Null:
			err = fault.Errorf(fault.InvalidConfig, "%s: %s must be an object", where, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) set(k key, from layer, value gjson.Result, where string, log *fault.Log) error {
	if value.Type == gjson.Null || value.Raw == `""` {
		return nil
	}
	switch {
	case from.name == "user":
	case k.userOnly:
		log.Warn("user_only_key", "%s: %s is ignored; it counts only in %s", where, k.name, c.UserFile())
		return nil
	case !c.Trusted && k.widens != nil && k.widens(value):
		c.Withheld = append(c.Withheld, Withheld{k.name, value.Raw})
		return nil
	}
	denied := slices.Clone(c.DisallowedTools)
	if err := json.Unmarshal([]byte(value.Raw), k.value); err != nil {
		return err
	}
	if k.value == &c.DisallowedTools {
		c.DisallowedTools = Union(denied, c.DisallowedTools)
	} else {
		delete(c.sources, k.name)
	}
	c.sources[k.name] = append(c.sources[k.name], from)
	if k.settle == nil {
		return nil
	}
	return k.settle(from)
}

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
			layers, setting.Files = append(layers, source.name), append(setting.Files, source.path)
			setting.Layer = strings.Join(layers, "+")
		}
		settings = append(settings, setting)
	}
	return settings
}

// Union is text.Union.
func Union(lists ...[]string) []string { return text.Union(lists...) }
