package git

import (
	"strconv"
	"strings"
)

// Noted is how a file looked when git last found that it matched the index. The index cuts each number to 32 bits.
type Noted struct {
	Object            string
	Changed, Modified NotedTime
	Inode, Size       uint32
}

// NotedTime is a time as the index holds it.
type NotedTime struct{ Seconds, Nanoseconds uint32 }

// NotedFiles returns what the index notes of the tracked paths that no filter or encoding applies to.
// Git does not promise the form of this listing, so what is not understood is left out.
func (r Repo) NotedFiles() (map[string]Noted, error) {
	const unfiltered = ":(attr:!filter !working-tree-encoding !ident)"
	listing, err := r.Run("--no-literal-pathspecs", "ls-files", "--stage", "--debug", "-z", "--", unfiltered)
	if err != nil {
		return nil, err
	}
	return parseNoted(listing), nil
}

// parseNoted reads entries that each end in a NUL and are followed by five lines of labelled numbers.
func parseNoted(listing string) map[string]Noted {
	files := map[string]Noted{}
	for {
		entry, rest, found := strings.Cut(listing, "\x00")
		if !found {
			return files
		}
		facts, path, _ := strings.Cut(entry, "\t")
		var noted Noted
		_, facts, _ = strings.Cut(facts, " ") // after the mode
		noted.Object, _, _ = strings.Cut(facts, " ")
		var unused uint32
		for _, field := range []struct {
			label, end string
			value      *uint32
		}{
			{"  ctime: ", ":", &noted.Changed.Seconds}, {"", "\n", &noted.Changed.Nanoseconds},
			{"  mtime: ", ":", &noted.Modified.Seconds}, {"", "\n", &noted.Modified.Nanoseconds},
			{"  dev: ", "\t", &unused}, {"ino: ", "\n", &noted.Inode},
			{"  uid: ", "\t", &unused}, {"gid: ", "\n", &unused},
			{"  size: ", "\t", &noted.Size},
		} {
			numbers, isLabelled := strings.CutPrefix(rest, field.label)
			digits, after, _ := strings.Cut(numbers, field.end)
			number, err := strconv.ParseUint(digits, 10, 32)
			if !isLabelled || err != nil {
				return files
			}
			*field.value = uint32(number)
			rest = after
		}
		files[path] = noted
		_, listing, _ = strings.Cut(rest, "\n") // the flags
	}
}
