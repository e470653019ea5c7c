package text

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns all of r as UTF-8 without a BOM, refusing more than limit bytes.
func Read(r io.Reader, limit int) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(raw) > limit {
		return "", fmt.Errorf("larger than the limit of %s", Bytes(int64(limit)))
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return string(decoded), err
}

// ReadFile is Read for a file, with its line ends made LF.
func ReadFile(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := Read(file, limit)
	return LF(content), err
}

// LF turns CRLF and CR line ends into LF.
func LF(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// LineAt returns the number of the line that holds the byte at offset.
func LineAt(s string, offset int) int {
	return 1 + strings.Count(s[:min(max(offset, 0), len(s))], "\n")
}

// Bytes formats a size for people.
func Bytes(n int64) string {
	size, unit := float64(n), 0
	for ; size >= 1024 && unit < 4; unit++ {
		size /= 1024
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + [...]string{"B", "KB", "MB", "GB", "TB"}[unit]
}
