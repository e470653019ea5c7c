package tscode

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// maxWalked bounds the look at a project's habit.
const maxWalked = 200_000

// layout is one habit of placing tests.
type layout struct {
	folder string // "" is beside the source
	place  placement
	suffix string
}

type placement int

const (
	besideSource  placement = iota // src/a/FOLDER/x
	mirrored                       // FOLDER/a/x
	mirroredWhole                  // FOLDER/src/a/x
	flat                           // FOLDER/x
)

// stem returns where a source's test goes, without an extension.
func (l layout) stem(source string) string {
	dir, name := path.Dir(source), baseName(source)+l.suffix
	switch _, below, _ := strings.Cut(dir, "/"); l.place {
	case besideSource:
		return path.Join(dir, l.folder, name)
	case mirrored:
		return path.Join(l.folder, below, name)
	case mirroredWhole:
		return path.Join(l.folder, dir, name)
	default:
		return path.Join(l.folder, name)
	}
}

func baseName(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

var testFolders = []string{"__tests__", "test", "tests", "spec"}

// layoutsOf lists the habits that could have put a test where it is, the likeliest first, and the name of its source.
func layoutsOf(test string) (layouts []layout, subject string) {
	subject = baseName(test)
	suffix := path.Ext(subject)
	if suffix != ".test" && suffix != ".spec" {
		suffix = ""
	}
	parts := strings.Split(path.Dir(test), "/")
	switch at := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(testFolders, part) }); {
	case at < 0 && suffix != "":
		layouts = []layout{{"", besideSource, suffix}}
	case at >= 0:
		if at > 0 && at == len(parts)-1 {
			layouts = append(layouts, layout{parts[at], besideSource, suffix})
		}
		for end := at + 1; end <= min(at+2, len(parts)) && at <= 1; end++ { // test/ or test/unit/
			for _, place := range []placement{mirrored, mirroredWhole, flat} {
				layouts = append(layouts, layout{path.Join(parts[:end]...), place, suffix})
			}
		}
	}
	return layouts, strings.TrimSuffix(subject, suffix)
}

// TestPath returns where the test of source is or, by the package's habit, should be. Paths are those of files.
func TestPath(files fs.FS, source string) string {
	var tests []string
	sources := map[string][]string{baseName(source): {source}}
	walked := 0
	_ = fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if walked++; err != nil || file == "." || file == source {
			return nil // what cannot be read shows no habit
		}
		_, isScript := loaderFor(file)
		switch name := entry.Name(); {
		case walked > maxWalked:
			return fs.SkipAll
		case entry.IsDir() && (name[0] == '.' || name == "node_modules" || slices.Contains([]string{"dist", "build", "coverage"}, file)):
			return fs.SkipDir
		case entry.IsDir() || !isScript:
		default:
			if layouts, _ := layoutsOf(file); layouts != nil {
				tests = append(tests, file)
			} else {
				sources[baseName(file)] = append(sources[baseName(file)], file)
			}
		}
		return nil
	})

	// A pair in the source's own folder outweighs any number elsewhere, and those any tests with no source.
	const unpaired, paired, neighbour = 1, 1 << 20, 1 << 40
	best, votes := layout{suffix: ".test"}, map[layout]int{}
	for _, test := range tests {
		layouts, subject := layoutsOf(test)
		if layouts[0].suffix != "" {
			votes[layouts[0]] += unpaired
		}
		for _, l := range layouts {
			for _, other := range sources[subject] {
				switch {
				case l.stem(other)+path.Ext(test) != test:
				case other == source:
					return test
				case path.Dir(other) == path.Dir(source):
					votes[l] += neighbour
				default:
					votes[l] += paired
				}
			}
			if votes[l] > votes[best] {
				best = l
			}
		}
	}
	return best.stem(source) + path.Ext(source)
}
