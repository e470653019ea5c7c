package git

import (
	"slices"
	"strings"

	"perclst/lib/fault"
)

// Outgoing returns, as patches, what pushing the commit to over the commit from would change. It shows each commit
// with its message, because a secret that one adds and the next removes is pushed all the same.
// Either may be the zeros with which a pre-push hook says that there is no such branch.
func (r Repo) Outgoing(from, to string) (string, error) {
	base, err := r.pushedCommit(from)
	if err != nil {
		return "", err
	}
	tip, err := r.pushedCommit(to)
	if err != nil {
		return "", err
	}
	log := []string{"log", "--reverse", "--patch", "--cc", "--root", "--no-show-signature", "--format=commit %h%n%B"}
	log = append(log, PlainDiff...)
	if tip == "" { // the branch is being deleted
		return "", nil
	}
	if base == "" { // the branch is new
		return r.Run(append(log, tip, "--not", "--remotes", "--")...)
	}
	patches, err := r.Run(append(log, base+".."+tip, "--")...)
	if err != nil || patches != "" {
		return patches, err
	}
	// No commit is added, so the branch stays or moves back.
	return r.Run(slices.Concat([]string{"diff"}, PlainDiff, []string{base, tip, "--"})...)
}

// pushedCommit returns the id of the commit that ref names, or "" for zeros.
func (r Repo) pushedCommit(ref string) (string, error) {
	if len(ref) >= 40 && strings.Trim(ref, "0") == "" {
		return "", nil
	}
	commit, err := r.Run("rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fault.Errorf(fault.InvalidInput, "%q is not a commit: %v", ref, err)
	}
	return commit, nil
}

// BinaryNotes returns the lines with which patches stand in for files that are not text.
func BinaryNotes(patches string) []string {
	var notes []string
	for line := range strings.Lines(patches) {
		if strings.HasPrefix(line, "Binary files ") {
			notes = append(notes, strings.TrimSpace(line))
		}
	}
	return notes
}
