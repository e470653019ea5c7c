package text

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Count puts a number before a noun: "1 turn", "2 turns".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// ShellQuote makes s one word of a command that a user may paste.
func ShellQuote(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@+", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Suggest returns `did you mean "x"?` for the name nearest to typo, or "" if none is close.
func Suggest(typo string, names []string) string {
	typo = strings.ToLower(Head(typo, 100))
	nearest, least := "", max(2, len(typo)/2)+1
	for _, name := range names {
		distance := levenshtein.ComputeDistance(typo, strings.ToLower(name))
		if len(typo) > 2 && strings.Contains(name, typo) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = name, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", nearest)
}

// Fenced puts content in a Markdown code block that nothing in it can close.
func Fenced(content string) string {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += fence
	}
	return fence + "\n" + content + "\n" + fence
}

// OrNull makes an empty string null in JSON.
func OrNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// ShellWords quotes each word for a shell, and joins them with spaces.
func ShellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = ShellQuote(word)
	}
	return strings.Join(quoted, " ")
}
