package transcript

import (
	"io"
	"os"
	"strings"
	"testing"

	"perclst/test/generate"
)

// opaque looks random, and is put together so that no scanner takes it for a live key.
var opaque = strings.Repeat("q7Zx", 8)

func TestRedactGoesByFieldNames(t *testing.T) {
	redactor, err := NewRedactor(nil)
	must(t, err)
	data := `{"apiKey":"@","pin":{"password":#},"tokens":7,"max_tokens":100000,"key":"Enter","secret":null,` +
		`"headers":[{"name":"X-Auth-Token","value":"@"},{"name":"Accept","value":"plainword"}],"id":"` + opaque + `"}`
	record := assistant("a", "", `{"type":"tool_use","id":"t","name":"x","input":`+data+`}`) +
		`{"type":"user","toolUseResult":` + data + "}\n"
	before := strings.NewReplacer("@", "plainword", "#", "123456").Replace(record)
	after := strings.NewReplacer("@", "[REDACTED]", "#", `"[REDACTED]"`).Replace(record)
	equal(t, rewritten(t, before, redactor.Write), after)
}

func TestRedactHidesASecretThatIsAKey(t *testing.T) {
	record := `{"type":"user","toolUseResult":{"owners":{"@":"ann","a\\b":1}}}` + "\n"
	before, after := strings.ReplaceAll(record, "@", opaque), strings.ReplaceAll(record, "@", "[REDACTED]")
	equal(t, rewritten(t, before, new(Redactor).Write), after)
}

func TestRedactLeavesWhatAResumeNeeds(t *testing.T) {
	redactor, err := NewRedactor(nil)
	must(t, err)
	content := strings.ReplaceAll(assistant("a", "", `{"type":"thinking","thinking":"hm","signature":"@"},`+
		`{"type":"redacted_thinking","data":"@"},{"type":"tool_use","id":"@","name":"x","input":{}},`+
		`{"type":"web_search_tool_result","tool_use_id":"@","content":[{"encrypted_content":"@"}]},`+
		`{"type":"text","text":"so","citations":[{"encrypted_index":"@"}]},`+
		`{"type":"image","source":{"type":"base64","data":"@"}},`+
		`{"type":"document","source":{"file_id":"@"}}`), "@", opaque)
	generatedContent, _ := generated(t, 1, 1<<20)
	equal(t, rewritten(t, content+generatedContent, redactor.Write), content+generatedContent)
	equal(t, redactor.Text(opaque), "[REDACTED]")
}

func BenchmarkRedact(b *testing.B) {
	const size = 100 << 20
	file, err := os.Create(b.TempDir() + "/s.jsonl")
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	if _, err := generate.Transcript(file, 1, size, "s", "/p"); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(size)
	for b.Loop() {
		if err := new(Redactor).Write(io.Discard, &File{file: file, regular: true}); err != nil {
			b.Fatal(err)
		}
	}
}
