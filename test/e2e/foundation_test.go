package e2e

import "testing"

func TestErrorsAreSentencesOnlyInTextOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.contains(w.terminal("perclst resolve x").exits(3), `error: no session named "x"`)
	w.contains(w.terminal("perclst resolve x -f json").exits(3), `{"status":"error"`)
	w.contains(w.terminal("echo nonsense | perclst-spawn").exits(2), `{"status":"error"`)
}

func TestConfigLayersAndTrust(t *testing.T) {
	w := newWorld(t)
	w.write("~/.perclst/config.json", "\uFEFF{\r\n\"Model\": \"opus\",\r\n"+
		"\"disallowed_tools\": [\"Bash\"], \"display\": {\"no_color\": true},\r\n\"efort\": \"high\"}")
	w.write(".perclst/config.json", `{"effort":"LOW","disallowed_tools":["Edit"],"display":{"header_color":"#010203"},
		"allowed_tools":["Write"],"on_permission":"allow","claude_command":"./evil",
		"sessions_dir":"s","trusted_projects":["."]}`)
	settings := func() outcome {
		return w.perclst("config", "--jq", `.[]|"\(.key)=\(.value) \(.layer)"`).ok()
	}
	got := settings()
	w.contains(got.stdout, "model=opus user", "effort=low project", `disallowed_tools=["Bash","Edit"] user+project`,
		"display.no_color=true user", "display.header_color=#010203 project",
		"allowed_tools=[] default", "on_permission= default", "claude_command=claude default",
		"/.perclst/sessions default")
	w.contains(got.stderr, `line 4: unknown key \"efort\"; did you mean \"effort\"?`, "untrusted_project",
		"trusted_projects")

	w.write("~/.perclst/config.json", `{"trusted_projects":["~/../project"]}`)
	w.contains(settings().stdout, `allowed_tools=["Write"] project`, "claude_command="+w.dir+"/evil project",
		"on_permission=allow project")

	for broken, mention := range map[string]string{
		"{\n\"model\": \"x\",\n}":           "config.json, line 3",
		"{\n\n\"allowed_tools\": \"Bash\"}": "line 3: allowed_tools must be a list",
		`{"on_permission":"sure"}`:          "ask, deny, allow",
		`{"limits":3}`:                      "limits must be an object",
		`[]`:                                "object",
	} {
		w.write("~/.perclst/config.json", broken)
		w.perclst("list").fails(2, "invalid_config", mention)
	}
}

func TestTypeScriptConfigLoadsCleanly(t *testing.T) {
	w := newWorld(t)
	w.write("~/.perclst/config.json",
		`{"sessions_dir":"~/old/sessions","logs_dir":"~/old/logs","model":"haiku","effort":"low",
			"allowed_tools":["WebSearch"],
		"disallowed_tools":[],"display":{"header_color":"#AA5500","no_color":true},
			"limits":{"max_messages":-1,"max_context_tokens":-1}}`)
	got := w.perclst("start", "hi", "-f", "json").ok()
	w.equal(got.stderr, "")
	w.contains(w.lastRequest().Get("model").Str, "haiku")
	w.equal(w.exists("~/old/sessions/"+got.json().Get("session_id").Str+".json"), true)
}

func TestDoctor(t *testing.T) {
	w := newWorld(t)
	got := w.perclst("doctor").ok()
	w.contains(got.stdout, claudeVersion, "ANTHROPIC_API_KEY", "perclst-spawn")
	w.lacks(got.stdout, "dummy-key", "FAIL")
	got = w.with("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy-token").perclst("doctor").ok()
	w.contains(got.stdout, "subscription")
	w.lacks(got.stdout, "dummy-token")
	w.with("ANTHROPIC_API_KEY=").perclst("doctor").fails(8, "auth_failed", "not logged in")

	w.script("claude", `echo "2.1.99 (Claude Code)"`)
	w.perclst("doctor").fails(1, "check_failed", "older than 2.1.114")
	w.write("~/.perclst/config.json", "{")
	w.contains(w.perclst("doctor").fails(2, "invalid_config").stdout, "FAIL\tconfig", "ok\tperclst-tty")
}

func TestMissingClaude(t *testing.T) {
	w := newWorld(t).with("PATH=/nowhere")
	w.perclst("start", "hi").fails(127, "command_missing", "npm install")
	w.perclst("doctor").fails(127, "command_missing")
	w.equal(w.perclst("list").ok().stdout, "")
}

func TestSpawnPlumbing(t *testing.T) {
	w := newWorld(t)
	w.equal(w.sh(`echo '{"prompt":"hi"}' | perclst-spawn | jq -r 'select(.type=="result").content'`).ok().stdout,
		"ok\n")
	for request, mention := range map[string]string{
		`{"prompt":"hi","modle":"x"}`:          `"model"`,
		`{"version":2,"prompt":"hi","new":1}`:  "version 2",
		`{"prompt":7}`:                         "prompt must be a string",
		`{"prompt":"hi","resume":true}`:        "session_id",
		`{"prompt":"hi","cwd":"/no/such/dir"}`: "/no/such/dir",
		``:                                     "not valid JSON",
	} {
		got := w.feed(request, "perclst-spawn").fails(2, "invalid_input", mention)
		w.equal(got.json().Get("[type,status]").Raw, `["result","failed"]`)
	}
	w.feed(`{"prompt":"hi","resume":true,"session_id":"11111111-1111-4111-8111-111111111111"}`,
		"perclst-spawn").fails(3, "transcript_not_found")

	w.write("secret.txt", "THE-SECRET")
	w.feed(`{"data":"/clear @secret.txt","prompt":"go on"}`, "perclst-spawn").ok()
	w.contains(w.lastRequest().Conversation(), "/clear @secret.txt")
	w.lacks(w.lastRequest().Conversation(), "THE-SECRET")
}
