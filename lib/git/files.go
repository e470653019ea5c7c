package git

import (
	"bufio"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"perclst/lib/fault"
)

// Indexed is what the index says of a path.
type Indexed struct {
	Object    string
	Submodule bool
	// Skipped says that git does not expect it on disk, as outside a sparse checkout.
	Skipped bool
}

// Index returns the tracked paths. It looks at no file.
func (r Repo) Index() (map[string]Indexed, error) {
	listing, err := r.Run("ls-files", "--stage", "-t", "-z")
	if err != nil {
		return nil, err
	}
	index := make(map[string]Indexed, strings.Count(listing, "\x00"))
	for line := range strings.SplitSeq(listing, "\x00") {
		facts, path, found := strings.Cut(line, "\t")
		if !found { // after the last
			continue
		}
		tag, facts, _ := strings.Cut(facts, " ")
		mode, facts, _ := strings.Cut(facts, " ")
		object, _, _ := strings.Cut(facts, " ")
		index[path] = Indexed{Object: object, Submodule: mode == "160000", Skipped: tag == "S"}
	}
	return index, nil
}

// Committed returns the object of each path in HEAD. Before the first commit there are none.
func (r Repo) Committed() (map[string]string, error) {
	committed := map[string]string{}
	_, err := r.Run("rev-parse", "--quiet", "--verify", "HEAD")
	if exitedWith(err, 1) {
		return committed, nil
	}
	listing, err := r.Run("ls-tree", "-r", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	for _, entry := range Fields(listing) {
		facts, path, _ := strings.Cut(entry, "\t")
		committed[path] = facts[strings.LastIndex(facts, " ")+1:]
	}
	return committed, nil
}

// Ignored returns those of paths that an ignore rule matches, whether or not they are tracked.
func (r Repo) Ignored(paths []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(paths) == 0 {
		return ignored, nil
	}
	// With the index, git would search all of it for each path.
	// The dot keeps a leading colon from being read as magic.
	input := "./" + strings.Join(paths, "\x00./") + "\x00"
	buffered := r.With("GIT_FLUSH=0")
	output, err := buffered.Feed(input, "--no-literal-pathspecs", "check-ignore", "--no-index", "--stdin", "-z")
	if err != nil && !exitedWith(err, 1) { // 1 says that none is
		return nil, err
	}
	for _, path := range Fields(output) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, nil
}

func exitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// Sizes returns the size of each of the objects that the repository has.
func (r Repo) Sizes(objects []string) (map[string]int64, error) {
	sizes := map[string]int64{}
	if len(objects) == 0 {
		return sizes, nil
	}
	report, err := r.Feed(strings.Join(objects, "\n")+"\n", "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(report) {
		if object, size, found := parseHeader(line); found {
			sizes[object] = size
		}
	}
	return sizes, nil
}

func parseHeader(line string) (object string, size int64, found bool) {
	fields := strings.Fields(line)
	if len(fields) != 3 {
		return "", 0, false
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return fields[0], size, err == nil
}

// ReadBlobs passes the bytes of each of the objects that the repository has to use, through one process.
func (r Repo) ReadBlobs(objects []string, use func(size int64, blob io.Reader) error) error {
	cmd := r.Command("--no-replace-objects", "cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(objects, "\n") + "\n")
	var complaint strings.Builder
	cmd.Stderr = &complaint
	output, input := io.Pipe()
	cmd.Stdout = input
	go func() {
		cut, err := r.run(cmd)
		if err != nil && !cut {
			err = failure("cat-file", complaint.String(), err)
		}
		input.CloseWithError(err)
	}()
	defer output.Close() // ends git if use fails
	reader := bufio.NewReaderSize(output, 64<<10)
	for range objects {
		header, err := reader.ReadString('\n')
		if err != nil {
			return err
		}
		_, size, found := parseHeader(header)
		if !found {
			continue
		}
		if err := use(size, io.LimitReader(reader, size)); err != nil {
			return err
		}
		if end, err := reader.ReadByte(); err != nil || end != '\n' {
			return fault.Errorf(fault.Failed, "git cat-file gave less than it announced")
		}
	}
	return nil
}
