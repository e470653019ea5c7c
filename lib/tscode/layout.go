package tscode

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// maxWalked is how many files are looked at to learn where a package puts its tests.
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
	_, below, _ := strings.Cut(dir, "/")
	switch l.place {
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

var (
	testFolders   = []string{"__tests__", "test", "tests", "spec"}
	outputFolders = []string{"dist", "build", "coverage"}
)

// layoutsOf lists the habits that could have put a test where it is, the likeliest first, and the name of its source.
func layoutsOf(test string) (layouts []layout, subject string) {
	subject = baseName(test)
	suffix := path.Ext(subject)
	if suffix != ".test" && suffix != ".spec" {
		suffix = ""
	}
	parts := strings.Split(path.Dir(test), "/")
	at := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(testFolders, part) })
	switch {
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

// listScripts returns the package's tests, and its other scripts by their base names.
func listScripts(files fs.FS, source string) (tests []string, sources map[string][]string) {
	sources = map[string][]string{baseName(source): {source}}
	walked := 0
	_ = fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		walked++
		if err != nil || file == "." || file == source {
			return nil // what cannot be read shows no habit
		}
		_, isScript := loaderFor(file)
		switch name := entry.Name(); {
		case walked > maxWalked:
			return fs.SkipAll
		case entry.IsDir() && (name[0] == '.' || name == "node_modules" || slices.Contains(outputFolders, file)):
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
	return tests, sources
}

// TestPath returns where the test of source is or, by the package's habit, should be. Both paths are within files.
func TestPath(files fs.FS, source string) string {
	tests, sources := listScripts(files, source)
	// Each test votes for the layouts that explain it. One whose source is in the same folder as ours
	// outweighs any number of others, and one with a source outweighs any number with none.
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
