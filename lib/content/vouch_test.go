package content

import (
	"fmt"
	"slices"
	"testing"

	"perclst/lib/git"
)

func TestGitVouchesOnlyForTheBytesOnDisk(t *testing.T) {
	p := newProject(t, fmt.Sprintf(`mkdir many; for i in $(seq %d); do echo $i >many/$i; done
		printf 'crlf text\nswapped filter=f\n' >.gitattributes; git config filter.f.clean 'tr a b'
		printf 'x\r\n' >crlf; echo a >swapped; echo 1 >hidden; echo 1 >same-time; touch -t 202001010000 same-time
		sleep 0.05; commit; git update-index --assume-unchanged hidden
		echo 2 >hidden; echo 2 >same-time; touch -t 202001010000 same-time; sleep 0.05; git status`, manyFiles))
	var read []string
	repo := git.Repo{Dir: p.root}
	for _, n := range vouch(repo, must(walk(t.Context(), p.root, must(readIndex(repo)), nil))) {
		read = append(read, n.path)
	}
	slices.Sort(read)
	if want := []string{"crlf", "hidden", "same-time", "swapped"}; !slices.Equal(read, want) {
		t.Errorf("%q must be read, want %q", read[:min(9, len(read))], want)
	}
	vouched := p.capture()
	p.sh("rm .git/index")
	p.store = must(Open(p.home+"/other", p.root))
	defer p.store.Close()
	if whole := p.capture(); whole.ID != vouched.ID {
		t.Error("reading every file gives another state")
	}
}
