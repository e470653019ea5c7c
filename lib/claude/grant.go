package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/disk"
	"perclst/lib/text"
)

// Rules returns the narrowest rules that allow this request again, or none if
// it must be asked each time. Claude's suggestions count only for commands and
// domains: the others widen to a whole folder or a permission mode.
func (r PermissionRequest) Rules() []string {
	if r.OnceOnly || r.Tool == AskUserQuestion || r.Tool == ExitPlanMode {
		return nil
	}
	var rules []string
	for _, suggestion := range r.suggested {
		content := suggestion.Get("ruleContent").Str
		if suggestion.Get("toolName").Str != r.Tool || FileOf(r.Tool, r.Input) != "" ||
			content == "" || literal(content, "") != content {
			rules = nil
			break
		}
		rules = append(rules, r.Tool+"("+content+")")
	}
	exact := ExactRule(r.Tool, r.Input)
	// A suggestion covers a command's words, not the files that it redirects to.
	if redirects := strings.ContainsAny(gjson.GetBytes(r.Input, "command").Str, "<>"); rules != nil && !redirects {
		return rules
	}
	if exact != "" {
		return []string{exact}
	}
	if strings.HasPrefix(r.Tool, "mcp__") || r.Tool == "WebSearch" {
		return []string{r.Tool} // these take no narrower rule
	}
	return nil
}

// ExactRule returns the rule for just this command or file, or "" if there is none.
func ExactRule(tool string, input json.RawMessage) string {
	if command := gjson.GetBytes(input, "command").Str; tool == "Bash" && command != "" {
		if gjson.GetBytes(input, "dangerouslyDisableSandbox").Bool() {
			return ""
		}
		return "Bash(" + literal(command, "*") + ")"
	}
	return FileRule(Writes(tool), FileOf(tool, input))
}

// FileRule returns the rule for reading or writing the one file that path leads to, or "".
func FileRule(write bool, path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	path = disk.Real(filepath.Clean(path))
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// It is a folder, or a link that leads nowhere yet.
		return ""
	}
	tool := "Read"
	if write {
		tool = "Edit" // covers every tool that writes
	}
	return tool + "(/" + literal(path, "*?[]{}") + ")"
}

// literal percent-encodes what claude would read as a wildcard or as the end of
// the rule. Claude then matches nothing by it, and perclst-spawn, which compares
// whole rules, matches just the one call.
func literal(s, wildcards string) string {
	var encoded strings.Builder
	for i, r := range s {
		looksEncoded := r == '%' && i+1 < len(s) && strings.ContainsRune("0123456789ABCDEF", rune(s[i+1]))
		if !looksEncoded && !text.Live(r) && !strings.ContainsRune("()\\\n\t"+wildcards, r) {
			encoded.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&encoded, "%%%02X", b)
		}
	}
	return encoded.String()
}
