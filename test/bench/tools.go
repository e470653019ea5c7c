package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// tools times perclst-mcp from outside, as claude sees it.
func tools(b *bench) {
	b.sh("git init -q .")
	type request struct {
		work, tool, arguments string
		most                  time.Duration
	}
	requests := []request{
		{"knowledge_search, 500 notes", "knowledge_search", `{"query":"retry timeout"}`, 0},
		{"git_pending_changes, 500 files", "git_pending_changes", `{}`, 0},
	}
	for lines, most := range map[int]time.Duration{2000: 50 * time.Millisecond, 20_000: 0} {
		source := "import fs from 'fs'\n"
		for i := range lines / 5 {
			source += fmt.Sprintf("export function f%d(a: string[], b?: number): number {\n  for (const x of a) {\n"+
				"    if (x && b) return fs.statSync(x).size ?? 0 }\n  return 1\n}\n", i)
		}
		arguments := fmt.Sprintf(`{"target_file_path":%q}`, b.write(fmt.Sprint("src/", lines, ".ts"), source))
		requests = append(requests,
			request{fmt.Sprintf("ts_test_strategist, %d lines", lines), "ts_test_strategist", arguments, most})
	}
	for i := range 500 {
		b.write(fmt.Sprintf("knowledge/n%d.md", i), strings.Repeat("A note on what to retry, and when.\n", 60))
	}
	report := func(work string, times []time.Duration, most time.Duration) {
		slices.Sort(times)
		b.print(work, sample{time: times[len(times)/2]}, most)
	}
	var starts []time.Duration
	for _, r := range requests {
		var calls []time.Duration
		for range 9 {
			start, call := b.callTool(r.tool, r.arguments)
			starts, calls = append(starts, start), append(calls, call)
		}
		report(r.work, calls, r.most)
	}
	report("perclst-mcp, start to initialize", starts, 10*time.Millisecond)
}

func (b *bench) callTool(tool, arguments string) (start, call time.Duration) {
	server := exec.Command("perclst-mcp")
	server.Dir, server.Env = b.dir, b.env
	in, out := must(server.StdinPipe()), bufio.NewReader(must(server.StdoutPipe()))
	began := time.Now()
	exchange := func(method, parameters string) time.Duration {
		must(fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%q,"method":%[1]q,"params":%s}`+"\n", method, parameters))
		if answer := must(out.ReadString('\n')); !strings.Contains(answer, `"result"`) ||
			strings.Contains(answer, `"isError":true`) {
			panic(answer)
		}
		return time.Since(began)
	}
	check(server.Start())
	start = exchange("initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	must(fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	call = exchange("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)) - start
	check(in.Close())
	check(server.Wait())
	return start, call
}
