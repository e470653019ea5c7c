package transcript

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"perclst/lib/disk"
)

// spillFolder, in a session's side folder, holds tool output that was too long for the conversation.
const spillFolder = "tool-results"

// spillNotice matches claude's note of where it saved output: the side folder, and the name in its spillFolder.
var spillNotice = regexp.MustCompile(`(?:saved to:? |"persistedOutputPath":")` +
	`(/[^"\\]*?/[0-9a-f-]{36})/` + spillFolder + `/([\w.-]*\w)`)

// spill is saved output as a conversation names it.
type spill struct{ sideDir, name string }

// placeSpilled makes the paths that the conversation at path names lead to its saved output.
// A fork names its parent's folder, which may have been swept: the files go back there, and the conversation
// keeps its bytes and so its cache. An import names another machine's folder, which is changed to this one's.
func placeSpilled(kept, path string) error {
	own := filepath.Join(SideDir(path), spillFolder)
	if !disk.Exists(own) {
		return nil
	}
	for _, name := range Files(path) {
		if !strings.HasSuffix(name, Extension) {
			continue
		}
		spills, err := spillsNamedIn(beside(path, name))
		if err != nil {
			return err
		}
		var foreign []string
		for named := range spills {
			if info, err := os.Stat(filepath.Join(own, named.name)); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if !isLocalSideDir(named.sideDir) {
				foreign = append(foreign, named.sideDir)
				continue
			}
			if err := placeSpill(own, named); err != nil {
				return err
			}
		}
		slices.Sort(foreign)
		foreign = slices.Compact(foreign)
		// The kept copy changes too, so that it stays the start of claude's.
		for _, file := range []string{beside(kept, name), beside(path, name)} {
			if err := redirect(file, foreign, SideDir(path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// isLocalSideDir reports whether dir is where claude on this machine has a session's side files.
// A conversation can name any path, and nothing is written to any other.
func isLocalSideDir(dir string) bool {
	projects := filepath.Dir(filepath.Dir(dir))
	return dir == filepath.Clean(dir) && disk.Real(projects) == disk.Real(projectsDir())
}

func placeSpill(own string, named spill) error {
	to := filepath.Join(named.sideDir, spillFolder, named.name)
	if !disk.Exists(to) {
		if err := disk.Copy(filepath.Join(own, named.name), to); err != nil {
			return err
		}
	}
	touch(to)
	return nil
}

func spillsNamedIn(path string) (map[spill]bool, error) {
	const longestNotice = 4096
	marker := []byte("/" + spillFolder + "/")
	spills := map[spill]bool{}
	err := eachRecord(path, func(l *line, r *record) error {
		for at := 0; r.kind != reply; at += len(marker) {
			next := bytes.Index(l.bytes[at:], marker)
			if next < 0 {
				break
			}
			at += next
			around := l.bytes[max(0, at-longestNotice):min(len(l.bytes), at+longestNotice)]
			for _, match := range spillNotice.FindAllSubmatch(around, -1) {
				spills[spill{string(match[1]), string(match[2])}] = true
			}
		}
		return nil
	})
	return spills, err
}

// redirect rewrites a transcript so that it names saved output in the side folder to, not in those of from.
// What the model wrote stays as it is, because its thinking is signed.
func redirect(path string, from []string, to string) error {
	if len(from) == 0 || !disk.Exists(path) {
		return nil
	}
	const suffix = "/" + spillFolder + "/"
	local := raw(quote(to + suffix)).Inner()
	return disk.Replace(path, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, writeSize)
		err := eachRecord(path, func(l *line, r *record) error {
			if r.kind == reply {
				return writeLine(out, l.bytes)
			}
			content := l.bytes
			for _, dir := range from {
				content = bytes.ReplaceAll(content, []byte(dir+suffix), local)
			}
			return writeLine(out, content)
		})
		if err != nil {
			return err
		}
		return out.Flush()
	})
}
