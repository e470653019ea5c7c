package engine

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/text"
)

// compose fills in a task and adds the feedback of a retry. If claude would take
// any of that for a /command or an @file, it goes into data, where claude does not look.
func compose(template string, value func(spec.Piece) string, feedback string) (prompt, data string) {
	var filled, unfilled, values strings.Builder
	live := mentionsFile(feedback)
	for _, p := range spec.Pieces(template) {
		unfilled.WriteString(p.Text)
		if p.Kind == spec.Plain {
			filled.WriteString(p.Text)
			continue
		}
		v := value(p)
		live = live || mentionsFile(v) || strings.HasSuffix(filled.String(), "@") && p.Kind == spec.Output
		filled.WriteString(v)
		fmt.Fprintf(&values, "In the task below, %s stands for:\n%s\n\n", p.Text, text.Fenced(v))
	}
	if live || strings.HasPrefix(filled.String(), "/") && !strings.HasPrefix(template, "/") {
		return unfilled.String(), values.String() + feedback
	}
	if feedback == "" {
		return filled.String(), ""
	}
	return filled.String() + "\n\n" + feedback, ""
}

func mentionsFile(s string) bool {
	for i := range len(s) {
		if s[i] == '@' && (i == 0 || s[i-1] >= utf8.RuneSelf || !unicode.IsLetter(rune(s[i-1])) && !unicode.IsDigit(rune(s[i-1]))) {
			return true
		}
	}
	return false
}

// rejection is why a task sends the run back.
type rejection struct {
	account string // for the agent
	essence string // what must change for the failure to be another one
	summary string // for people
	log     string
	code    fault.Code // if it stops the run; task_failed by default
}

func (r *rejection) Error() string { return r.summary }

func (r *rejection) feedback(retry int) string {
	advice := "Find the cause before you change anything. Fix that, not the symptom, and do not weaken the check."
	if retry > 1 {
		advice += " Your earlier attempts did not work, so change your approach: do not repeat them."
	}
	return fmt.Sprintf("[Retry %d]\n%s\n\n%s", retry, r.account, advice)
}

// How much of an output goes into a prompt.
const (
	feedbackSize = 12 << 10
	valueSize    = 64 << 10
)

// excerpt returns a file, or if it is longer than size its start and its end.
func excerpt(path string, size int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	var content io.Reader = io.NewSectionReader(file, 0, length)
	if head, tail := size/3, size-size/3; length > size {
		content = io.MultiReader(io.NewSectionReader(file, 0, head),
			strings.NewReader(fmt.Sprintf("\n[… %d bytes left out …]\n", length-size)), io.NewSectionReader(file, length-tail, tail))
	}
	read, err := io.ReadAll(content)
	return strings.TrimRight(strings.ToValidUTF8(string(read), "\uFFFD"), "\n"), err
}
