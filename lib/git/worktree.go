package git

import (
	"strings"
)

// GitlinkMode is the mode of a submodule in an index or a tree.
const GitlinkMode = "160000"

// Resolve returns the object that a revision names, or "" if there is none.
func (r Repo) Resolve(revision string) (string, error) {
	answer, err := r.Feed(revision+"\n", "cat-file", "--batch-check=%(objectname)")
	if err != nil || strings.HasSuffix(answer, " missing") {
		return "", err
	}
	return answer, nil
}

// CommitTree makes a commit in perclst's name. It moves no branch.
func (r Repo) CommitTree(tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.With("GIT_AUTHOR_NAME=perclst", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=perclst", "GIT_COMMITTER_EMAIL=").
		Run(args...)
}

// Branches lists the local branches, or those that the options of git for-each-ref choose.
func (r Repo) Branches(options ...string) ([]string, error) {
	args := append([]string{"for-each-ref", "--format=%(refname:lstrip=2)"}, options...)
	listing, err := r.Run(append(args, "refs/heads")...)
	return strings.FieldsFunc(listing, func(r rune) bool { return r == '\n' }), err
}

// Difference is a path that differs between two trees, or a tree and the index.
type Difference struct {
	Path, OldMode, NewMode string
	// NewObject is "" for a deletion.
	NewObject string
}

// Differences runs diff-tree or diff-index.
func (r Repo) Differences(command string, args ...string) ([]Difference, error) {
	options := []string{command, "--raw", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}
	listing, err := r.Run(append(options, args...)...)
	if err != nil {
		return nil, err
	}
	var differences []Difference
	for fields := Fields(listing); len(fields) >= 2; fields = fields[2:] {
		words := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		difference := Difference{Path: fields[1], OldMode: words[0], NewMode: words[1]}
		if words[4] != "D" {
			difference.NewObject = words[3]
		}
		differences = append(differences, difference)
	}
	return differences, nil
}

// Renames returns the old path of each file that was renamed between two commits, by its new path.
func (r Repo) Renames(from, to string) (map[string]string, error) {
	listing, err := r.Run("diff-tree", "-r", "-z", "--name-status",
		"--find-renames", "-l0", "--diff-filter=R", from, to)
	renames := map[string]string{}
	for fields := Fields(listing); len(fields) >= 3; fields = fields[3:] {
		renames[fields[2]] = fields[1]
	}
	return renames, err
}

// MergeCommits merges two commits without a work tree. With conflicts, the tree holds their markers.
func (r Repo) MergeCommits(ours, theirs string) (tree string, conflicts []string, err error) {
	report, err := r.Run(
		"-c", "merge.renames=true", "-c", "merge.directoryRenames=false", "-c", "merge.renormalize=false",
		"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	fields := Fields(report)
	switch {
	case len(fields) > 1:
		return fields[0], fields[1:], nil
	case err != nil:
		return "", nil, err
	}
	return fields[0], nil, nil
}
