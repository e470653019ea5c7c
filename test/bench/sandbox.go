package main

import "time"

const bareSandbox = `--settings={"sandbox":{"enabled":true,"failIfUnavailable":true,` +
	`"autoAllowBashIfSandboxed":true,"allowUnsandboxedCommands":false}}`

func sandboxed(b *bench) {
	b.repository(20_000)
	b.model.On("COMMAND", bash("touch made"))
	b.patience = 30 * time.Second
	b.versus("start --sandbox, one command, 20000 files", cmd("perclst start --sandbox COMMAND"),
		cmd("claude -p COMMAND --permission-mode=default", bareSandbox).named("claude -p, sandboxed"), 1.15)
}
