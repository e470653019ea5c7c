package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perclst/test/generate"
)

var groups = []struct {
	name string
	run  func(*bench)
}{
	{"start", start},
	{"small", small},
	{"transcript", func(b *bench) { transcript(b, 100) }},
	{"sessions", func(b *bench) { sessions(b, 1000) }},
	{"store", func(b *bench) { store(b, 10_000) }},
	{"ps", watching},
	{"pipeline", pipelines},
	{"send", send},
	{"mcp", tools},
	{"files", files},
	{"worktrees", worktrees},
	{"sandbox", sandboxed},
	{"merge", merge},
	{"session-work", sessionWork},
	{"large-transcript", func(b *bench) { transcript(b, 1000) }},
	{"large-sessions", func(b *bench) { sessions(b, 10_000) }},
	{"large-store", func(b *bench) { store(b, 100_000) }},
}

const sessionID = "11111111-1111-4111-8111-111111111111"

// generateTranscript writes one where Claude Code would.
func (b *bench) generateTranscript(id string, size int) string {
	folder := strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(b.dir)
	file := must(os.Create(b.write(filepath.Join("../.claude/projects", folder, id+".jsonl"), "")))
	defer file.Close()
	// a new seed each time: nothing is tuned to one file
	must(generate.Transcript(file, rand.Uint64(), size, id, b.dir))
	return file.Name()
}

func sdk(args ...string) job {
	job := cmd("node", append([]string{must(filepath.Abs("test/bench/sdk.mjs"))}, args...)...).named("Agent SDK")
	if _, err := os.Stat(".tools/peers/node_modules/@anthropic-ai/claude-agent-sdk"); err != nil {
		job.argv[0] = "missing"
	}
	return job
}

var bare = cmd("claude -p hi").named("claude -p")

func start(b *bench) {
	b.patience = 10 * time.Second
	b.versus("start", cmd("perclst start hi"), bare, 1.15)
	b.versus("start", cmd("perclst start hi"), sdk("query", b.sh("command -v claude")), 0)
	b.versus("perclst-spawn", cmd("perclst-spawn").reading(b.write("../request", `{"prompt":"hi"}`)), bare, 1.15)
	b.patience = 4 * time.Second
	for i := range 50 {
		b.write(fmt.Sprintf(".claude/skills/s%d/SKILL.md", i),
			fmt.Sprintf("---\nname: s%d\ndescription: Rules for one part of the code, to follow when it changes.\n"+
				"paths:\n  - \"src/part%[1]d/**/*.go\"\n  - \"test/part%[1]d/**\"\n---\n%s", i,
				strings.Repeat("A rule of some length that the agent must follow.\n", 60)))
	}
	event := b.write("../event", fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,`+
		`"tool_name":"Read","tool_input":{"file_path":"%s/src/part7/a.go"}}`, b.dir, b.dir))
	hook := cmd("perclst-hook --dir", b.dir).reading(event)
	b.alone("perclst-hook, 50 skills", hook, unfelt)
	b.alone("perclst-hook, 50 skills, the call that injects one", hook.creating(b.home+"/.perclst/skills/s.json"),
		unfelt)
}

const (
	usageQuery  = `select(.type=="assistant")|.message.usage`
	ccusage     = "ccusage claude session --offline --json"
	theirTokens = ccusage + ` | jq -c '.totals|[.inputTokens,.outputTokens,.cacheReadTokens,.cacheCreationTokens]'`
	ourTokens   = `tokens|[.input_total,.output_total,.cache_read_total,.cache_creation_total]`
)

func transcript(b *bench, megabytes int) {
	path, size := b.generateTranscript(sessionID, megabytes<<20), fmt.Sprintf(", %d MB", megabytes)
	b.sh("perclst import -n s " + sessionID)
	b.agree("ccusage", "perclst analyze s --jq '."+ourTokens+"'", theirTokens)
	b.versus("stats"+size, cmd("perclst-transcript stats", path), cmd(ccusage), 0.25)
	b.versus("analyze --format json"+size, cmd("perclst analyze s -f json"), cmd(ccusage), 0.25)
	for _, peer := range []string{"jaq", "jq"} {
		b.agree(peer, fmt.Sprintf("perclst-transcript filter --jq '%s' %s | cksum", usageQuery, path),
			fmt.Sprintf("%s -c '%s' %s | cksum", peer, usageQuery, path))
		b.versus("filter --jq"+size, cmd("perclst-transcript filter --jq", usageQuery, path),
			cmd(peer+" -c", usageQuery, path), 1.0/3)
	}
	for _, verb := range []string{"turns", "cut --drop 1", "trim", "redact", "check", "repair"} {
		b.alone(verb+size, cmd("perclst-transcript "+verb, path), 0)
	}
	for _, command := range []string{"analyze s", "show s", "rewind --list s", "grep needle", "grep --tools needle",
		"export s"} {
		b.alone(strings.TrimSuffix(command, " s")+size, cmd("perclst "+command), 0)
	}
	tidy := fmt.Sprintf("find %s %s/.perclst/transcripts -name '*.jsonl' ! -name '%s*' -delete", filepath.Dir(path),
		b.home, sessionID)
	if megabytes > 500 { // more than one JavaScript string can hold
		b.alone("rewind"+size, cmd("perclst rewind s 1").after(tidy), 0)
		return
	}
	b.versus("rewind"+size, cmd("perclst rewind s 1").after(tidy), sdk("fork", sessionID).after(tidy), 0.1)
}

func sessions(b *bench, count int) {
	random, size := rand.New(rand.NewPCG(1, 1)), fmt.Sprintf(", %d sessions", count)
	for range count {
		b.generateTranscript(generate.UUID(random), 380<<10) // about 450 KB once the last turn ends
	}
	b.patience = 10 * time.Second
	b.single("import --all"+size, cmd("perclst import --all"))
	b.agree("ccusage", "perclst summarize --jq '.total."+ourTokens+"'", theirTokens)
	b.versus("summarize"+size, cmd("perclst summarize -f json"), cmd(ccusage), 1.0/3)
	b.alone("grep"+size, cmd("perclst grep needle"), 0)
}

// generateRecords stores sessions that have ended, and returns their ids.
func (b *bench) generateRecords(count int) (ids []string) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range count {
		id := generate.UUID(random)
		ids = append(ids, id)
		b.write("../.perclst/sessions/"+id+".json", fmt.Sprintf(`{
  "id": %q,
  "name": "task-%d",
  "created_at": "2026-%02d-11T17:57:34.%03dZ",
  "updated_at": "2026-12-11T17:57:35.396Z",
  "claude_session_id": %[1]q,
  "working_dir": %[5]q,
  "metadata": {
    "labels": ["nightly"],
    "status": "completed"
  },
  "model": "claude-sonnet-4-6"
}`, id, i, 1+i%12, i%1000, b.dir))
	}
	return ids
}

func store(b *bench, count int) {
	id, size := b.generateRecords(count)[count-1], fmt.Sprintf(", %d records", count)
	cat := cmd("sh -c", "cd ~/.perclst/sessions && ls -f | grep json | xargs cat").named("cat")
	for _, command := range []string{"list", "list -f json", "resolve task-7"} {
		b.versus(command+size, cmd("perclst "+command), cat, 1)
	}
	b.alone("resolve ID"+size, cmd("perclst resolve", id), 0)
	b.alone("sweep --dry-run"+size, cmd("perclst sweep --dry-run --older-than 1d"), 0)
	b.single("sweep"+size, cmd("perclst sweep --here --force"))
	b.single("gc"+size, cmd("perclst gc --older-than 0s"))
}
