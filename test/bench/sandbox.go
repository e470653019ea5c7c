package main

import "time"

const bareSandbox = `--settings={"sandbox":{"enabled":true,"failIfUnavailable":true,` +
	`"autoAllowBashIfSandboxed":true,"allowUnsandboxedCommands":false}}`

func sandboxed(b *bench) {
	b.repository(20_000)
	b.model.On("COMMAND", bash("touch made"))
	b.patience = 10 * time.Second
	ours := cmd("perclst start --sandbox COMMAND")
	bare := cmd("claude -p COMMAND --permission-mode=default", bareSandbox).named("claude -p, sandboxed")
	b.versus("start --sandbox, one command, 20000 files", ours, bare, 1.15)
	b.write(".perclst/config.json", `{"snapshots":false}`)
	b.versus("the same, with snapshots off", ours, bare, 1.15)
}
