package engine

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"perclst/lib/pipeline/spec"
	"perclst/lib/text"
)

// How much of a file is read.
const (
	feedbackSize = 12 << 10 // of a failed script's output, for the retry
	valueSize    = 64 << 10 // of an output or a review, for a prompt
	reviewSize   = 4 << 20  // of a review, for the run's result
)

// fileMention matches an @ that does not follow a letter or digit, as the one in an address does.
var fileMention = regexp.MustCompile(`(^|[^A-Za-z0-9])@`)

func mentionsFile(s string) bool { return strings.Contains(s, "@") && fileMention.MatchString(s) }

// compose fills in a task and adds the feedback of a retry. If claude would take
// any of that for a /command or an @file, it goes into data, where claude does not look.
func compose(
	template string, valueOf func(spec.Piece) (string, error), feedback string,
) (prompt, data string, err error) {
	var filled, unfilled, values strings.Builder
	addsMention := mentionsFile(feedback)
	for _, piece := range spec.Pieces(template) {
		unfilled.WriteString(piece.Text)
		if piece.Kind == spec.Plain {
			filled.WriteString(piece.Text)
			continue
		}
		value, err := valueOf(piece)
		if err != nil {
			return "", "", err
		}
		if mentionsFile(value) || piece.Kind == spec.Output && strings.HasSuffix(filled.String(), "@") {
			addsMention = true
		}
		filled.WriteString(value)
		fmt.Fprintf(&values, "In the task below, %s stands for:\n%s\n\n", piece.Text, text.Fenced(value))
	}
	addsCommand := strings.HasPrefix(filled.String(), "/") && !strings.HasPrefix(template, "/")
	if addsMention || addsCommand {
		return unfilled.String(), values.String() + feedback, nil
	}
	if feedback == "" {
		return filled.String(), "", nil
	}
	return filled.String() + "\n\n" + feedback, "", nil
}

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
	if length > size {
		head := size / 3
		tail := size - head
		content = io.MultiReader(
			io.NewSectionReader(file, 0, head),
			strings.NewReader(fmt.Sprintf("\n[… %d bytes left out …]\n", length-size)),
			io.NewSectionReader(file, length-tail, tail),
		)
	}
	read, err := io.ReadAll(content)
	if err != nil {
		return "", err
	}
	return strings.TrimRight(strings.ToValidUTF8(string(read), "\uFFFD"), "\n"), nil
}
