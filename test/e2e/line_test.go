package e2e

import "testing"

func TestAReplacementSpawnMayReadItsInputToTheEnd(t *testing.T) {
	w := newWorld(t)
	w.script("perclst-spawn", `cat >request; exec `+binDir+`/perclst-spawn <request`)
	w.equal(w.with("PERCLST_EXEC_PATH="+w.root+"/bin").perclst("start", "hi", "--output-only").ok().line(), "ok")
	w.equal(w.sh("jq -s length request").ok().line(), "1")
}

func TestAReplacementSpawnMayFilterItsInput(t *testing.T) {
	w := newWorld(t)
	w.script("perclst-spawn", `tee request | `+binDir+`/perclst-spawn`)
	w.equal(w.with("PERCLST_EXEC_PATH="+w.root+"/bin").perclst("start", "hi", "--output-only").ok().line(), "ok")
}
