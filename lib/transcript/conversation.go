// Package transcript knows the format of Claude Code's transcripts.
package transcript

import (
	"bufio"
	"os"

	"github.com/tidwall/gjson"
)

// HasConversation reports whether claude could resume the file at path.
func HasConversation(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 256<<20)
	for lines.Scan() {
		if gjson.GetBytes(lines.Bytes(), "type").Str == "user" {
			return true
		}
	}
	return false
}
