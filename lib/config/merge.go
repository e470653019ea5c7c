package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// layer is one config file.
type layer struct {
	name, path string
	base       string // what its relative paths start from
}

// merger lays one file over a Config.
type merger struct {
	config   *Config
	keys     []key
	from     layer
	document string
	log      *fault.Log
}

func (c *Config) merge(from layer, log *fault.Log) error {
	document, err := text.ReadFile(from.path, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fault.Errorf(fault.InvalidConfig, "%s: %v", from.path, err)
	}
	if strings.TrimSpace(document) == "" {
		return nil
	}
	if err := cli.CheckJSON(document); err != nil {
		return fault.Errorf(fault.InvalidConfig, "%s, %v", from.path, err)
	}
	m := merger{config: c, keys: c.keys(), from: from, document: document, log: log}
	return m.object("", gjson.Parse(document))
}

func (m merger) object(prefix string, object gjson.Result) error {
	for field, value := range object.ForEach {
		where := fmt.Sprintf("%s, line %d", m.from.path, text.LineAt(m.document, field.Index))
		if err := m.member(prefix+strings.ToLower(field.Str), value, where); err != nil {
			return err
		}
	}
	return nil
}

func (m merger) member(name string, value gjson.Result, where string) error {
	if i := slices.IndexFunc(m.keys, func(k key) bool { return k.name == name }); i >= 0 {
		if err := m.set(m.keys[i], value, where); err != nil {
			return fault.Errorf(fault.InvalidConfig, "%s: %s %s", where, name, cli.Explain(err))
		}
		return nil
	}
	isGroup := slices.ContainsFunc(m.keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") })
	switch {
	case name == "$schema":
	case !isGroup:
		m.warnUnknown(name, where)
	case value.IsObject():
		return m.object(name+".", value)
	case value.Type != gjson.Null:
		return fault.Errorf(fault.InvalidConfig, "%s: %s must be an object", where, name)
	}
	return nil
}

func (m merger) warnUnknown(name, where string) {
	warning := fmt.Sprintf("%s: unknown key %q", where, name)
	if suggestion := text.Suggest(name, names(m.keys)); suggestion != "" {
		warning += "; " + suggestion
	}
	m.log.Warn("unknown_key", "%s", warning)
}

func (m merger) set(k key, value gjson.Result, where string) error {
	c := m.config
	switch {
	case value.Type == gjson.Null || value.Raw == `""`:
		return nil
	case m.from.name == "user":
	case k.userOnly:
		m.log.Warn("user_only_key", "%s: %s is ignored; it counts only in %s", where, k.name, c.UserFile())
		return nil
	case !c.Trusted && k.widens != nil && k.widens(value):
		c.Withheld = append(c.Withheld, Withheld{k.name, value.Raw})
		return nil
	}
	denied := slices.Clone(c.DisallowedTools)
	if err := json.Unmarshal([]byte(value.Raw), k.value); err != nil {
		return err
	}
	if k.value == &c.DisallowedTools { // no layer takes a denial back
		c.DisallowedTools = text.Union(denied, c.DisallowedTools)
		c.sources[k.name] = append(c.sources[k.name], m.from)
	} else {
		c.sources[k.name] = []layer{m.from}
	}
	if k.settle == nil {
		return nil
	}
	return k.settle(m.from)
}
