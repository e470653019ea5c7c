// Package generate makes seeded transcripts with the shape of real ones, and knows their right figures.
package generate

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// Truth is what a transcript must count as.
type Truth struct {
	Prompts, APICalls, ToolCalls, ToolErrors int
	Input, Output, CacheRead, CacheCreation  int
	// Live is the prompts of the conversation that resumes, oldest first.
	Live []string
}

type writer struct {
	Truth
	out     *bufio.Writer
	random  *rand.Rand
	size    int
	clock   time.Time
	session string
	dir     string
}

// Transcript writes about size bytes: parallel tools, progress records, dead
// branches and compactions, with results stored twice and sizes spread as in real files.
func Transcript(out io.Writer, seed uint64, size int, sessionID, dir string) (Truth, error) {
	w := &writer{
		out: bufio.NewWriter(out), random: rand.New(rand.NewPCG(seed, 1)), session: sessionID, dir: dir,
		clock: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC),
	}
	leaf := "null"
	for w.size < size {
		switch w.random.IntN(25) {
		case 0:
			w.turn(leaf) // abandoned
		case 1:
			if leaf != "null" {
				boundary := w.record("null", `"logicalParentUuid":%s,"type":"system","subtype":"compact_boundary",`+
					`"compactMetadata":{"trigger":"auto"}`, leaf)
				leaf = w.record(boundary,
					`"type":"user","isCompactSummary":true,"message":{"role":"user","content":"%s"}`, w.text(2000))
			}
		}
		var prompt string
		leaf, prompt = w.turn(leaf)
		w.Live = append(w.Live, prompt)
	}
	return w.Truth, w.out.Flush()
}

// UUID returns a random one.
func UUID(random *rand.Rand) string {
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", random.Uint32(), random.IntN(1<<16), random.IntN(1<<12),
		random.IntN(1<<12), random.Int64N(1<<48))
}

func (w *writer) record(parent, fields string, args ...any) string {
	uuid := `"` + UUID(w.random) + `"`
	w.clock = w.clock.Add(time.Duration(w.random.IntN(4000)) * time.Millisecond)
	n, _ := fmt.Fprintf(w.out, `{"parentUuid":%s,"isSidechain":false,"userType":"external","cwd":%q,"sessionId":%q,`+
		`"version":"2.1.114","gitBranch":"main",%s,"uuid":%s,"timestamp":%q}`+"\n",
		parent, w.dir, w.session, fmt.Sprintf(fields, args...), uuid, w.clock.Format("2006-01-02T15:04:05.000Z"))
	w.size += n
	return uuid
}

var words = strings.Fields(`const return function value := error if for range import export interface the of result ` +
	`\"name\" (ctx) {} 42 session.id => // 日本語 src/lib/index.ts await`)

// text returns the inside of a JSON string that looks like numbered source code.
func (w *writer) text(median int) string {
	size := min(1<<20, int(float64(median)*math.Exp(w.random.NormFloat64()*1.3)))
	var text strings.Builder
	for line := 1; text.Len() < size; line++ {
		fmt.Fprintf(&text, `%d\t  `, line)
		for range 2 + w.random.IntN(9) {
			text.WriteString(words[w.random.IntN(len(words))] + " ")
		}
		text.WriteString(`\n`)
	}
	return text.String()
}

func (w *writer) turn(leaf string) (string, string) {
	w.Prompts++
	prompt := fmt.Sprint("prompt ", w.Prompts)
	leaf = w.record(leaf, `"type":"user","message":{"role":"user","content":%q}`, prompt)
	for range w.random.IntN(20) {
		leaf = w.reply(leaf, 1+w.random.IntN(5)/4)
	}
	return w.reply(leaf, 0), prompt
}

func (w *writer) reply(leaf string, calls int) string {
	id := fmt.Sprintf("%016x", w.random.Uint64())
	input, output, read, written := 1+w.random.IntN(50), 2+w.random.IntN(900), w.random.IntN(150_000),
		w.random.IntN(5000)
	w.APICalls++
	w.Input += input
	w.Output += output
	w.CacheRead += read
	w.CacheCreation += written
	block := func(last bool, content string) {
		tokens, stop := 1, "null"
		if last {
			tokens, stop = output, `"end_turn"`
		}
		leaf = w.record(leaf, `"message":{"model":"claude-sonnet-4-6","id":"msg_%s","type":"message",`+
			`"role":"assistant","content":[%s],"stop_reason":%s,"stop_sequence":null,`+
			`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,`+
			`"output_tokens":%d,"service_tier":"standard"}},"requestId":"req_%[1]s","type":"assistant"`,
			id, content, stop, input, written, read, tokens)
	}
	if w.random.IntN(3) == 0 {
		block(false, `{"type":"thinking","thinking":"`+w.text(300)+`","signature":"c2NyaXB0ZWQ="}`)
	}
	if calls == 0 || w.random.IntN(2) == 0 {
		block(calls == 0, `{"type":"text","text":"`+w.text(120)+`"}`)
	}
	uses := make([]string, calls)
	for i := range uses {
		block(i == calls-1,
			fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s%d","name":%q,"input":{"file_path":"%s/f%d.ts","note":"%s"}}`,
				id, i, []string{"Read", "Read", "Bash", "Edit"}[w.random.IntN(4)], w.dir, w.random.IntN(50),
				w.text(100)))
		uses[i] = leaf
	}
	for i, use := range uses {
		w.record(use, `"type":"progress","data":{"type":"bash_progress","output":"%s",`+
			`"message":{"usage":{"input_tokens":7}}}`, w.text(500))
		failed := w.random.IntN(12) == 0
		if w.ToolCalls++; failed {
			w.ToolErrors++
		}
		leaf = w.record(use, `"type":"user","message":{"role":"user","content":[{"tool_use_id":"toolu_%s%d",`+
			`"type":"tool_result","content":"%s","is_error":%t}]},`+
			`"toolUseResult":{"type":"text","file":{"content":"%[3]s"}}`, id, i, w.text(2000), failed)
	}
	return leaf
}
