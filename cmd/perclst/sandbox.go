package main

import (
	"perclst/lib/run"
	"perclst/lib/sandbox"
)

// sandboxFlags confine an agent, or set it free.
//
//nolint:lll // a struct tag cannot be wrapped
type sandboxFlags struct {
	Sandbox      bool     `long:"sandbox" description:"allow everything in the workspace, and nothing outside it"`
	NoSandbox    bool     `long:"no-sandbox" description:"take the session out of its sandbox"`
	AllowDomains []string `long:"allow-domain" value-name:"HOST…" many:"trailing" description:"let the sandbox reach a host"`
	AllowWrite   []string `long:"allow-write" value-name:"DIR…" many:"trailing" description:"let the sandbox write in a folder"`
}

// confine returns the options with what the flags say.
func (f sandboxFlags) confine(a *app, o run.Options) (run.Options, error) {
	if f.Sandbox && f.NoSandbox {
		return o, a.line.Usagef("--sandbox contradicts --no-sandbox")
	}
	if f.Sandbox || f.NoSandbox {
		o.Sandboxed = &f.Sandbox
	}
	o.Grants = sandbox.Grants{AllowDomains: f.AllowDomains, AllowWrite: f.AllowWrite}
	return o, nil
}
