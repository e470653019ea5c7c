package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
	"perclst/lib/jsonline"
	"perclst/lib/text"
)

const trustKey = "trusted_projects"

// Withheld is a setting of a project's config that counts only once the project is trusted.
type Withheld struct{ Key, Value string }

// Trusts reports whether the user's config lists a project, or the main checkout that it is a worktree of.
func (c *Config) Trusts(project string) bool {
	return slices.ContainsFunc(c.TrustedProjects, func(entry string) bool { return c.covers(entry, project) })
}

func (c *Config) covers(entry, project string) bool {
	listed := disk.Expand(entry, string(c.Home))
	return disk.Real(listed) == project || disk.SameFile(listed, project) ||
		disk.SameFile(listed, git.MainCheckout(project))
}

// TrustCommand is what the user types to trust the project.
func (c *Config) TrustCommand() string { return "perclst trust " + text.ShellQuote(c.Checkout) }

// WarnUntrusted says that some keys of a project's file were ignored, and how to trust it.
func (c *Config) WarnUntrusted(log *fault.Log, file string, keys ...string) {
	log.Warn(string(fault.UntrustedProject), "%s: ignoring %s, because this project is not in %s; to add it: %s",
		file, strings.Join(keys, ", "), trustKey, c.TrustCommand())
}

// SetTrust adds a project to the user's trusted_projects or takes it out, and reports whether that changed anything.
// A worktree is added under the root of its main checkout. The rest of the file stays as it is.
func SetTrust(project string, trusted bool) (changed bool, err error) {
	home, err := home.Find()
	if err != nil {
		return false, err
	}
	lock, err := disk.Lock(home.Lock("config"))
	if err != nil {
		return false, err
	}
	defer lock.Close()
	c, err := loadUser(project, &fault.Log{Out: io.Discard})
	if err != nil {
		return false, err
	}
	if c.Trusts(project) == trusted {
		return false, nil
	}
	entries := slices.DeleteFunc(c.TrustedProjects, func(entry string) bool { return c.covers(entry, project) })
	if trusted {
		entries = append(entries, git.MainCheckout(project))
	}
	if err := saveTrusted(c.UserFile(), entries); err != nil {
		return false, fmt.Errorf("cannot change %s: %w", c.UserFile(), err)
	}
	return true, nil
}

// saveTrusted writes through a link, and keeps the file's mode and byte order mark.
func saveTrusted(path string, entries []string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return disk.WriteFile(path, []byte(withTrusted("", entries)))
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	document, err := text.Read(bytes.NewReader(saved), maxSize)
	if err != nil {
		return err
	}
	document = withTrusted(document, entries)
	const mark = "\uFEFF"
	if bytes.HasPrefix(saved, []byte(mark)) {
		document = mark + document
	}
	if err := disk.WriteFile(path, []byte(document)); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}

// withTrusted sets the list in a valid config, under every spelling of its key that is there.
func withTrusted(document string, entries []string) string {
	encoded, _ := jsonline.Marshal(jsonline.List(entries)) // strings always encode
	list := string(bytes.TrimSpace(encoded))
	if strings.TrimSpace(document) == "" {
		document = "{}\n"
	}
	start := strings.Index(document, "{")
	head, object := document[:start], document[start:]

	var values []gjson.Result
	for key, value := range gjson.Parse(object).ForEach {
		if strings.ToLower(key.Str) == trustKey {
			values = append(values, value)
		}
	}
	for _, value := range slices.Backward(values) {
		object = object[:value.Index] + list + object[value.Index+len(value.Raw):]
	}
	if values != nil {
		return head + object
	}

	inside := object[1:]
	content := strings.TrimLeft(inside, " \t\r\n")
	member := fmt.Sprintf("%q: %s", trustKey, list)
	if content[0] == '}' {
		return head + "{\n  " + member + "\n" + content
	}
	indent := strings.TrimSuffix(inside, content)
	return head + "{" + indent + member + "," + inside
}
