package main

import (
	"cmp"
	"fmt"
	"os"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/text"
)

type doctorCommand struct {
	output
	checks  []check
	failure error // the first
}

type check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func (c *doctorCommand) note(name, detail string, err error) bool {
	if err != nil {
		detail, c.failure = err.Error(), cmp.Or(c.failure, err)
	}
	c.checks = append(c.checks, check{name, err == nil, detail})
	return err == nil
}

func (c *doctorCommand) run(a *app, _ []string) error {
	command := ""
	admitted := false
	if err := a.open(); err != nil {
		c.note("config", "", err)
	} else {
		command = a.Config.ClaudeCommand
		c.note("config", fmt.Sprintf("%s (project %s, trusted: %t)", a.Config.UserFile(), a.Config.Checkout, a.Config.Trusted), nil)
		c.checkStore(a)
		a.Ask = nil // a check asks for no trust
		admitted = a.Admit(a.Dir, run.Options{}) == nil
	}
	c.checkClaude(command, admitted)
	for _, name := range plumbing {
		path, err := proc.Plumbing(prefix + name)
		c.note(prefix+name, path, err)
	}
	a.style.Width = 1 << 10 // a path or a message is no use cut short
	err := table(a, c.checks, []string{"", "CHECK", "DETAIL"}, func(k check) []string {
		return []string{map[bool]string{true: "ok", false: "FAIL"}[k.OK], k.Name, k.Detail}
	})
	return cmp.Or(c.failure, err)
}

func (c *doctorCommand) checkClaude(command string, projectSettings bool) {
	path, err := claude.Find(command)
	if !c.note("claude", path, err) {
		return
	}
	version, err := claude.Version(path)
	if err == nil && claude.Older(version, claude.OldestVersion) {
		err = fault.Errorf(fault.CheckFailed, "Claude Code %s is older than %s, the oldest supported", version, claude.OldestVersion).WithHint(claude.InstallHint)
	}
	c.note("version", fmt.Sprintf("%s (tested on %s and %s)", version, claude.OldestVersion, claude.TestedVersion), err)
	login, err := claude.Login(path, projectSettings)
	if err != nil {
		err = fault.Errorf(fault.AuthFailed, "%v", err)
	}
	c.note("login", login, err)
}

func (c *doctorCommand) checkStore(a *app) {
	records, err := a.Store.Select(nil)
	if err == nil {
		err = os.MkdirAll(a.Store.Dir, disk.DirMode)
	}
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(a.Store.Dir, ".doctor"); err == nil {
			err = cmp.Or(probe.Close(), os.Remove(probe.Name()))
		}
	}
	c.note("store", text.Count(len(records), "session")+" in "+a.Store.Dir, err)
}
